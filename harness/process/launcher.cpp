#include "harness/process/launcher.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kControlSocket = 3;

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

Settings on_native_route(Settings settings) {
  const Route route = std::exchange(settings.native, {});
  settings.target = "aten";
  settings.strict = false;
  if (!route.imports.empty()) settings.imports = route.imports;
  for (const auto& [name, value] : route.env) settings.env[name] = value;
  return settings;
}

}  // namespace

ParentProcess::ParentProcess(const Command& command) : log_(make_memory_file(0)) {
  {
    auto [channel, far_end] = Channel::pair();
    control_ = std::move(channel);
    spawn(command, far_end);
  }
  try {
    can_fork_ = receive().at("can_fork");
  } catch (...) {
    wait();
    throw;
  }
}

ParentProcess::~ParentProcess() { wait(); }

void ParentProcess::spawn(const Command& command, const FileDescriptor& socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, log_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log_.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket.get(), kControlSocket);
  // A group of its own: Ctrl-C is for the supervisor, and must not look like a kernel's crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables = environment_with(command.variables);
  int pid = 0;
  const int error = posix_spawnp(&pid, words[0].c_str(), &files, &attributes,
                                 c_strings(words).data(), c_strings(variables).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw CannotTest(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));
  pid_ = pid;
  lifeline_ = Lifeline(pid);
}

Json ParentProcess::receive() {
  while (!control_.is_ready_within(0.05)) {
    if (interruption() != 0) throw Interrupted();
    if (seconds_left() <= 0) throw OutOfTime();
  }
  const std::optional<Json> reply = control_.receive();
  if (!reply)
    throw CannotTest(fmt::format("the process that loads PyTorch and the target {}\n{}",
                                 describe_wait_status(wait()), read_log(log_)));
  throw_if_error(*reply);
  return *reply;
}

int ParentProcess::fork_worker(const Json& settings, const std::vector<int>& descriptors) {
  const std::scoped_lock lock(mutex_);
  control_.send({{"settings", settings}}, descriptors);
  const int pid = receive().at("pid");
  if (pid <= 0) throw CannotTest("cannot fork a worker");
  return pid;
}

bool ParentProcess::has_died() const {
  const int pid = pid_;
  siginfo_t ended{};
  return pid <= 0 || waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ended.si_pid != 0;
}

int ParentProcess::wait() {
  int status = -1;
  // One that has closed its sockets is about to exit by itself, and its own status says more.
  for (int turn = 0; turn < 50 && control_.is_ready_within(0) && !has_died(); ++turn)
    usleep(10'000);
  const int pid = pid_.exchange(0);
  if (pid <= 0) return status;
  kill(-pid, SIGKILL);
  waitpid(pid, &status, 0);
  return status;
}

Launcher::Launcher(Settings settings, const Command& wrapper)
    : settings_(std::move(settings)), command_(worker_command(settings_)) {
  command_.words.insert(command_.words.begin(), wrapper.words.begin(), wrapper.words.end());
  command_.variables.insert(wrapper.variables.begin(), wrapper.variables.end());
  parent_ = std::make_shared<ParentProcess>(command_);
  can_fork_ = parent_->can_fork();
  if (settings_.native.empty()) return;
  try {
    native_route_ = std::make_unique<Launcher>(on_native_route(settings_));
  } catch (const CannotTest& error) {
    throw CannotTest(fmt::format("the native route: {}", error.what()));
  }
}

std::shared_ptr<ParentProcess> Launcher::living_parent() {
  std::unique_lock lock(mutex_);
  if (can_fork_ && parent_->has_died()) parent_ = std::make_shared<ParentProcess>(command_);
  if (parent_) return can_fork_ ? parent_ : std::move(parent_);
  lock.unlock();
  return std::make_shared<ParentProcess>(command_);
}

std::unique_ptr<WorkerProcess> Launcher::launch(const std::string& device) {
  if (seconds_left() <= 0) throw OutOfTime();
  Json settings = to_json(settings_);
  if (!device.empty()) settings["device"] = device;
  for (bool is_retry = false;; is_retry = true) {
    const std::shared_ptr<ParentProcess> parent = living_parent();
    auto worker = std::make_unique<WorkerProcess>();
    try {
      worker->start(parent, settings);
      return worker;
    } catch (const CannotTest&) {
      if (is_retry || !parent->has_died()) throw;
    }
  }
}

}  // namespace layoutfuzz
