#include "oracles/verdict/refusal.h"

#include <algorithm>
#include <optional>

#include "support/text.h"

namespace layoutfuzz {
namespace {

using How = Ending::How;
using Form = Raised::Form;
using Words = std::vector<std::string>;
using Signs = std::initializer_list<std::string_view>;

constexpr std::size_t kMostLetters = 600;
constexpr std::string_view kThrower = "\nException raised from ";

// A sign that ends in * stands for every word that starts so.
bool is_among(std::string_view word, Signs signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) {
    return sign.ends_with('*') ? word.starts_with(sign.substr(0, sign.size() - 1)) : word == sign;
  });
}

bool has_word(const Words& words, Signs signs) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, signs); });
}

Words words_of(std::string_view text) {
  std::string letters = lowercase(text);
  std::ranges::replace_if(
      letters, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return split(letters, " ");
}

bool tells_of_broken_runtime(std::string_view text) {
  return contains_any(
      text, {"cannot open shared object", "undefined symbol", "no kernel image",
             "driver version is insufficient", "unsupported toolchain", "_STATUS_NOT_INITIALIZED",
             "failed to open libnvrtc", "Failed to find C compiler", "Ninja is required"});
}

// As in cudaErrorLaunchFailure.
bool has_error_constant(std::string_view text) {
  for (std::size_t at = text.find("Error"); at != text.npos; at = text.find("Error", at + 1)) {
    if (at + 5 < text.size() && std::isupper(static_cast<unsigned char>(text[at + 5])) != 0)
      return true;
  }
  return contains_any(text, {"_STATUS_", "_ERROR_"});
}

// An internal assert, a runtime's own error or a status code. Never a refusal, whatever its form.
bool is_plainly_accident(std::string_view text, const Words& words) {
  if (has_error_constant(text) ||
      contains_any(text, {"INTERNAL ASSERT", "view size is not compatible", "device-side assert",
                          "invalid configuration argument", "invalid device function",
                          "too many resources requested", "illegal memory access"}))
    return true;
  const auto tells_of_failure = [](const std::string& word, const std::string& next) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(next[0])) != 0;
    if (next == "code") return is_among(word, {"error", "status", "return"});
    if (is_number || next.ends_with("success"))
      return is_among(
          word, {"ret", "retcode", "rc", "err", "errno", "errcode", "error", "code", "status"});
    return is_among(next, {"error", "fault", "failed", "failure", "exception"}) &&
           is_among(word,
                    {"cuda",   "hip",      "rocm",    "musa",   "maca",      "npu",     "xpu",
                     "mlu",    "gcu",      "acl",     "cublas", "cudnn",     "api",     "device",
                     "driver", "hardware", "runtime", "launch", "execution", "internal"});
  };
  return std::ranges::adjacent_find(words, tells_of_failure) != words.end();
}

// The first list with a word in the message decides; nothing if no list has one.
std::optional<bool> reads_as_refusal(const Words& words) {
  if (has_word(words, {"must", "should", "expect*", "requir*", "need*", "only", "support*",
                       "unsupported", "implemented", "unimplemented", "allowed"}))
    return true;
  if (has_word(words, {"fault*", "fatal", "panic*", "abort*", "crash*", "corrupt*", "trap*", "ecc",
                       "timeout", "timed", "hang", "hung", "halt*", "lost"}))
    return false;
  if (has_word(words, {"contiguous", "noncontiguous", "stride*"})) return true;
  if (has_word(words, {"launch*"})) return false;
  if (has_word(words,
               {"dtype*",  "type*",     "shape*",   "size*",   "dim*",      "rank",   "layout*",
                "align*",  "misalign*", "unalign*", "empty",   "tensor*",   "input*", "argument*",
                "index",   "indices",   "range",    "invalid", "mismatch*", "too",    "check*",
                "assert*", "cannot",    "can",      "overflow"}))
    return true;
  if (has_word(words, {"error*", "fail*", "exception", "illegal"})) return false;
  return std::nullopt;
}

// "Exception raised from FUNCTION at FILE:LINE (most recent call first)"
std::optional<Site> thrower_in(std::string_view text) {
  const std::size_t start = text.rfind(kThrower);
  const std::size_t end = start == text.npos ? start : text.find(" (most recent call", start);
  const std::size_t at = end == text.npos ? end : text.rfind(" at ", end);
  const std::size_t colon = at == text.npos ? at : text.rfind(':', end);
  if (at == text.npos || at < start + kThrower.size() || colon < at) return std::nullopt;
  const auto between = [&](std::size_t first, std::size_t last) {
    return std::string(text.substr(first, last - first));
  };
  return Site{between(at + 4, colon), std::strtoll(between(colon + 1, end).c_str(), nullptr, 10),
              between(start + kThrower.size(), at)};
}

How how_of(Form form, std::string_view text, bool is_on_cpu) {
  if (tells_of_broken_runtime(text)) return How::kBroken;
  if (form == Form::kAccident) return How::kRaised;
  const Words words = words_of(text);
  if (is_plainly_accident(text, words)) return How::kRaised;
  // Unknown words are a refusal, except in a device's TORCH_CHECK: devices fail in any words.
  const bool otherwise = form != Form::kCompiledCheck || is_on_cpu;
  const bool refuses = form == Form::kRefusal || reads_as_refusal(words).value_or(otherwise);
  return refuses ? How::kDeclined : How::kRaised;
}

}  // namespace

Ending ending_of(const Raised& raised, bool is_on_cpu) {
  const std::string_view text = raised.text;
  const std::optional<Site> thrower = thrower_in(text);
  const std::string_view said = text.substr(0, std::min(text.find(kThrower), kMostLetters));
  return {.how = how_of(raised.form, said, is_on_cpu),
          .message = raised.message,
          .origin = thrower ? thrower->file + ":" + std::to_string(thrower->line) : raised.origin,
          .is_unimplemented = raised.message.starts_with("NotImplementedError"),
          .site = !raised.frame || (thrower && raised.form == Form::kCompiledCheck) ? thrower
                                                                                    : raised.frame};
}

bool tells_of_lost_context(std::string_view message) {
  return contains_any(message, {"illegal memory access", "misaligned address", "device-side assert",
                                "illegal instruction", "unspecified launch failure",
                                "invalid program counter", "hardware stack error"});
}

bool tells_of_unmapped_address(std::string_view message) {
  return contains_any(lowercase(message), {"segv", "segmentation", "illegal memory access"});
}

}  // namespace layoutfuzz
