#include "tools/cli/option.h"

#include <charconv>

#include "reports/formats/settings.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

struct OptionReader {
  RunConfig& config;
  const std::string& text;

  void operator()(const option_kind::Flag& kind) const { kind.store(config); }
  void operator()(const option_kind::Text& kind) const { kind.store(config, text); }
  void operator()(const option_kind::Path& kind) const { kind.store(config, text); }
  void operator()(const option_kind::Code& kind) const { kind.store(config, text); }
  void operator()(const option_kind::List& kind) const { kind.store(config, split(text)); }
  void operator()(const option_kind::Duration& kind) const {
    kind.store(config, parse_duration(text));
  }
  void operator()(const option_kind::Number& kind) const {
    std::int64_t value = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc() || end != last || value < kind.low || value > kind.high) {
      throw InputError(fmt::format("expected a whole number from {} to {}, not '{}'", kind.low,
                                   kind.high, text));
    }
    kind.store(config, value);
  }
};

}  // namespace

void Option::store(RunConfig& config, const std::string& text) const {
  std::visit(OptionReader{config, text}, kind);
}

}  // namespace layoutfuzz
