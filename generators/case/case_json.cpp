#include "generators/case/case_json.h"

#include <algorithm>
#include <array>

#include "generators/case/enlargement_json.h"
#include "support/base64.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, 3> kGuardNames{"none", "after", "before"};
constexpr std::int64_t kMaxStride = std::int64_t{1} << 36;
constexpr std::size_t kMaxTensors = 64;
// More would take seconds to write and to read as a list, and no person reads them.
constexpr std::int64_t kMostListedValues = 1 << 18;

Json tensor_to_json(const Tensor& tensor) {
  Json json{{"dtype", name_of(tensor.dtype)},
            {"sizes", tensor.layout.sizes},
            {"strides", tensor.layout.strides},
            {"offset", tensor.layout.offset},
            {"storage", tensor.storage}};
  if (tensor.conj) json["conj"] = true;
  if (tensor.neg) json["neg"] = true;
  if (tensor.layout.numel() > kMostListedValues) {
    json["data"] = to_base64(*tensor.values);
    return json;
  }
  Json& values = json["values"] = Json::array();
  for (std::size_t at = 0; at < tensor.values->size(); at += element_bytes(tensor.dtype)) {
    values.push_back(element_to_json(tensor.dtype, tensor.values->data() + at));
  }
  return json;
}

Json argument_to_json(const Call& call, const Value& value) {
  if (const auto* tensor = value.get_if<TensorRef>())
    return tensor_to_json(call.tensors[tensor->index]);
  if (!value.is<Value::List>()) return to_json(value);
  Json items = Json::array();
  for (const Value& item : value.list()) items.push_back(argument_to_json(call, item));
  return items;
}

Json call_to_json(const Call& call) {
  Json json{{"args", Json::object()}, {"storages", Json::array()}, {"fresh_fill", call.fresh_fill}};
  for (const Argument& argument : call.arguments) {
    json["args"][argument.name] = argument_to_json(call, argument.value);
  }
  for (const Storage& storage : call.storages) {
    json["storages"].push_back({{"bytes", storage.bytes},
                                {"misalignment", storage.misalignment},
                                {"margin_before", storage.margin_before},
                                {"margin_after", storage.margin_after},
                                {"poison", name_of(storage.poison)},
                                {"guard", enum_name(kGuardNames, storage.guard)}});
  }
  if (call.tuning != 0) json["tuning"] = call.tuning;
  if (call.mode != CallMode::kPlain) json["mode"] = name_of(call.mode);
  if (call.enlargement) json["enlargement"] = enlargement_to_json(call);
  return json;
}

std::int64_t bounded(const Json& object, const std::string& key, std::int64_t high,
                     std::int64_t fallback) {
  if (!object.contains(key)) return fallback;
  return within(key, [&] { return integer_between(object[key], 0, high); });
}

Dims dims_from_json(const Json& object, const std::string& key, std::int64_t high) {
  const Json& json = required(object, key);
  return within(key, [&] {
    if (!json.is_array() || json.size() > kMaxRank) {
      throw InputError(fmt::format("expected a list of at most {} whole numbers", kMaxRank));
    }
    Dims dims;
    for (const Json& item : json) dims.push_back(integer_between(item, 0, high));
    return dims;
  });
}

Layout layout_from_json(const Json& json) {
  const Dims sizes = dims_from_json(json, "sizes", kMaxCaseElements);
  if (packed_extent(sizes) > kMaxCaseElements) {
    throw InputError(fmt::format("sizes: more than the limit of {} elements", kMaxCaseElements));
  }
  Layout layout = Layout::packed(sizes);
  if (json.contains("strides")) layout.strides = dims_from_json(json, "strides", kMaxStride);
  if (layout.strides.size() != sizes.size()) {
    throw InputError(
        fmt::format("has {} sizes but {} strides", sizes.size(), layout.strides.size()));
  }
  layout.offset = bounded(json, "offset", kMaxStride, 0);
  return layout;
}

std::shared_ptr<const Bytes> values_from_json(const Json& json, const Tensor& tensor) {
  if (!json.is_array() || std::ssize(json) != tensor.layout.numel()) {
    throw InputError(fmt::format(
        "expected a flat list of {} elements for sizes {}; remove the key to have them generated",
        tensor.layout.numel(), format_dims(tensor.layout.sizes)));
  }
  auto values = std::make_shared<Bytes>(json.size() * element_bytes(tensor.dtype));
  for (std::size_t i = 0; i < json.size(); ++i) {
    element_from_json(json[i], tensor.dtype, values->data() + i * element_bytes(tensor.dtype));
  }
  return values;
}

std::shared_ptr<const Bytes> values_from_base64(const Json& json, const Tensor& tensor) {
  auto values = std::make_shared<const Bytes>(from_base64(json.get_ref<const std::string&>()));
  const std::int64_t expected = tensor.layout.numel() * element_bytes(tensor.dtype);
  if (std::ssize(*values) != expected)
    throw InputError(fmt::format("holds {} bytes, not {}", values->size(), expected));
  return values;
}

Storage storage_from_json(const Json& json) {
  refuse_unknown_keys(
      json, {"bytes", "misalignment", "margin_before", "margin_after", "poison", "guard"});
  Storage storage;
  storage.misalignment = bounded(json, "misalignment", kBaseAlignment - 1, 0);
  storage.poison = enum_from<Poison>(json, "poison", kPoisonNames).value_or(storage.poison);
  storage.guard = enum_from<Guard>(json, "guard", kGuardNames).value_or(storage.guard);
  return storage;
}

class CallReader {
 public:
  Call read(const Json& json) {
    refuse_unknown_keys(
        json, {"args", "storages", "fresh_fill", "tuning", "mode", "enlargement", "before"});
    const Json storages = json.value("storages", Json::array());
    if (!storages.is_array() || storages.size() > kMaxTensors) {
      throw InputError(fmt::format("storages: expected a list of at most {}", kMaxTensors));
    }
    for (const Json& storage : storages) {
      call_.storages.push_back(within("storages", [&] { return storage_from_json(storage); }));
    }
    listed_storages_ = storages.size();
    const Json& arguments = required(json, "args");
    if (!arguments.is_object()) throw InputError("args: expected an object keyed by argument name");
    for (const auto& item : arguments.items()) {
      Value value = within("args." + item.key(), [&] { return read_argument(item.value()); });
      call_.arguments.push_back({item.key(), std::move(value)});
    }
    call_.fresh_fill = bounded(json, "fresh_fill", UINT8_MAX, call_.fresh_fill);
    call_.tuning = bounded(json, "tuning", INT32_MAX, 0);
    place_tensors(storages);
    read_mode(json);
    return std::move(call_);
  }

 private:
  void read_mode(const Json& json) {
    const auto name = optional_as<std::string>(json, "mode", "plain");
    const std::optional<CallMode> mode = find_call_mode(name);
    if (!mode) throw InputError(fmt::format("mode: '{}' is no way of making a call", name));
    call_.mode = *mode;
    if (json.contains("enlargement") != (mode == CallMode::kPastInt32))
      throw InputError(R"("enlargement" and the mode "past_int32" go together)");
    if (mode != CallMode::kPastInt32) return;
    call_.enlargement = std::make_shared<const Enlargement>(
        within("enlargement", [&] { return enlargement_from_json(json["enlargement"], call_); }));
  }

  Value read_argument(const Json& json) {
    if (json.is_object() && !json.contains("float") && !json.contains("complex"))
      return read_tensor(json);
    if (!json.is_array()) return value_from_json(json);
    Value::List items;
    for (const Json& item : json) {
      if (item.is_array()) throw InputError("lists cannot be nested");
      items.push_back(read_argument(item));
    }
    return items;
  }

  Value read_tensor(const Json& json) {
    refuse_unknown_keys(
        json, {"dtype", "sizes", "strides", "offset", "storage", "conj", "neg", "values", "data"});
    if (call_.tensors.size() == kMaxTensors)
      throw InputError(fmt::format("more than {} tensors", kMaxTensors));
    Tensor tensor;
    tensor.argument = call_.arguments.size();
    tensor.dtype = parse_dtype(required_as<std::string>(json, "dtype"));
    tensor.layout = layout_from_json(json);
    tensor.conj = optional_as(json, "conj", false);
    tensor.neg = optional_as(json, "neg", false);
    if (tensor.conj && !is_complex(tensor.dtype)) throw InputError("conj needs a complex dtype");
    if (tensor.neg && !is_inexact(tensor.dtype))
      throw InputError("neg needs a floating or complex dtype");
    if (tensor.layout.end() > kMaxStorageBytes / element_bytes(tensor.dtype)) {
      throw InputError(
          fmt::format("the view spans more than the limit of {} GiB", kMaxStorageBytes >> 30));
    }
    if (json.contains("values")) {
      tensor.values = within("values", [&] { return values_from_json(json["values"], tensor); });
    } else if (json.contains("data")) {
      tensor.values = within("data", [&] { return values_from_base64(json["data"], tensor); });
    }
    tensor.storage = bounded(json, "storage", kMaxTensors, std::ssize(call_.storages));
    if (!json.contains("storage")) {
      call_.storages.emplace_back();
    } else if (tensor.storage >= listed_storages_) {
      throw InputError(fmt::format("storage {} is not in the list 'storages'", tensor.storage));
    }
    call_.tensors.push_back(std::move(tensor));
    if (call_.elements() > 2 * kMaxCaseElements) {
      throw InputError(
          fmt::format("the tensors hold more than the limit of {} elements", 2 * kMaxCaseElements));
    }
    return TensorRef{call_.tensors.size() - 1};
  }

  // Sizes the storages to their views, then lets what the file states take precedence.
  void place_tensors(const Json& storages) {
    std::vector<std::size_t> listed_as;
    for (const Tensor& tensor : call_.tensors) {
      listed_as.push_back(tensor.storage);
      if (std::ranges::find(call_.tensors, tensor.storage, &Tensor::storage)->dtype !=
          tensor.dtype) {
        throw InputError("tensors that share a storage must have one dtype");
      }
      if (call_.storages[tensor.storage].misalignment % element_bytes(tensor.dtype) != 0) {
        throw InputError("storages: misalignment must be a multiple of the element size");
      }
    }
    fit_storages(call_);
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      if (listed_as[i] >= listed_storages_) continue;
      within(fmt::format("storages[{}]", listed_as[i]),
             [&] { apply_stated_sizes(storages[listed_as[i]], i); });
    }
  }

  void apply_stated_sizes(const Json& json, std::size_t index) {
    const Tensor& tensor = call_.tensors[index];
    Storage& storage = call_.storages[tensor.storage];
    const std::int64_t bytes = element_bytes(tensor.dtype);
    const std::int64_t viewed = storage.bytes - storage.spare;
    storage.bytes = bounded(json, "bytes", kMaxStorageBytes, storage.bytes);
    storage.spare = storage.bytes - viewed;
    storage.margin_before =
        bounded(json, "margin_before", 8 * kMaxPoisonedBytes, storage.margin_before);
    storage.margin_after =
        bounded(json, "margin_after", 8 * kMaxPoisonedBytes, storage.margin_after);
    if (tensor.layout.end() * bytes > storage.bytes) {
      throw InputError(
          fmt::format("the view '{}' reaches byte {}, outside its storage of {} bytes; remove the "
                      "key 'bytes' to have the storage fitted",
                      call_.label_of(index), tensor.layout.end() * bytes, storage.bytes));
    }
    if (storage.bytes % bytes != 0 || storage.margin_before % bytes != 0 ||
        storage.margin_after % bytes != 0) {
      throw InputError("bytes and margins must be multiples of the element size");
    }
  }

  Call call_;
  std::size_t listed_storages_ = 0;
};

}  // namespace

Json to_json(const Case& tensor_case) {
  Json json = call_to_json(tensor_case.call);
  for (const Call& earlier : tensor_case.before) json["before"].push_back(call_to_json(earlier));
  return json;
}

Case case_from_json(const Json& json) {
  Case tensor_case{CallReader().read(json), {}};
  if (!json.contains("before")) return tensor_case;
  if (!json["before"].is_array() || json["before"].size() > kMaxEarlierCalls) {
    throw InputError(fmt::format("before: expected a list of at most {} calls", kMaxEarlierCalls));
  }
  std::int64_t elements = 0;
  for (const Json& earlier : json["before"]) {
    tensor_case.before.push_back(within("before", [&] { return CallReader().read(earlier); }));
    elements += tensor_case.before.back().elements();
    if (elements > 2 * kMaxCaseElements) {
      throw InputError(
          fmt::format("before: more than the limit of {} elements", 2 * kMaxCaseElements));
    }
  }
  return tensor_case;
}

}  // namespace layoutfuzz
