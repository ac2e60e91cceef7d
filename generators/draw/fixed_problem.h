// One problem of a chosen size, in the typical layout of each class: what `bench` times.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "generators/case/layout_class.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {

inline constexpr std::array kTimedClasses{LayoutClass::kPacked,       LayoutClass::kPermuted,
                                          LayoutClass::kChannelsLast, LayoutClass::kStepped,
                                          LayoutClass::kPadded,       LayoutClass::kZeroStride,
                                          LayoutClass::kMisaligned};

// `shape` is the first tensor's. `given` holds spec expressions by argument name; the other
// arguments take their simplest values. There are no contents yet. Throws an InputError.
Problem fixed_problem(const Operator& op, const Dims& shape, DType dtype,
                      const std::map<std::string, std::string>& given);
void fill_values(Problem& problem);

// Every input that can have the class has it. Nothing when none can.
std::optional<Call> in_layout_class(Problem problem, LayoutClass layout_class);

}  // namespace layoutfuzz
