#include "harness/process/launcher.h"

#include <sys/wait.h>

#include <csignal>

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "reports/formats/verdict_text.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Settings on_vendor_route(Settings settings) {
  const Route route = std::exchange(settings.vendor_route, {});
  settings.target = "aten";
  settings.strict = false;
  if (!route.imports.empty()) settings.imports = route.imports;
  for (const auto& [name, value] : route.env) settings.env[name] = value;
  return settings;
}

}  // namespace

ParentProcess::ParentProcess(const Command& command, const Notify& notify)
    : log_(make_memory_file(0)) {
  {
    auto [channel, far_end] = Channel::pair();
    control_ = std::move(channel);
    spawn(command, far_end);
  }
  try {
    Json message = receive();
    for (; message.contains("notice"); message = receive()) {
      if (notify) notify(message["notice"].get<std::string>());
    }
    can_fork_ = message.at("can_fork");
  } catch (...) {
    wait();
    throw;
  }
}

ParentProcess::~ParentProcess() { wait(); }

void ParentProcess::spawn(const Command& command, const FileDescriptor& socket) {
  // A group of its own: Ctrl-C is for the supervisor, and must not look like a kernel's crash.
  pid_ = spawn_process(command.words, {.variables = command.variables,
                                       .descriptors = {{STDOUT_FILENO, log_.get()},
                                                       {STDERR_FILENO, log_.get()},
                                                       {kControlSocket, socket.get()}},
                                       .has_own_group = true});
  lifeline_ = Lifeline(pid_);
}

Json ParentProcess::receive() {
  while (!control_.is_ready_within(0.05)) {
    if (interruption() != 0) throw Interrupted();
    if (seconds_left() <= 0) throw OutOfTime();
  }
  const std::optional<Json> reply = control_.receive();
  if (!reply)
    throw CannotTest(fmt::format("the process that loads PyTorch and the target {}\n{}",
                                 describe_death(crash_of(wait())), read_log(log_)));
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

Launcher::Launcher(Settings settings, const Notify& notify, const Command& wrapper,
                   bool expects_findings)
    : settings_(std::move(settings)), command_(worker_command(settings_)) {
  if (expects_findings) scripts_.prepare();
  command_.words.insert(command_.words.begin(), wrapper.words.begin(), wrapper.words.end());
  command_.variables.insert(wrapper.variables.begin(), wrapper.variables.end());
  if (wrapper.words.empty()) warm_ = KeepWarm::take(sharing_key(settings_));
  parent_ = std::move(warm_.parent);
  if (!parent_ && warm_.idle.empty()) parent_ = std::make_shared<ParentProcess>(command_, notify);
  can_fork_ = parent_ && parent_->can_fork();
  if (settings_.vendor_route.empty()) return;
  try {
    vendor_route_ = std::make_unique<Launcher>(on_vendor_route(settings_), notify);
  } catch (const CannotTest& error) {
    throw CannotTest(fmt::format("the native route: {}", error.what()));
  }
}

Launcher::~Launcher() {
  warm_.idle.merge(released_);
  if (can_fork_) warm_.parent = parent_;
  KeepWarm::leave(std::move(warm_));
}

Json Launcher::settings_on(const std::string& device) const {
  Json settings = to_json(settings_);
  if (!device.empty()) settings["device"] = device;
  return settings;
}

std::unique_ptr<WorkerProcess> Launcher::reuse(const std::string& device) {
  std::unique_lock lock(mutex_);
  auto idle = warm_.idle.extract(device);
  lock.unlock();
  if (!idle) return nullptr;
  try {
    const Reply reply =
        idle.mapped()->ask({RetargetRequest{settings_on(device)}}, settings_.timeout);
    return std::holds_alternative<Json>(reply) ? std::move(idle.mapped()) : nullptr;
  } catch (const std::runtime_error&) {
    return nullptr;  // A new worker will say what is wrong with the target, if anything is.
  }
}

// On the CPU a fork is as warm, and holds nothing that another kernel has left behind.
void Launcher::release(const std::string& device, std::unique_ptr<WorkerProcess> worker) {
  const std::scoped_lock lock(mutex_);
  if (!warm_.key.empty() && settings_.device != "cpu") released_.emplace(device, std::move(worker));
}

std::shared_ptr<ParentProcess> Launcher::living_parent() {
  std::unique_lock lock(mutex_);
  if (can_fork_ && parent_->has_died()) parent_ = std::make_shared<ParentProcess>(command_);
  if (parent_) return can_fork_ ? parent_ : std::move(parent_);
  lock.unlock();
  return std::make_shared<ParentProcess>(command_);
}

std::unique_ptr<WorkerProcess> Launcher::launch(const std::string& device, bool has_one_queue) {
  if (seconds_left() <= 0) throw OutOfTime();
  Json settings = settings_on(device);
  if (has_one_queue) settings["env"]["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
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
