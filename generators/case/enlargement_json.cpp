#include "generators/case/enlargement_json.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Json scale_to_json(const Call& call, const Scale& scale) {
  Json json{{"tensors", Json::object()}, {"args", Json::object()}};
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const ScaledTensor& tensor = scale.tensors[i];
    Json& entry = json["tensors"][call.label_of(i)];
    entry = {{"sizes", tensor.layout.sizes}, {"strides", tensor.layout.strides}};
    if (!tensor.integers.empty()) entry["values"] = tensor.integers;
  }
  for (const Argument& argument : scale.arguments)
    json["args"][argument.name] = to_json(argument.value);
  return json;
}

Dims numbers_at(const Json& json, const char* key, std::size_t count, std::int64_t low,
                std::int64_t high) {
  const Json& list = required(json, key);
  return within(key, [&] {
    if (!list.is_array() || list.size() != count)
      throw InputError(fmt::format("expected a list of {} whole numbers", count));
    Dims numbers;
    for (const Json& item : list) numbers.push_back(integer_between(item, low, high));
    return numbers;
  });
}

ScaledTensor scaled_from_json(const Json& json, const Tensor& small) {
  refuse_unknown_keys(json, {"sizes", "strides", "values"});
  const std::size_t rank = small.layout.sizes.size();
  ScaledTensor tensor{{numbers_at(json, "sizes", rank, 0, INT32_MAX),
                       numbers_at(json, "strides", rank, 0, kMaxStorageBytes)}};
  double span = 1;
  for (std::size_t dim = 0; dim < rank; ++dim) {
    const std::int64_t size = tensor.layout.sizes[dim];
    if (size < small.layout.sizes[dim]) throw InputError("sizes: smaller than the tensor's own");
    span += static_cast<double>(std::max<std::int64_t>(size - 1, 0)) *
            static_cast<double>(tensor.layout.strides[dim]);
  }
  if (span * static_cast<double>(element_bytes(small.dtype)) > kMaxStorageBytes)
    throw InputError(fmt::format("spans more than the limit of {} GiB", kMaxStorageBytes >> 30));
  if (json.contains("values"))
    tensor.integers = numbers_at(json, "values", small.layout.numel(), INT64_MIN, INT64_MAX);
  return tensor;
}

Scale scale_from_json(const Json& json, const Call& call) {
  refuse_unknown_keys(json, {"tensors", "args"});
  Scale scale;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const std::string label = call.label_of(i);
    const Json& entry = required(required(json, "tensors"), label);
    scale.tensors.push_back(
        within("tensors." + label, [&] { return scaled_from_json(entry, call.tensors[i]); }));
  }
  const Json arguments = json.value("args", Json::object());
  for (const auto& item : arguments.items()) {
    const auto is_it = [&](const Tensor& tensor) { return call.name_of(tensor) == item.key(); };
    if (call.find(item.key()) == nullptr || std::ranges::any_of(call.tensors, is_it))
      throw InputError(fmt::format("args: the call has no plain argument '{}'", item.key()));
    scale.arguments.push_back({item.key(), value_from_json(item.value())});
  }
  return scale;
}

}  // namespace

Json enlargement_to_json(const Call& call) {
  const Enlargement& enlargement = *call.enlargement;
  Json json{{"rehearsal", scale_to_json(call, enlargement.rehearsal)},
            {"full", scale_to_json(call, enlargement.full)}};
  if (enlargement.allows_wide_counts) json["wide_counts"] = true;
  return json;
}

Enlargement enlargement_from_json(const Json& json, const Call& call) {
  refuse_unknown_keys(json, {"rehearsal", "full", "wide_counts"});
  const auto scale = [&](const char* key) {
    const Json& part = required(json, key);
    return within(key, [&] { return scale_from_json(part, call); });
  };
  return {scale("rehearsal"), scale("full"), optional_as(json, "wide_counts", false)};
}

}  // namespace layoutfuzz
