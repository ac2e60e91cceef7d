#include "oracles/verdict/evidence.h"

#include <algorithm>
#include <cmath>
#include <csignal>

#include "oracles/verdict/refusal.h"

namespace layoutfuzz {

bool Scalar::operator==(const Scalar& other) const {
  const auto same = [](double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  return integer == other.integer && same(number.real(), other.number.real()) &&
         same(number.imag(), other.number.imag());
}

Mismatch Mismatch::read(DType dtype, const std::byte* expected, const std::byte* actual) {
  const auto scalar = [&](const std::byte* element) {
    return Scalar{read_number(dtype, element),
                  is_inexact(dtype) ? 0 : read_integer(dtype, element)};
  };
  return {dtype, scalar(expected), scalar(actual)};
}

Dims WrongElements::first_index() const {
  const bool has_elements = std::ranges::all_of(sizes, [](std::int64_t size) { return size > 0; });
  return has_elements && !positions.empty() ? unravel(positions[0], sizes) : Dims();
}

double WrongElements::first_error() const {
  if (first.dtype == DType::kBool || is_complex(first.dtype)) return 0;
  return std::abs(first.actual.number.real() - first.expected.number.real());
}

bool WrongElements::operator==(const WrongElements& other) const {
  return result == other.result && sizes == other.sizes && positions == other.positions &&
         count == other.count && first == other.first;
}

const WrongElements* Symptom::elements() const {
  if (const auto* values = as<WrongValues>()) return &values->elements;
  if (const auto* tile = as<WrongDescriptor>(); tile != nullptr && tile->addresses)
    return &*tile->addresses;
  if (const auto* text = as<FreeText>(); text != nullptr && text->elements) return &*text->elements;
  return nullptr;
}

const Mismatch* Symptom::mismatch() const {
  if (const auto* write = as<StrayWrite>()) return &write->change;
  if (const auto* changed = as<InputChanged>()) return &changed->change;
  const WrongElements* wrong = as<FreeText>() == nullptr ? elements() : nullptr;
  return wrong == nullptr ? nullptr : &wrong->first;
}

std::string Symptom::input() const {
  if (const auto* changed = as<InputChanged>()) return changed->tensor;
  if (const auto* reshaped = as<InputReshaped>()) return reshaped->tensor;
  if (const auto* alias = as<UnexpectedAlias>()) return alias->tensor;
  return "";
}

bool Symptom::is_memory_fault() const {
  if (const auto* crash = as<Crash>())
    return crash->cause == Crash::Cause::kSignal && crash->number == SIGSEGV;
  const auto* fault = as<DeviceFault>();
  return fault != nullptr && tells_of_unmapped_address(fault->message);
}

}  // namespace layoutfuzz
