#include "generators/trigger/properties.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "generators/case/contents.h"
#include "generators/shrink/value_kind.h"

namespace layoutfuzz {
namespace {

template <ClassSet kClasses>
bool has_class(TensorInCall x, std::int64_t) {
  return (classify(x.call, x.index) & kClasses) != 0;
}

template <bool (*kTest)(const Tensor&)>
bool has_values(TensorInCall x, std::int64_t) {
  return kTest(x.tensor());
}

template <const ValueKind& kKind>
bool has_kind(TensorInCall x, std::int64_t) {
  return kKind.holds_for_any(x.tensor());
}

bool has_non_contiguous_rows(TensorInCall x, std::int64_t) {
  return !x.layout().is_contiguous() && x.layout().has_unit_inner_stride();
}

bool has_stride_multiple_of(TensorInCall x, std::int64_t n) {
  return n > 0 && std::ranges::any_of(x.layout().strides,
                                      [n](std::int64_t stride) { return stride % n == 0; });
}

bool differs_in_shape(TensorInCall x, std::int64_t) {
  return std::ranges::any_of(
      x.call.tensors, [&](const Tensor& other) { return other.layout.sizes != x.layout().sizes; });
}

template <bool (*kTest)(const Dims&)>
bool has_lengths(TensorInCall x, std::int64_t) {
  const std::optional<Dims> lengths = lengths_in(x.op, x.tensor());
  return !lengths || kTest(*lengths);
}

bool has_empty_one(const Dims& lengths) { return std::ranges::count(lengths, 0) != 0; }
bool has_several(const Dims& lengths) { return lengths.size() > 1; }
bool has_unequal_ones(const Dims& lengths) {
  return std::ranges::adjacent_find(lengths, std::not_equal_to()) != lengths.end();
}

bool has_uneven_ratio(std::int64_t size, std::int64_t divisor, std::int64_t) {
  return size % divisor != 0 || !std::has_single_bit(static_cast<std::uint64_t>(size / divisor));
}

bool is_not_neutral(const Parameter& parameter, const Value& value, const Condition&) {
  return parameter.neutral_value().value_or(Value()) != value;
}

template <bool kFlag>
bool is_flag(const Parameter& parameter, const Value& value, const Condition&) {
  return parameter.neutral_value() ? parameter.neutral_value() != value : value == Value(kFlag);
}

bool equals_number(const Parameter&, const Value& value, const Condition& condition) {
  return value.is_real() && value.real() == static_cast<double>(condition.number);
}

bool is_one_of(const Parameter&, const Value& value, const Condition& condition) {
  return std::ranges::count(condition.literals, literal_of(value)) != 0;
}

bool has_dtype(const Call& call, std::int64_t dtype) {
  return std::ranges::count(call.tensors, static_cast<DType>(dtype), &Tensor::dtype) != 0;
}

bool has_mixed_dtypes(const Call& call, std::int64_t) {
  return std::ranges::any_of(
      call.tensors, [&](const Tensor& tensor) { return tensor.dtype != call.tensors[0].dtype; });
}

bool has_large_values(const Tensor& tensor) {
  return has_large_integers(tensor) || has_large_floats(tensor);
}

template <CallMode kMode>
PropertyRow mode_row(Property property) {
  return {.property = property,
          .spelling = name_of(kMode),
          .holds = [](const Call& call, std::int64_t) { return call.mode == kMode; },
          .subject = ConditionSubject::Kind::kCall};
}

}  // namespace

std::span<const PropertyRow> property_table() {
  using enum Property;
  constexpr bool kIncidental = true;
  constexpr auto kOfDTypes = ConditionSubject::Kind::kDType;
  constexpr auto kOfCall = ConditionSubject::Kind::kCall;
  static const std::array<PropertyRow, kPropertyCount> table{
      {{kPermuted, "permuted", has_class<set_of(LayoutClass::kPermuted)>, {kNotFlattenable}},
       {kChannelsLast, "channels_last", has_class<set_of(LayoutClass::kChannelsLast)>, {kPermuted}},
       {kStepped,
        "stepped",
        has_class<set_of(LayoutClass::kStepped)>,
        {kGapped, kNonContiguousLastDim}},
       {kPadded,
        "padded",
        has_class<set_of(LayoutClass::kPadded)>,
        {kGapped, kNotFlattenable, kNonContiguousRows}},
       {kZeroStride, "zero_stride", has_class<set_of(LayoutClass::kZeroStride)>, {kNotDense}},
       {kOverlapping, "overlapping", has_class<set_of(LayoutClass::kOverlapping)>, {kNotDense}},
       {kGapped, "gapped", has_class<layoutfuzz::kGapped>, {kNotDense}},
       {kNotDense, "not_dense", has_class<layoutfuzz::kNotDense>, {kNonContiguous}},
       {kNotFlattenable,
        "not_flattenable",
        [](TensorInCall x, std::int64_t) { return !x.layout().is_flattenable(); },
        {kNonContiguous}},
       {kNonContiguousRows, "non_contiguous_rows", has_non_contiguous_rows, {kNonContiguous}},
       {kNonContiguousLastDim,
        "non_contiguous_last_dim",
        [](TensorInCall x, std::int64_t) { return !x.layout().has_unit_inner_stride(); },
        {kNonContiguous}},
       {kNonContiguous, "non_contiguous", has_class<layoutfuzz::kNonContiguous>},
       {kSizeOneStride, "size_one_stride", has_class<set_of(LayoutClass::kSizeOneStride)>},
       {kHugeStride, "huge_stride", has_class<set_of(LayoutClass::kHugeStride)>, {kGapped}},
       {kHugeSpan, "huge_span",
        [](TensorInCall x, std::int64_t) {
          return x.call.storages[x.tensor().storage].is_sparse();
        }},
       {kSpanAbove,
        "span_above_{}",
        [](TensorInCall x, std::int64_t n) { return x.layout().span() > n; },
        {kGapped}},
       {kStride, "stride_{}",
        [](TensorInCall x, std::int64_t n) {
          return std::ranges::count(x.layout().strides, n) != 0;
        }},
       {kStrideMultipleOf, "stride_multiple_of_{}", has_stride_multiple_of},

       {kPacked, "packed", has_class<set_of(LayoutClass::kPacked)>},
       {kOffset, "offset", has_class<set_of(LayoutClass::kOffset)>},
       {kMisaligned, "misaligned", has_class<set_of(LayoutClass::kMisaligned)>},
       {kSpareStorage,
        "spare_storage",
        has_class<set_of(LayoutClass::kSpareStorage)>,
        {},
        kIncidental},
       // The guard page only reveals the fault, which any case may have.
       {kAtGuardPage, "at_guard_page", [](TensorInCall, std::int64_t) { return true; }},
       {kSharedStorage, "shared_storage", has_class<set_of(LayoutClass::kSharedStorage)>},
       {kConj, "conj", has_class<set_of(LayoutClass::kConj)>},
       {kNeg, "neg", has_class<set_of(LayoutClass::kNeg)>},

       {kEmpty, "empty", has_class<set_of(LayoutClass::kEmpty)>},
       {kRankZero, "rank_zero", has_class<set_of(LayoutClass::kRankZero)>, {}, kIncidental},
       {kRankAbove,
        "rank_above_{}",
        [](TensorInCall x, std::int64_t n) { return x.layout().rank() > n; },
        {},
        kIncidental},
       {kRankBelow,
        "rank_below_{}",
        [](TensorInCall x, std::int64_t n) { return x.layout().rank() < n; },
        {},
        kIncidental},
       {kBroadcast, "broadcast", differs_in_shape},
       {kSizeOne, "size_one",
        [](TensorInCall x, std::int64_t) { return std::ranges::count(x.layout().sizes, 1) != 0; }},
       // A dim's number does not carry over to another rank, so these three test the element count.
       {kNotPowerOfTwo, "not_power_of_two",
        [](TensorInCall x, std::int64_t) {
          return !std::has_single_bit(static_cast<std::uint64_t>(x.layout().numel()));
        }},
       {kMultipleOf, "multiple_of_{}",
        [](TensorInCall x, std::int64_t n) { return n > 0 && x.layout().numel() % n == 0; }},
       {kLongerThan, "longer_than_{}",
        [](TensorInCall x, std::int64_t n) { return x.layout().numel() > n; }},
       {kLongerThanOthers, "longer_than_others", differs_in_shape},
       {kNotMultipleOfSize, "not_multiple_of",
        [](std::int64_t size, std::int64_t divisor, std::int64_t) { return size % divisor != 0; }},
       {kRatioAbove, "ratio_above_{}_to",
        [](std::int64_t size, std::int64_t divisor, std::int64_t n) {
          return size > 0 && (size - 1) / divisor >= n;
        }},
       {kRatioNotPowerOfTwo, "ratio_not_power_of_two_to", has_uneven_ratio},

       {kEmptySequence, "empty_sequence", has_lengths<has_empty_one>, {}, kIncidental},
       {kUnequalLengths, "unequal_lengths", has_lengths<has_unequal_ones>, {}, kIncidental},
       {kSeveralSequences, "several_sequences", has_lengths<has_several>, {}, kIncidental},

       {kTies, "ties", has_values<has_ties>, {}, kIncidental},
       {kNaN, "nan", has_values<has_non_finite>},
       {kInf, "inf", has_values<has_non_finite>},
       {kNegative, "negative", has_kind<kNegativeValues>, {}, kIncidental},
       {kZero, "zero", has_kind<kZeros>, {}, kIncidental},
       {kNegativeZero, "negative_zero", has_kind<kNegativeZeros>, {}, kIncidental},
       {kLarge, "large", has_values<has_large_values>},
       {kTiny, "tiny", has_values<has_tiny_floats>},
       {kFullMantissa, "full_mantissa", has_values<has_full_mantissa>},
       {kContains,
        "contains_{}",
        [](TensorInCall x, std::int64_t n) { return contains_value(x.tensor(), n); },
        {},
        kIncidental},

       {kGiven, "given", is_not_neutral},
       {kNotDefault, "not_default", is_not_neutral},
       {kTrue, "True", is_flag<true>},
       {kFalse, "False", is_flag<false>},
       {kEquals, "{}", equals_number},
       {kOneOf, "", is_one_of},

       {.property = kDType, .spelling = "{}", .holds = has_dtype, .subject = kOfDTypes},
       {.property = kMixedDTypes,
        .spelling = "mixed",
        .holds = has_mixed_dtypes,
        .subject = kOfDTypes},
       {.property = kAutotuneConfig,
        .spelling = "autotune_config",
        .holds = [](const Call& call, std::int64_t) { return call.tuning != 0; },
        .subject = kOfCall},
       // Any call may follow another.
       {.property = kAfterEarlierCall,
        .spelling = "after_earlier_call",
        .holds = [](const Call&, std::int64_t) { return true; },
        .subject = kOfCall},
       mode_row<CallMode::kSecondBackward>(kSecondBackward),
       mode_row<CallMode::kAutotuneTrials>(kAutotuneTrials),
       mode_row<CallMode::kLateInputs>(kLateInputs),
       mode_row<CallMode::kCudaGraph>(kCudaGraph),
       mode_row<CallMode::kEarlyRead>(kEarlyRead),
       mode_row<CallMode::kFakeKernel>(kFakeKernel),
       mode_row<CallMode::kPastInt32>(kPastInt32),

       {kUnsupported, "unsupported"},
       {kIllegalCombination, "illegal_combination"},
       {kWiderThanSwizzle, "wider_than_swizzle"},
       {kRemainder, "remainder"},
       {kRowStride, "row_stride"},
       {kBrokenChunk, "broken_chunk"},
       {kChunkStride, "chunk_stride"},
       {kUnevenAtoms, "uneven_atoms"},
       {kNegativeStride, "negative_stride"},
       {kStrideOverflow, "stride_overflow"},
       {kMisalignedStride, "misaligned_stride"},
       {kOffPattern, "off_pattern"},
       {kOutOfRange, "out_of_range"},

       {kSeveralAtoms, "several_atoms"},
       {kSeveralInstructions, "several_instructions"},
       {kNested, "nested"},
       {kNotPacked, "not_packed"},
       {kNotZero, "not_zero"},
       {kMajorK, "K"},
       {kMajorMN, "MN"},
       {kNoSwizzle, "none"},
       {kAnySwizzle, "any_but_none"},
       {kSwizzleBytes, "{}B"},
       {kWideChunkSwizzleBytes, "{}B_base32B"},
       {.property = kElementBits, .spelling = "{}_bit", .subject = kOfDTypes},
       {.property = kAfterEarlierTile, .spelling = "after_another", .subject = kOfCall},

       {kUnknown, ""}}};
  return table;
}

const PropertyRow& row_of(Property property) {
  return property_table()[static_cast<std::size_t>(property)];
}

Property property_of(LayoutClass layout_class) {
  return std::ranges::find(property_table(), name_of(layout_class), &PropertyRow::spelling)
      ->property;
}

Property property_of(CallMode mode) {
  return std::ranges::find(property_table(), name_of(mode), &PropertyRow::spelling)->property;
}

std::string literal_of(const Value& value) {
  std::string text = value.repr();
  std::ranges::replace(text, ',', ';');
  std::ranges::replace(text, ' ', '_');
  return text;
}

std::optional<std::int64_t> size_in(const Call& call, const ConditionSubject& subject) {
  const Value* value = call.find(subject.name);
  if (value == nullptr) return std::nullopt;
  if (!subject.dim)
    return value->is<std::int64_t>() ? std::optional(value->integer()) : std::nullopt;
  const auto* tensor = value->get_if<TensorRef>();
  if (tensor == nullptr) return std::nullopt;
  const Layout& layout = call.tensors[tensor->index].layout;
  if (*subject.dim < 0 || *subject.dim >= layout.rank()) return std::nullopt;
  return layout.sizes[*subject.dim];
}

bool is_kind_of_strides(Property narrow, Property general) {
  return std::ranges::any_of(row_of(narrow).implies, [general](Property next) {
    return next == general || is_kind_of_strides(next, general);
  });
}

}  // namespace layoutfuzz
