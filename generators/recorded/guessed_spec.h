// Writes guesses about an entry point as an ordinary spec, with one form for each recorded call.
#pragma once

#include <span>

#include "generators/recorded/guess.h"
#include "generators/recorded/recording.h"

namespace layoutfuzz {

struct GuessedForm {
  const RecordedCall& recorded;
  const Guess& guess;
  std::span<const Tensor> values;  // Without them, the form sets no rule for values.
};

// The keys "args", "let", "require" and "dtypes".
Json form_json(const GuessedForm& form);
// With the forms, and all that the entry point says of how it is called.
Json spec_json(const EntryPoint& entry, std::span<const GuessedForm> forms);

// What a form's "let" calls a symbol.
std::string symbol_name(const Call& call, std::size_t symbol);

}  // namespace layoutfuzz
