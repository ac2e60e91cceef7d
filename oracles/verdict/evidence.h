// What an oracle saw of one fault. reports/formats/verdict_text.h puts it into words.
//
// A tensor is named by its label: "self", "tensors[1]" or "output0".
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "generators/case/dtype.h"
#include "generators/case/layout.h"
#include "oracles/verdict/kind.h"
#include "oracles/verdict/site.h"

namespace layoutfuzz {

// One element's value. All NaNs are equal, and the two zeros are not.
struct Scalar {
  Number number;
  std::int64_t integer = 0;  // Exact, for an integer or bool dtype.

  bool operator==(const Scalar& other) const;
};

// What an element should hold, and what it holds.
struct Mismatch {
  DType dtype = DType::kFloat32;
  Scalar expected;
  Scalar actual;

  static Mismatch read(DType dtype, const std::byte* expected, const std::byte* actual);
  bool operator==(const Mismatch&) const = default;
};

struct WrongElements {
  int result = 0;  // Which result they are in.
  Dims sizes;
  Dims positions;  // Row-major, of the first few.
  std::int64_t count = 0;
  Mismatch first;
  double tolerance = 0;  // The largest error that rounding could explain, over all elements.

  // The coordinates of the first; empty if a file's positions and sizes give none.
  Dims first_index() const;
  // How far off the first is; 0 for a bool or a complex number.
  double first_error() const;
  // Ignores the tolerance, which differs between devices.
  bool operator==(const WrongElements& other) const;
};

// The worker's process ended during the call.
struct Crash {
  enum class Cause : std::uint8_t { kSignal, kExit, kMemoryLimit, kParentDied, kUnknown };
  Cause cause = Cause::kUnknown;
  std::int64_t number = 0;  // The signal, the exit status, or the limit in MiB.

  bool operator==(const Crash&) const = default;
};

struct DeviceFault {
  std::string message;  // The runtime's own.

  bool operator==(const DeviceFault&) const = default;
};

struct Timeout {
  double seconds = 0;

  bool operator==(const Timeout&) const = default;
};

struct KernelError {
  std::string message;  // The kernel's or its library's own.

  bool operator==(const KernelError&) const = default;
};

// A change in or around the storage of an argument, outside all its views.
struct StrayWrite {
  enum class Place : std::uint8_t { kBeforeStart, kInGap, kPastEnd };
  std::string tensor;
  std::int64_t element = 0;  // From the start of the storage.
  Place place = Place::kInGap;
  Mismatch change;

  bool operator==(const StrayWrite&) const = default;
};

// A change beside a tensor that the kernel allocated.
struct AllocationOverrun {
  std::int64_t bytes = 0;            // The size of the allocation.
  std::optional<std::int64_t> byte;  // The first changed past its end; none if before its start.

  bool operator==(const AllocationOverrun&) const = default;
};

struct InputChanged {
  std::string tensor;
  Dims index;
  Mismatch change;

  bool operator==(const InputChanged&) const = default;
};

struct InputReshaped {
  std::string tensor;
  Dims sizes;  // After the call.
  Dims strides;

  bool operator==(const InputReshaped&) const = default;
};

struct WrongResultCount {
  std::int64_t expected = 0;
  std::int64_t actual = 0;

  bool operator==(const WrongResultCount&) const = default;
};

// None, in place of a tensor.
struct MissingResult {
  std::string tensor;

  bool operator==(const MissingResult&) const = default;
};

struct WrongDims {
  enum class Part : std::uint8_t { kSizes, kStrides };
  std::string tensor;
  Part part = Part::kSizes;
  Dims expected;
  Dims actual;

  bool operator==(const WrongDims&) const = default;
};

struct WrongDType {
  std::string tensor;
  DType expected = DType::kFloat32;
  DType actual = DType::kFloat32;

  bool operator==(const WrongDType&) const = default;
};

struct WrongValues {
  std::string tensor;
  WrongElements elements;
  std::optional<double> index_limit;  // They are indices outside [0, index_limit).
  bool allows_ties = false;           // The index of any equal element would have been right.
  bool is_untouched = false;          // An argument that should be updated in place is as it was.
  // Where the kernel numbers it otherwise than the reference; from the end, if negative.
  std::optional<std::int64_t> kernels_result;

  bool operator==(const WrongValues&) const = default;
};

struct UnexpectedAlias {
  std::string tensor;  // The input whose memory the result shares.

  bool operator==(const UnexpectedAlias&) const = default;
};

// A custom operator's fake kernel describes a result otherwise than the real one makes it.
struct FakeMismatch {
  struct Metadata {
    std::string dtype;  // Any of PyTorch's; "None" for no tensor.
    Dims sizes;
    Dims strides;

    bool operator==(const Metadata&) const = default;
  };
  std::string op;
  std::int64_t result = 0;
  Metadata fake;
  Metadata real;

  bool operator==(const FakeMismatch&) const = default;
};

// 32-bit arithmetic overflowed, and an access then went far from every tensor.
struct WrappedOffset {
  std::int64_t exact = 0;
  std::int64_t wrapped = 0;
  std::int64_t line = 0;  // Of the arithmetic.

  bool operator==(const WrappedOffset&) const = default;
};

// At the far end of an enlarged call, an element is not what the small call gave.
struct WrongAtScale {
  double expected = 0;
  double actual = 0;

  bool operator==(const WrongAtScale&) const = default;
};

// An element changes with memory outside the inputs, where no reference says what it should be.
struct UnsteadyResult {
  std::string tensor;
  int result = 0;
  Dims index;

  bool operator==(const UnsteadyResult&) const = default;
};

// What a tile's encoder should have given. Descriptors are as format_descriptor() writes them.
struct RightEncoding {
  std::string descriptor;  // Empty where it should have refused.
  std::string breach;      // Then, the rule that the tile breaks.

  bool operator==(const RightEncoding&) const = default;
};

struct WrongDescriptor {
  std::string descriptor;
  std::string defect;                      // Why the hardware would not take it,
  std::optional<WrongElements> addresses;  // or else where it would read wrongly.
  RightEncoding right;

  bool operator==(const WrongDescriptor&) const = default;
};

struct CanonicalTileRefused {
  std::string message;  // The encoder's own.
  RightEncoding right;

  bool operator==(const CanonicalTileRefused&) const = default;
};

// An encoder returned something other than one 64-bit integer.
struct NotADescriptor {
  bool operator==(const NotADescriptor&) const = default;
};

// From a file, in words that layoutfuzz did not write. No oracle gives it.
struct FreeText {
  std::string summary;
  std::string expected;
  std::string actual;
  std::optional<WrongElements> elements;

  bool operator==(const FreeText&) const = default;
};

// Two calls that have equal evidence gave the same answer.
using Evidence =
    std::variant<FreeText, Crash, DeviceFault, Timeout, KernelError, StrayWrite, AllocationOverrun,
                 InputChanged, InputReshaped, WrongResultCount, MissingResult, WrongDims,
                 WrongDType, WrongValues, UnexpectedAlias, WrongDescriptor, CanonicalTileRefused,
                 NotADescriptor, FakeMismatch, WrappedOffset, WrongAtScale, UnsteadyResult>;

struct Symptom {
  Kind kind = Kind::kWrongValue;
  Evidence evidence;
  std::string log;  // What the kernel printed or raised.
  std::optional<Site> site;

  Family family() const { return family_of(kind); }
  // Null for other evidence.
  template <class Alternative>
  const Alternative* as() const {
    return std::get_if<Alternative>(&evidence);
  }
  // Null unless a result's elements are wrong.
  const WrongElements* elements() const;
  // The first element that is wrong or was overwritten, or null.
  const Mismatch* mismatch() const;
  // The label of the input that was changed or aliased, or empty.
  std::string input() const;
  // Whether it is a crash on an address that is not mapped.
  bool is_memory_fault() const;
};

}  // namespace layoutfuzz
