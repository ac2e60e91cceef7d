#include "reports/formats/environment.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Whole names, never prefixes: TRITON_ or FLAGGEMS_ would also match URLs with passwords.
constexpr std::array kRecordedVariables{"ATEN_CPU_CAPABILITY",
                                        "CUBLAS_WORKSPACE_CONFIG",
                                        "CUDA_LAUNCH_BLOCKING",
                                        "CUDA_MODULE_LOADING",
                                        "CUDA_VISIBLE_DEVICES",
                                        "FLAGOS_BACKEND_CONFIG",
                                        "FLAGOS_LOG_DISPATCH",
                                        "FLAGOS_USE_FLAGGEMS",
                                        "GEMS_VENDOR",
                                        "MKL_NUM_THREADS",
                                        "NVIDIA_TF32_OVERRIDE",
                                        "OMP_NUM_THREADS",
                                        "PYTORCH_ALLOC_CONF",
                                        "PYTORCH_CUDA_ALLOC_CONF",
                                        "PYTORCH_NO_CUDA_MEMORY_CACHING",
                                        "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
                                        "TRITON_DEFAULT_FP_FUSION",
                                        "TRITON_F32_DEFAULT",
                                        "TRITON_INTERPRET",
                                        "USE_C_EXTENSION"};

// The value of the first "key: value" or "key=value" line.
std::string field_of(const char* path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key))
      return join(split(line.substr(line.find_first_of(":=") + 1), " \t\""), " ");
  }
  return "unknown";
}

std::string with_word_replaced(std::string text, const std::string& word, const std::string& by) {
  const auto continues = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  if (word.empty()) return text;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!continues(at - 1) && !continues(at + word.size())) text.replace(at, word.size(), by);
  }
  return text;
}

// The host's names and the user's, each with what stands in for it.
std::vector<std::pair<std::string, std::string>> private_words() {
  utsname system{};
  uname(&system);
  const std::string host = system.nodename;
  std::vector<std::pair<std::string, std::string>> words{{host, "HOST"},
                                                         {host.substr(0, host.find('.')), "HOST"}};
  if (const char* user = std::getenv("USER")) words.emplace_back(user, "USER");
  if (const passwd* account = getpwuid(getuid())) words.emplace_back(account->pw_name, "USER");
  std::erase_if(words, [](const auto& word) { return word.first.empty(); });
  return words;
}

}  // namespace

std::string layoutfuzz_version() { return LAYOUTFUZZ_VERSION; }

Json record_environment(const Json& from_worker) {
  utsname system{};
  uname(&system);
  Json environment{{"layoutfuzz", layoutfuzz_version()},
                   {"os", fmt::format("{}, {} {}", field_of("/etc/os-release", "PRETTY_NAME"),
                                      system.sysname, system.release)},
                   {"cpu", fmt::format("{}, {}, {} cores", field_of("/proc/cpuinfo", "model name"),
                                       system.machine, std::thread::hardware_concurrency())}};
  environment.update(from_worker);
  environment["variables"] = Json::object();
  for (const char* name : kRecordedVariables) {
    if (const char* value = std::getenv(name)) environment["variables"][name] = anonymous(value);
  }
  return environment;
}

std::string without_home(std::string text) {
  const char* variable = std::getenv("HOME");
  const std::string home = variable == nullptr ? "" : join(split(variable, "/"), "/");
  if (home.empty()) return text;
  const std::string prefix = "/" + home + "/";
  for (std::size_t at = text.find(prefix); at != std::string::npos;
       at = text.find(prefix, at + 1)) {
    const bool starts_path = at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0;
    if (starts_path) text.replace(at, prefix.size(), "~/");
  }
  return text;
}

std::string with_home(const std::string& paths) {
  const char* home = std::getenv("HOME");
  if (home == nullptr) return paths;
  return replace_all(":" + paths, ":~/", fmt::format(":{}/", home)).substr(1);
}

std::string anonymous(const std::string& word) {
  std::string text = without_home(word);
  if (text.find('/') == std::string::npos) return text;
  for (const auto& [name, stand_in] : private_words())
    text = with_word_replaced(text, name, stand_in);
  return text;
}

std::string with_own_names(const std::string& path) {
  std::string text = path;
  for (const auto& [name, stand_in] : private_words())
    text = with_word_replaced(text, stand_in, name);
  return with_home(text);
}

}  // namespace layoutfuzz
