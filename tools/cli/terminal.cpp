#include "tools/cli/terminal.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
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

void log_line(spdlog::level::level_enum level, const char* pattern, const std::string& line) {
  static spdlog::logger logger("layoutfuzz",
                               std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  erase_progress();
  logger.set_pattern(pattern);
  logger.log(level, spdlog::string_view_t(printable(line)));
}

}  // namespace

void print(const std::string& text) {
  erase_progress();
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void print_notice(const std::string& line) { log_line(spdlog::level::info, "%v", line); }

void print_error(const std::string& message) {
  log_line(spdlog::level::err, "layoutfuzz: %^error%$: %v", message);
}

void print_progress(const std::string& line) {
  static Stopwatch since_line;
  static double interval = kFirstLogSeconds;
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r%s\033[K", line.c_str());
    progress_is_shown = true;
  } else if (since_line.seconds() >= interval) {
    log_line(spdlog::level::info, "[%T] %v", line);
    since_line = {};
    interval = std::min(2 * interval, kLastLogSeconds);
  }
}

}  // namespace layoutfuzz
