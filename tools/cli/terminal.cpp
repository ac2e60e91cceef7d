#include "tools/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "support/escape.h"
#include "support/stopwatch.h"

namespace layoutfuzz {
namespace {

// In a log, the wait for the next line doubles from the one to the other.
constexpr double kFirstLogSeconds = 5;
constexpr double kLastLogSeconds = 60;
bool progress_is_shown = false;

void erase_progress() {
  if (std::exchange(progress_is_shown, false)) std::fputs("\r\033[K", stderr);
}

void log_line(const std::string& prefix, const std::string& line) {
  erase_progress();
  std::fputs((prefix + printable(line) + "\n").c_str(), stderr);
}

bool has_colour() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && term != nullptr && std::string_view(term) != "dumb";
}

std::string time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 16> text{};
  std::strftime(text.data(), text.size(), "[%T] ", localtime_r(&now, &local));
  return text.data();
}

}  // namespace

void print(const std::string& text) {
  erase_progress();
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void print_notice(const std::string& line) { log_line("", line); }

void print_error(const std::string& message) {
  log_line(has_colour() ? "layoutfuzz: \033[31m\033[1merror\033[m: " : "layoutfuzz: error: ",
           message);
}

void print_progress(const std::string& line) {
  static Stopwatch since_line;
  static double interval = kFirstLogSeconds;
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r%s\033[K", line.c_str());
    progress_is_shown = true;
  } else if (since_line.seconds() >= interval) {
    log_line(time_stamp(), line);
    since_line = {};
    interval = std::min(2 * interval, kLastLogSeconds);
  }
}

}  // namespace layoutfuzz
