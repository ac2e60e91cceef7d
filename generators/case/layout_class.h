// The ways in which a tensor can differ from a fresh one. They name triggers, the columns of the
// coverage matrix, and what a layout contract forbids.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "generators/case/call.h"

namespace layoutfuzz {

enum class LayoutClass : std::uint8_t {
  kPacked,  // None of the others.
  kPermuted,
  kChannelsLast,  // Also permuted.
  kStepped,
  kPadded,
  kZeroStride,
  kOverlapping,
  kSizeOneStride,  // A dim that never steps has another stride than a fresh tensor's.
  kHugeStride,
  kOffset,
  kMisaligned,    // The data pointer is no multiple of 16.
  kSpareStorage,  // The storage goes on after the view, as in x[:n].
  kConj,
  kNeg,
  kSharedStorage,
  kEmpty,
  kRankZero,
};
inline constexpr int kLayoutClassCount = 17;
inline constexpr std::int64_t kHugeGap = 1 << 15;

using ClassSet = std::uint32_t;

template <class... Classes>
constexpr ClassSet set_of(Classes... classes) {
  return ((ClassSet{1} << static_cast<unsigned>(classes)) | ...);
}

inline constexpr ClassSet kGapped = set_of(LayoutClass::kStepped, LayoutClass::kPadded);
inline constexpr ClassSet kNonContiguous =
    kGapped | set_of(LayoutClass::kPermuted, LayoutClass::kZeroStride, LayoutClass::kOverlapping);
inline constexpr ClassSet kNotDense =
    kGapped | set_of(LayoutClass::kZeroStride, LayoutClass::kOverlapping);
// Properties of the shape, which a fresh tensor can have too.
inline constexpr ClassSet kShapeClasses =
    set_of(LayoutClass::kPacked, LayoutClass::kEmpty, LayoutClass::kRankZero);

std::string_view name_of(LayoutClass layout_class);
// A class, "gapped" or "non_contiguous".
std::optional<ClassSet> find_classes(std::string_view name);

ClassSet classify_strides(const Layout& layout);
ClassSet classify(const Call& call, std::size_t tensor);
// The union over all tensors; kPacked only when all are.
ClassSet classify(const Call& call);
// Whether every tensor is as a fresh one of its shape would be.
inline bool is_packed(const Call& call) { return (classify(call) & ~kShapeClasses) == 0; }
inline bool is_own_twin(const Call& call) {
  return call.mode == CallMode::kPlain && is_packed(call);
}

}  // namespace layoutfuzz
