// Results go to standard output; progress and errors go to standard error.
#pragma once

#include <string>

namespace layoutfuzz {

void print(const std::string& text);
void print_notice(const std::string& line);
void print_error(const std::string& message);
// One line that rewrites itself on a terminal; in a log, a plain line now and then.
void print_progress(const std::string& line);

}  // namespace layoutfuzz
