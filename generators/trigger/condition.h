// One condition of a trigger, such as "self: zero_stride". docs/verdicts.md lists them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

// Each has a row in properties.cpp, in this order.
enum class Property : std::uint8_t {
  // A tensor's strides.
  kPermuted,
  kChannelsLast,
  kStepped,
  kPadded,
  kZeroStride,
  kOverlapping,
  kGapped,
  kNotDense,
  kNotFlattenable,
  kNonContiguousRows,
  kNonContiguousLastDim,
  kNonContiguous,
  kSizeOneStride,
  kHugeStride,
  kHugeSpan,
  kSpanAbove,
  kStride,
  kStrideMultipleOf,
  // Its address and lazy bits.
  kPacked,
  kOffset,
  kMisaligned,
  kSpareStorage,
  kAtGuardPage,
  kSharedStorage,
  kConj,
  kNeg,
  // Its shape.
  kEmpty,
  kRankZero,
  kRankAbove,
  kRankBelow,
  kBroadcast,
  kSizeOne,
  kNotPowerOfTwo,
  kMultipleOf,
  kLongerThan,
  kLongerThanOthers,
  // One of its sizes, against another size.
  kNotMultipleOfSize,
  kRatioAbove,
  kRatioNotPowerOfTwo,
  // The sequences whose lengths or offsets it holds.
  kEmptySequence,
  kUnequalLengths,
  kSeveralSequences,
  // Its values.
  kTies,
  kNaN,
  kInf,
  kNegative,
  kZero,
  kNegativeZero,
  kLarge,
  kTiny,
  kFullMantissa,
  kContains,
  // An argument that is no tensor.
  kGiven,
  kNotDefault,
  kTrue,
  kFalse,
  kEquals,
  kOneOf,
  // The whole call.
  kDType,
  kMixedDTypes,
  kAutotuneConfig,
  kAfterEarlierCall,
  kSecondBackward,
  kAutotuneTrials,
  kLateInputs,
  kCudaGraph,
  kEarlyRead,
  kFakeKernel,
  kPastInt32,
  // The rules that a tile breaks. A base may also be kMisaligned.
  kUnsupported,
  kIllegalCombination,
  kWiderThanSwizzle,
  kRemainder,
  kRowStride,
  kBrokenChunk,
  kChunkStride,
  kUnevenAtoms,
  kNegativeStride,
  kStrideOverflow,
  kMisalignedStride,
  kOffPattern,
  kOutOfRange,
  // The features and form of a tile.
  kSeveralAtoms,
  kSeveralInstructions,
  kNested,
  kNotPacked,
  kNotZero,
  kMajorK,
  kMajorMN,
  kNoSwizzle,
  kAnySwizzle,
  kSwizzleBytes,
  kWideChunkSwizzleBytes,
  kElementBits,
  kAfterEarlierTile,
  // Read from a file that another version wrote.
  kUnknown,
};
inline constexpr std::size_t kPropertyCount = static_cast<std::size_t>(Property::kUnknown) + 1;

// What a condition is about.
struct ConditionSubject {
  enum class Kind : std::uint8_t {
    kArgument,  // "self" or "self dim 0"; also a part of a tile, such as "swizzle".
    kResult,    // "dim 0", of a pointwise operator's result.
    kDType,     // "dtype": those of the tensors, not an argument of that name.
    kCall,      // "call"
  };

  Kind kind = Kind::kArgument;
  std::string name;  // Only an argument has one.
  std::optional<std::int64_t> dim;

  static ConditionSubject argument(std::string name, std::optional<std::int64_t> dim = {}) {
    return {Kind::kArgument, std::move(name), dim};
  }
  static ConditionSubject result_dim(std::int64_t dim) { return {Kind::kResult, {}, dim}; }
  static ConditionSubject dtype() { return {Kind::kDType, {}, {}}; }
  static ConditionSubject call() { return {Kind::kCall, {}, {}}; }

  std::string text() const;
  bool operator==(const ConditionSubject&) const = default;
};

struct Condition {
  ConditionSubject subject;
  Property property = Property::kUnknown;
  std::int64_t number = 0;       // The N of "rank_above_N" and the like; for kDType, a DType.
  std::string unknown_spelling;  // Of kUnknown.
  std::optional<ConditionSubject> divisor;  // Of a ratio: a dim, or an argument that is a number.
  std::vector<std::string> literals;        // Of kOneOf, as literal_of() writes them.

  // Nothing unless the text has the form "subject: property".
  static std::optional<Condition> parse(std::string_view text);
  std::string property_text() const;
  std::string text() const { return subject.text() + ": " + property_text(); }
  bool operator==(const Condition&) const = default;
};

}  // namespace layoutfuzz
