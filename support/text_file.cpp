#include "support/text_file.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/errors.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::uintmax_t kLargestFileBytes = 64U << 20U;

std::string to_utf8(std::string_view bytes) {
  using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  // A last odd byte is no whole unit of UTF-16 or UTF-32.
  const std::string_view units = bytes.substr(0, bytes.size() / 2 * 2);
  rapidjson::MemoryStream memory(units.data(), units.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
  if (input.GetType() == rapidjson::kUTF8) return std::string(bytes.substr(input.HasBOM() ? 3 : 0));
  rapidjson::StringBuffer output;
  while (input.Peek() != 0 || input.Tell() < units.size()) {
    if (!Transcoder::Transcode(input, output)) output.Put('\xFF');  // Invalid in UTF-8 too.
  }
  return {output.GetString(), output.GetSize()};
}

}  // namespace

std::string read_file_bytes(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error))
    throw InputError(path.string() + ": is a folder, not a file");
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path.string() + ": cannot read it: " + std::strerror(errno));
  std::string bytes;
  std::string block(1U << 16U, '\0');
  bool too_large = !error && size > kLargestFileBytes;
  while (file && !too_large) {  // A pipe has no size, so count while reading too.
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    bytes.append(block, 0, file.gcount());
    too_large = bytes.size() > kLargestFileBytes;
  }
  if (too_large) {
    throw InputError(fmt::format("{}: larger than the limit of {} MiB", path.string(),
                                 kLargestFileBytes >> 20U));
  }
  return bytes;
}

std::string decode_text(std::string_view bytes) {
  return replace_all(replace_all(to_utf8(bytes), "\r\n", "\n"), "\r", "\n");
}

std::string read_text_file(const std::filesystem::path& path) {
  return decode_text(read_file_bytes(path));
}

}  // namespace layoutfuzz
