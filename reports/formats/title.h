// A finding in plain words: "topk reads outside its input when self is not contiguous".
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// What is done to the names in it, which come from users.
using Quote = std::string (*)(std::string_view);
std::string unquoted(std::string_view name);

std::string title_of(const Reproducer& finding, Quote quote = unquoted);
// "self is not contiguous and dim is given"; empty for any input.
std::string words_for(const Trigger& trigger, Quote quote = unquoted);

}  // namespace layoutfuzz
