#include "reports/formats/verdict_evidence_json.h"

#include <array>
#include <utility>

#include "reports/formats/verdict_text.h"
#include "support/enum_names.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

// In the order of Evidence.
constexpr std::array<std::string_view, std::variant_size_v<Evidence>> kEvidenceTypes{
    "text",
    "crash",
    "device_fault",
    "timeout",
    "error",
    "stray_write",
    "allocation_overrun",
    "input_changed",
    "input_reshaped",
    "wrong_result_count",
    "missing_result",
    "wrong_dims",
    "wrong_dtype",
    "wrong_values",
    "unexpected_alias",
    "wrong_descriptor",
    "canonical_tile_refused",
    "not_a_descriptor",
    "fake_mismatch",
    "wrapped_offset",
    "wrong_at_scale",
    "unsteady_result"};
constexpr std::array<std::string_view, 5> kCrashCauses{"signal", "exit", "memory_limit",
                                                       "parent_died", "unknown"};
constexpr std::array<std::string_view, 3> kWritePlaces{"before_start", "in_gap", "past_end"};
constexpr std::array<std::string_view, 2> kDimsParts{"sizes", "strides"};

// Lists each type's keys once, and either writes them to JSON or reads them from it.
class EvidenceFields {
 public:
  explicit EvidenceFields(Json& output) : output_(&output) {}
  EvidenceFields(const Json& input, const FreeText& stored) : input_(&input), stored_(&stored) {}

  void operator()(FreeText&) {}
  void operator()(NotADescriptor&) {}
  void operator()(DeviceFault& fault) { field("message", fault.message); }
  void operator()(KernelError& error) { field("message", error.message); }
  void operator()(Timeout& timeout) { field("seconds", timeout.seconds); }
  void operator()(MissingResult& missing) { field("tensor", missing.tensor); }
  void operator()(UnexpectedAlias& alias) { field("tensor", alias.tensor); }

  void operator()(Crash& crash) {
    field("cause", crash.cause, kCrashCauses);
    field("number", crash.number);
  }

  void operator()(StrayWrite& write) {
    field("tensor", write.tensor);
    field("element", write.element);
    field("place", write.place, kWritePlaces);
    fields(write.change);
  }

  void operator()(AllocationOverrun& overrun) {
    field("bytes", overrun.bytes);
    if (has("byte", overrun.byte)) field("byte", *overrun.byte);
  }

  void operator()(InputChanged& input) {
    field("tensor", input.tensor);
    field("index", input.index);
    fields(input.change);
  }

  void operator()(InputReshaped& input) {
    field("tensor", input.tensor);
    field("sizes", input.sizes);
    field("strides", input.strides);
  }

  void operator()(WrongResultCount& count) {
    field("expected", count.expected);
    field("actual", count.actual);
  }

  void operator()(WrongDims& wrong) {
    field("tensor", wrong.tensor);
    field("part", wrong.part, kDimsParts);
    field("expected", wrong.expected);
    field("actual", wrong.actual);
  }

  void operator()(WrongDType& wrong) {
    field("tensor", wrong.tensor);
    field("expected", wrong.expected);
    field("actual", wrong.actual);
  }

  void operator()(WrongValues& wrong) {
    field("tensor", wrong.tensor);
    fields(wrong.elements);
    if (has("index_limit", wrong.index_limit)) field("index_limit", *wrong.index_limit);
    field("allows_ties", wrong.allows_ties);
    if (reads() ? input_->contains("untouched") : wrong.is_untouched)
      field("untouched", wrong.is_untouched);
    if (has("kernels_result", wrong.kernels_result)) field("kernels_result", *wrong.kernels_result);
  }

  void operator()(WrongDescriptor& wrong) {
    field("descriptor", wrong.descriptor);
    field("defect", wrong.defect);
    if (has("count", wrong.addresses)) fields(*wrong.addresses);
    fields(wrong.right);
  }

  void operator()(CanonicalTileRefused& refusal) {
    field("message", refusal.message);
    fields(refusal.right);
  }

  void operator()(FakeMismatch& mismatch) {
    field("op", mismatch.op);
    field("result", mismatch.result);
    field("fake_dtype", mismatch.fake.dtype);
    field("fake_sizes", mismatch.fake.sizes);
    field("fake_strides", mismatch.fake.strides);
    field("dtype", mismatch.real.dtype);
    field("sizes", mismatch.real.sizes);
    field("strides", mismatch.real.strides);
  }

  void operator()(WrappedOffset& offset) {
    field("exact", offset.exact);
    field("wrapped", offset.wrapped);
    field("line", offset.line);
  }

  void operator()(WrongAtScale& wrong) {
    real_field("expected", wrong.expected);
    real_field("actual", wrong.actual);
  }

  void operator()(UnsteadyResult& result) {
    field("tensor", result.tensor);
    field("result", result.result);
    field("index", result.index);
  }

 private:
  bool reads() const { return input_ != nullptr; }

  template <class T>
  void field(const char* key, T& value) {
    if (reads()) {
      value = required_as<T>(*input_, key);
    } else {
      (*output_)[key] = value;
    }
  }

  template <class Enum>
  void field(const char* key, Enum& value, EnumNames names) {
    std::string name = enum_name(names, value);
    field(key, name);
    value = parse_enum<Enum>(names, name);
  }

  void field(const char* key, DType& dtype) {
    std::string name = name_of(dtype);
    field(key, name);
    dtype = parse_dtype(name);
  }

  // As text, since JSON has no NaN.
  void real_field(const char* key, double& number) {
    std::string text = format_scalar(DType::kFloat64, {number});
    field(key, text);
    number = parse_scalar(DType::kFloat64, text).number.real();
  }

  // Whether an optional part is there, as `key` tells in a file.
  template <class T>
  bool has(const char* key, std::optional<T>& part) {
    if (reads() && input_->contains(key)) part = T();
    return part.has_value();
  }

  void fields(Mismatch& mismatch) {
    field("dtype", mismatch.dtype);
    if (!reads()) return;
    mismatch.expected = parse_scalar(mismatch.dtype, stored_->expected);
    mismatch.actual = parse_scalar(mismatch.dtype, stored_->actual);
  }

  void fields(WrongElements& elements) {
    if (reads() && stored_->elements) elements = *stored_->elements;
    field("count", elements.count);
    fields(elements.first);
  }

  void fields(RightEncoding& right) {
    field("right_descriptor", right.descriptor);
    field("breach", right.breach);
  }

  Json* output_ = nullptr;
  const Json* input_ = nullptr;
  const FreeText* stored_ = nullptr;
};

template <std::size_t... Types>
Evidence blank_evidence(std::size_t type, std::index_sequence<Types...>) {
  return std::array{Evidence(std::in_place_index<Types>)...}[type];
}

}  // namespace

Json evidence_to_json(Evidence evidence) {
  Json json{{"type", enum_name(kEvidenceTypes, evidence.index())}};
  std::visit(EvidenceFields(json), evidence);
  return json;
}

Evidence evidence_from_json(const Json& json, const FreeText& stored) {
  const auto type = parse_enum<std::size_t>(kEvidenceTypes, required_as<std::string>(json, "type"));
  Evidence evidence = blank_evidence(type, std::make_index_sequence<kEvidenceTypes.size()>());
  std::visit(EvidenceFields(json, stored), evidence);
  return evidence;
}

}  // namespace layoutfuzz
