// Tells a kernel's refusal from an accident, in the same way for every route and vendor.
//
// A backend reports both through one TORCH_CHECK, so where the form of an error does not say which
// it is, its words must. docs/verdicts.md has the table.
#pragma once

#include "oracles/verdict/observation.h"

namespace layoutfuzz {

struct Raised {
  enum class Form : std::uint8_t {
    kRefusal,        // lf_decline, an assert, or a type such as NotImplementedError or ValueError.
    kOwnRaise,       // The kernel's own `raise` of any other type.
    kCompiledCheck,  // A TORCH_CHECK in the target's own code.
    kAccident,       // Anything else.
  };
  Form form = Form::kAccident;
  std::string message;        // For people.
  std::string text;           // The error's whole text. PyTorch ends it with the place that threw.
  std::string origin;         // For a text without that place.
  std::optional<Site> frame;  // The innermost of the kernel's own Python.
};

Ending ending_of(const Raised& raised, bool is_on_cpu);

// Whether an error's text says that the device's context is lost.
bool tells_of_lost_context(std::string_view message);
// Whether a device's fault is an access to memory that is not mapped.
bool tells_of_unmapped_address(std::string_view message);

}  // namespace layoutfuzz
