#include "targets/torch/bridge/values.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "targets/torch/bridge/conversions.h"

namespace layoutfuzz::bridge {
namespace {

constexpr std::array kMemoryFormats{"contiguous_format", "preserve_format", "channels_last",
                                    "channels_last_3d"};

c10::TypePtr without_optional(const c10::TypePtr& type) {
  return type->kind() == c10::TypeKind::OptionalType ? type->containedType(0) : type;
}

c10::IValue to_list(const LfbValue& value, const c10::TypePtr& member) {
  const bool is_symbolic = member->kind() == c10::TypeKind::SymIntType;
  c10::impl::GenericList list(is_symbolic ? c10::IntType::get() : member);
  if (value.kind != LFB_LIST) list.push_back(to_ivalue(value, member));
  for (std::size_t i = 0; i < value.count; ++i) list.push_back(to_ivalue(value.items[i], member));
  return list;
}

}  // namespace

c10::IValue to_ivalue(const LfbValue& value, const c10::TypePtr& declared) {
  // As from Python, None for a tensor that is not optional is an undefined one.
  if (value.kind == LFB_NONE)
    return declared->kind() == c10::TypeKind::TensorType ? at::Tensor() : c10::IValue();
  const c10::TypePtr type = without_optional(declared);
  const auto expect = [&](bool suits) {
    if (!suits) throw std::invalid_argument("an argument is not a " + type->str());
  };
  const bool is_whole = value.kind == LFB_BOOL || value.kind == LFB_INT;
  switch (type->kind()) {
    case c10::TypeKind::TensorType:
      expect(value.kind == LFB_TENSOR);
      return to_torch(value.tensor);
    case c10::TypeKind::ListType:
      return to_list(value, type->containedType(0));
    case c10::TypeKind::ScalarTypeType:
      expect(value.kind == LFB_STRING && value.integer >= 0);
      return to_scalar_type(static_cast<LfbDType>(value.integer));
    case c10::TypeKind::MemoryFormatType:
      expect(value.kind == LFB_STRING);
      return std::find(kMemoryFormats.begin(), kMemoryFormats.end(), std::string_view(value.text)) -
             kMemoryFormats.begin();
    case c10::TypeKind::StringType:
      expect(value.kind == LFB_STRING);
      return std::string(value.text);
    case c10::TypeKind::FloatType:
      expect(is_whole || value.kind == LFB_FLOAT);
      return value.real;
    case c10::TypeKind::BoolType:
      expect(is_whole || value.kind == LFB_FLOAT);
      return value.real != 0;
    case c10::TypeKind::NumberType:
      if (value.kind == LFB_COMPLEX) return c10::complex<double>(value.real, value.imaginary);
      if (value.kind == LFB_BOOL) return value.integer != 0;
      if (value.kind == LFB_FLOAT) return value.real;
      [[fallthrough]];
    default:
      expect(is_whole);
      return value.integer;
  }
}

LfbValue from_ivalue(const c10::IValue& value, const c10::TypePtr& declared,
                     std::deque<std::vector<LfbValue>>& lists) {
  const c10::TypeKind kind = without_optional(declared)->kind();
  if (value.isInt() && kind == c10::TypeKind::MemoryFormatType)
    return {LFB_STRING, -1, 0, 0, kMemoryFormats.at(value.toInt())};
  if (value.isInt() && kind == c10::TypeKind::ScalarTypeType)
    return {LFB_STRING, std::max(from_scalar_type(value.toScalarType()), 0)};
  if (value.isBool()) return {LFB_BOOL, value.toBool()};
  if (value.isInt() && kind != c10::TypeKind::LayoutType) return {LFB_INT, value.toInt()};
  if (value.isDouble()) return {LFB_FLOAT, 0, value.toDouble()};
  if (value.isString()) return {LFB_STRING, -1, 0, 0, value.toStringRef().c_str()};
  if (!value.isList()) return {LFB_NONE};
  std::vector<LfbValue>& items = lists.emplace_back();
  for (const c10::IValue& item : value.toListRef())
    items.push_back(from_ivalue(item, c10::AnyType::get(), lists));
  return {LFB_LIST, 0, 0, 0, nullptr, nullptr, items.data(), items.size()};
}

}  // namespace layoutfuzz::bridge
