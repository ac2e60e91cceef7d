#include "harness/process/worker_process.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/process/compilers.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/process/launcher.h"
#include "reports/formats/environment.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kPackages = "site-packages/";
constexpr off_t kLogTail = 4000;
constexpr off_t kMaxLogBytes = 1 << 20;
constexpr double kPollSeconds = 0.02;
constexpr double kDyingSeconds = 2;
constexpr double kQuerySeconds = 0.5;
constexpr double kKnownHangSeconds = 0.5;
// Loading, compiling and the reference are not the candidate's time, but must end too.
constexpr double kPatientSeconds = 300;

bool is_set(const std::atomic<bool>* flag) { return flag != nullptr && *flag; }

}  // namespace

std::string read_log(const FileDescriptor& log) {
  const off_t start = std::max<off_t>(0, lseek(log.get(), 0, SEEK_END) - kLogTail);
  std::string text(kLogTail, '\0');
  text.resize(std::max<ssize_t>(0, pread(log.get(), text.data(), text.size(), start)));
  // Python's fault handler ends with our own frames and a long list of modules.
  std::string kept;
  for (const std::string& line : split(text.substr(0, text.find("\nExtension modules:")), "\n")) {
    const bool is_ours = line.find("layoutfuzz/_") != std::string::npos ||
                         line.find("<frozen runpy>") != std::string::npos;
    const bool is_frame = line.starts_with("  File \"");
    const std::size_t package = is_frame ? line.rfind(kPackages) : std::string::npos;
    if (is_frame && is_ours) continue;
    kept += package == std::string::npos ? without_home(line)
                                         : "  File \"" + line.substr(package + kPackages.size());
    kept += '\n';
  }
  return kept;
}

WorkerProcess::WorkerProcess()
    : board_file_(make_memory_file(sizeof(Board))),
      board_(map_board(board_file_)),
      log_(make_memory_file(0)) {
  new (board_.get()) Board();
  fcntl(log_.get(), F_SETFL, O_APPEND);
}

WorkerProcess::~WorkerProcess() {
  if (pid_ > 0 && board_->wait_status < 0) kill(pid_, SIGKILL);
}

void WorkerProcess::start(std::shared_ptr<ParentProcess> parent, const Json& settings) {
  auto [channel, far_end] = Channel::pair();
  channel_ = std::move(channel);
  parent_ = std::move(parent);
  pid_ = parent_->fork_worker(settings, {far_end.get(), board_file_.get(), log_.get()});
  offer_to_oom_killer(pid_);
}

void WorkerProcess::wait_until_ready(const Supervision& supervision) {
  if (ready_) return;
  const Reply reply = await(0, {.cancelled = supervision.cancelled});
  if (const auto* death = std::get_if<Death>(&reply)) {
    if (death->kind == DeathKind::kLate) throw OutOfTime();
    const std::string message =
        fmt::format("the worker {} while it loaded the target{}{}", describe_death(*death),
                    death->log.empty() ? "" : ":\n", death->log);
    if (death->kind == DeathKind::kKilled) throw KilledWhileLoading(message);
    throw CannotTest(message);
  }
  loaded_bytes_ = private_memory_of(pid_);
  ready_ = true;
}

Reply WorkerProcess::ask(const Request& request, double timeout, const Supervision& supervision) {
  wait_until_ready(supervision);
  if (ftruncate(log_.get(), 0) != 0 || !channel_.send(to_json(request)))
    return end(DeathKind::kDied);
  return await(timeout, supervision);
}

bool WorkerProcess::exceeds(std::int64_t memory_limit) {
  if (since_weighed_.seconds() < kPollSeconds) return false;
  since_weighed_ = {};
  return private_memory_of(pid_) - loaded_bytes_ > memory_limit;
}

Reply WorkerProcess::await(double timeout, const Supervision& supervision) {
  ticks_ = board_->ticks;
  since_tick_ = {};
  has_compiler_ = false;
  while (true) {
    const bool has_replied = channel_.is_ready_within(kPollSeconds);
    if (interruption() != 0 || is_set(supervision.cancelled)) throw Interrupted();
    if (has_replied) break;
    if (std::optional<Death> death = enforce(timeout, supervision)) return std::move(*death);
    if (lseek(log_.get(), 0, SEEK_END) > kMaxLogBytes) std::ignore = ftruncate(log_.get(), 0);
  }
  std::optional<Json> reply = channel_.receive();
  if (!reply) return end(DeathKind::kDied);
  throw_if_error(*reply);
  return std::move(*reply);
}

// Ends a busy worker that has broken a limit.
std::optional<Death> WorkerProcess::enforce(double timeout, const Supervision& supervision) {
  const std::uint64_t ticks = board_->ticks;
  const bool is_calling = board_->phase == Phase::kCandidate;
  const bool has_ticked = std::exchange(ticks_, ticks) != ticks;
  has_compiler_ = is_calling && !has_ticked && runs_compiler(pid_);
  if (has_ticked) since_tick_ = {};
  if (has_compiler_) since_compiler_ = {};
  if (exceeds(supervision.memory_limit)) {
    return end(DeathKind::kOutOfMemory,
               Crash{Crash::Cause::kMemoryLimit, supervision.memory_limit >> 20});
  }
  const double waited = since_tick_.seconds();
  if (seconds_left() <= 0) return end(DeathKind::kLate, {}, waited);
  const bool in_kernel = (is_calling && !has_compiler_) || is_on_trial(board_->phase);
  if (!in_kernel && is_set(supervision.is_overdue)) return end(DeathKind::kAbandoned);
  const bool is_known_hang = (board_->expected & family_bit(Family::kTimeout)) != 0;
  const double limit = !in_kernel      ? std::max(kPatientSeconds, timeout)
                       : is_known_hang ? std::min(kKnownHangSeconds, timeout)
                                       : timeout;
  if (waited <= limit || (in_kernel && since_compiler_.seconds() <= limit) ||
      board_->ticks != ticks)
    return std::nullopt;
  has_compiler_ = has_compiler_ || (in_kernel && is_in_linked_compiler());
  if (in_kernel && has_compiler_ && waited <= kPatientSeconds) {
    since_compiler_ = {};
    return std::nullopt;
  }
  return end(DeathKind::kTimedOut, Timeout{limit}, waited);
}

bool WorkerProcess::is_in_linked_compiler() {
  board_->is_in_compiler = Answer::kNone;
  syscall(SYS_tgkill, pid_, pid_, kCompilerQuery);
  const Stopwatch clock;
  while (board_->is_in_compiler == Answer::kNone && clock.seconds() < kQuerySeconds) usleep(1000);
  return board_->is_in_compiler == Answer::kYes;
}

Death WorkerProcess::end(DeathKind kind, std::optional<std::variant<Crash, Timeout>> cause,
                         double waited) {
  const Phase phase =
      has_compiler_ && kind != DeathKind::kDied ? Phase::kCompiling : board_->phase.load();
  if (board_->wait_status < 0) kill(pid_, SIGKILL);
  if (!parent_->can_fork()) board_->wait_status = parent_->wait();
  // One that was killed in mid-search may still be writing to its board. Of one that is gone, the
  // parent has yet to tell, unless that is gone too.
  const Stopwatch clock;
  const double patience = kind == DeathKind::kTimedOut ? 0
                          : kind == DeathKind::kLate   ? kPollSeconds
                                                       : kDyingSeconds;
  while (board_->wait_status < 0 && !parent_->has_died() && clock.seconds() < patience)
    usleep(1000);
  pid_ = 0;
  const int status = board_->wait_status;
  const bool was_killed =
      status < 0 ? parent_->has_died() : WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (kind == DeathKind::kDied && was_killed) kind = DeathKind::kKilled;
  if (kind == DeathKind::kKilled && status < 0) cause = Crash{Crash::Cause::kParentDied};
  return {phase, kind, cause.value_or(crash_of(status)), read_log(log_), waited};
}

}  // namespace layoutfuzz
