#include "support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/errors.h"
#include "support/file_descriptor.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) {
    if (!value.empty()) entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::string read_to_end(const FileDescriptor& pipe) {
  std::string text;
  std::array<char, 4096> block{};
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(pipe.get(), block.data(), block.size()));
    if (size <= 0) return text;
    text.append(block.data(), size);
  }
}

}  // namespace

int spawn_process(std::vector<std::string> words, const SpawnOptions& options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto& [childs, parents] : options.descriptors)
    posix_spawn_file_actions_adddup2(&files, parents, childs);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (!options.descriptors.contains(stream))
      posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.has_own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<std::string> variables = environment_with(options.variables);
  int pid = 0;
  const int error = posix_spawnp(&pid, words.at(0).c_str(), &files, &attributes,
                                 c_strings(words).data(), c_strings(variables).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw CannotTest(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));
  return pid;
}

void replace_process(std::vector<std::string> words,
                     const std::map<std::string, std::string>& variables) {
  std::vector<std::string> environment = environment_with(variables);
  execvpe(words.at(0).c_str(), c_strings(words).data(), c_strings(environment).data());
  throw CannotTest(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
}

std::optional<std::string> output_of(std::vector<std::string> words) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const FileDescriptor read_end(ends[0]);
  int pid = 0;
  try {
    const FileDescriptor write_end(ends[1]);
    pid = spawn_process(std::move(words), {.descriptors = {{STDOUT_FILENO, write_end.get()}}});
  } catch (const CannotTest&) {
    return std::nullopt;
  }
  std::string output = read_to_end(read_end);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || status != 0) return std::nullopt;
  return output;
}

}  // namespace layoutfuzz
