#include "support/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

void write_pretty(const Json& json, const std::string& indent, std::string& out) {
  constexpr std::size_t kShortObject = 4;
  const bool flat =
      std::none_of(json.begin(), json.end(), [](const Json& item) { return item.is_structured(); });
  if (!json.is_structured() || json.empty()) {
    out += dump_json(json);
    return;
  }
  const bool one_line = flat && (json.is_array() || json.size() <= kShortObject);
  const std::string inner = indent + "  ";
  std::string separator = one_line ? "" : "\n" + inner;
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    out += separator;
    if (json.is_object()) out += dump_json(item.key()) + ": ";
    write_pretty(*item, inner, out);
    separator = one_line ? ", " : ",\n" + inner;
  }
  if (!one_line) out += "\n" + indent;
  out += json.is_array() ? ']' : '}';
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return fsync(file) == 0;
}

}  // namespace

void write_atomically(const std::filesystem::path& path, const std::string& text) {
  std::error_code folder_error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), folder_error);
  const std::string partial = fmt::format("{}.{}.partial", path.string(), getpid());
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  const bool written =
      file >= 0 && write_all(file, text) && rename(partial.c_str(), path.c_str()) == 0;
  const std::string cause = folder_error ? folder_error.message() : std::strerror(errno);
  if (file >= 0) close(file);
  if (written) return;
  unlink(partial.c_str());
  throw InputError("cannot write " + path.string() + ": " + cause);
}

std::string pretty_json(const Json& json) {
  std::string text;
  write_pretty(json, "", text);
  return text + "\n";
}

void check_format_version(const Json& json, int newest_known) {
  if (!json.contains("format_version")) return;
  const std::int64_t version = within(
      "format_version", [&] { return integer_between(json["format_version"], 1, INT32_MAX); });
  if (version > newest_known) {
    throw InputError(
        fmt::format("has format_version {}, and this layoutfuzz reads up to {}; upgrade layoutfuzz",
                    version, newest_known));
  }
}

}  // namespace layoutfuzz
