// One call of an operator, down to the bytes around its tensors.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generators/case/call_mode.h"
#include "generators/case/dtype.h"
#include "generators/case/layout.h"
#include "generators/case/value.h"

namespace layoutfuzz {

// What fills the gaps of a storage and the margins around it. Simplest first.
enum class Poison : std::uint8_t { kNaN, kHigh, kLow, kPattern, kZero };
inline constexpr auto kPoisonNames =
    std::to_array<std::string_view>({"nan", "high", "low", "pattern", "zero"});
std::string_view name_of(Poison poison);
Number poison_value(Poison poison, DType dtype);

// The bytes that fill what a kernel allocates, named for what a float of them is.
inline constexpr std::uint8_t kNaNFill = 0xFF;  // As an integer, -1.
inline constexpr std::uint8_t kLargeFill = 0x7B;
inline constexpr std::uint8_t kFaintFill = 0x21;  // So small that an atomic addition to it shows.

// Which end of a storage lies flush against unmapped memory.
enum class Guard : std::uint8_t { kNone, kAfter, kBefore };

// Storages start this aligned, plus their misalignment.
inline constexpr std::int64_t kBaseAlignment = 256;
// A larger storage is sparse: its gaps are zero and only its viewed elements are checked.
inline constexpr std::int64_t kMaxPoisonedBytes = 64 << 20;

// All quantities are bytes. Margins lie outside the storage, so a view's offset 0 stays 0.
struct Storage {
  std::int64_t bytes = 0;
  std::int64_t spare = 0;  // Of those, how many follow the last element of every view.
  std::int64_t misalignment = 0;
  std::int64_t margin_before = 0;
  std::int64_t margin_after = 0;
  Poison poison = Poison::kNaN;
  Guard guard = Guard::kNone;

  bool is_sparse() const { return bytes > kMaxPoisonedBytes; }
};

struct Tensor {
  std::size_t argument = 0;  // A position in Call::arguments.
  std::size_t storage = 0;   // A position in Call::storages; tensors may share one.
  DType dtype = DType::kFloat32;
  Layout layout;
  bool conj = false;
  bool neg = false;
  // Row-major, as the kernel should see them: after the lazy bits. Shared between calls, so that
  // pointer equality means "the same values".
  std::shared_ptr<const Bytes> values;

  const std::byte* element(std::int64_t position) const {
    return values->data() + position * element_bytes(dtype);
  }
  Number at(std::int64_t position) const { return read_number(dtype, element(position)); }
  // The values as memory holds them: before the lazy bits.
  std::shared_ptr<const Bytes> stored_values() const;
};

// Gives a tensor a copy of its values and changes that, so other calls keep the old ones.
class ValueWriter {
 public:
  explicit ValueWriter(Tensor& tensor)
      : dtype_(tensor.dtype), values_(std::make_shared<Bytes>(*tensor.values)) {
    tensor.values = values_;
  }

  std::byte* element(std::int64_t position) {
    return values_->data() + position * element_bytes(dtype_);
  }
  void set(std::int64_t position, Number number) {
    write_number(dtype_, element(position), number);
  }

 private:
  DType dtype_;
  std::shared_ptr<Bytes> values_;
};

struct Argument {
  std::string name;
  Value value;
};

// One tensor of a call at a larger scale. Its own values lie at the far end of every dim, and the
// other elements are zero.
struct ScaledTensor {
  Layout layout;
  Dims integers;  // If any, these in place of its own values: indices that follow the far end.
};

struct Scale {
  std::vector<ScaledTensor> tensors;  // One for each of the call's.
  std::vector<Argument> arguments;    // Those that follow a size.
};

// A call in which offsets pass 2^31 elements, which is too large to hold as values.
struct Enlargement {
  Scale rehearsal;  // The same change, but small.
  Scale full;
  // A wrap counts even in a Triton kernel that is handed a number beyond 32 bits.
  bool allows_wide_counts = false;
};

struct Call {
  std::vector<Argument> arguments;  // In schema order.
  std::vector<Tensor> tensors;
  std::vector<Storage> storages;
  std::uint8_t fresh_fill = kNaNFill;  // Every byte of what the kernel allocates starts as this.
  std::int64_t tuning = 0;             // Which of an autotuned kernel's configurations runs.
  CallMode mode = CallMode::kPlain;
  std::shared_ptr<const Enlargement> enlargement;  // Exactly where the mode is kPastInt32.
  // These two are not stored, and last for one run.
  bool limits_interpreter = false;  // It gives up on a launch that would take seconds.
  bool is_rehearsal = false;        // The enlargement stops short of its full scale.

  const Value* find(std::string_view name) const;
  const std::string& name_of(const Tensor& tensor) const { return arguments[tensor.argument].name; }
  // "self", or "tensors[1]" for a member of a list.
  std::string label_of(std::size_t tensor) const;
  std::optional<std::size_t> tensor_labelled(std::string_view label) const;
  bool shares_storage(std::size_t tensor) const;
  // The distance of a tensor's data pointer from a multiple of kBaseAlignment.
  std::int64_t pointer_residue(const Tensor& tensor) const;
  // How many elements a tensor's storage has room for.
  std::int64_t capacity(const Tensor& tensor) const;
  // Logical elements, summed over all tensors.
  std::int64_t elements() const;
  bool has_floats() const;
};

// A call, and the earlier calls without which it does not fail.
struct Case {
  Call call;
  std::vector<Call> before;
};

// The dtype that an argument names, if it is such a string.
std::optional<DType> dtype_named_by(const Value& value);

// Drops unused storages and sizes the others to their views and spare bytes.
void fit_storages(Call& call);
// Makes values agree wherever elements share an address.
void reconcile_values(Call& call);
// Both of the above, as every edit needs.
void restore_invariants(Call& call);

// Gives one tensor a storage of its own and a packed layout. Call restore_invariants after it.
void pack_tensor(Call& call, std::size_t tensor);
// Crops or tiles the values and refits the strides. The rank changes at the front.
void resize_tensor(Tensor& tensor, const Dims& sizes);
void retype_tensor(Tensor& tensor, DType dtype);
void make_plain(Call& call);
// A plain call on the same values, freshly allocated with canonical strides at offset 0.
Call packed_twin(const Call& call);

// Whether they differ at most in their layouts, surroundings, tuning and mode. Values are compared
// by pointer, so equal copies count as different.
bool share_values(const Call& first, const Call& second);

// Flips sign bits in place. It is its own inverse.
void apply_lazy_bits(DType dtype, bool conj, bool neg, Bytes& values);
Bytes convert_values(const Bytes& values, DType from, DType to);

}  // namespace layoutfuzz
