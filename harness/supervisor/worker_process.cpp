#include "harness/supervisor/worker_process.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "generators/text.h"
#include "harness/supervisor/interruption.h"
#include "harness/supervisor/launcher.h"
#include "harness/supervisor/stopwatch.h"

namespace layoutfuzz {
namespace {

constexpr off_t kLogTail = 4000;
constexpr off_t kMaxLogBytes = 1 << 20;
constexpr double kPollSeconds = 0.02;
constexpr double kKnownHangSeconds = 0.5;
// Loading, compiling and the reference are not the candidate's time, but must end too.
constexpr double kPatientSeconds = 300;

}  // namespace

std::string read_log(const Descriptor& log) {
  const off_t start = std::max<off_t>(0, lseek(log.get(), 0, SEEK_END) - kLogTail);
  std::string text(kLogTail, '\0');
  text.resize(std::max<ssize_t>(0, pread(log.get(), text.data(), text.size(), start)));
  // Python's fault handler ends with a long list of modules.
  return text.substr(0, text.find("\nExtension modules:"));
}

std::string describe_wait_status(int status) {
  if (status < 0) return "was lost";
  if (!WIFSIGNALED(status)) return concat("exited with status ", WEXITSTATUS(status));
  return concat("was killed by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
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
}

void WorkerProcess::wait_until_ready() {
  if (ready_) return;
  const Reply reply = await(0);
  if (const auto* death = std::get_if<Death>(&reply)) {
    throw CannotTest(concat("the worker ", death->cause, " while it loaded the target",
                            death->log.empty() ? "" : ":\n", death->log));
  }
  ready_ = true;
}

Reply WorkerProcess::ask(const Json& request, double timeout) {
  wait_until_ready();
  if (ftruncate(log_.get(), 0) != 0 || !channel_.send(request)) return end(false, 0);
  return await(timeout);
}

Reply WorkerProcess::await(double timeout) {
  std::uint64_t ticks = board_->ticks;
  Stopwatch since_tick;
  while (interruption() == 0 && !channel_.is_ready_within(kPollSeconds)) {
    if (lseek(log_.get(), 0, SEEK_END) > kMaxLogBytes && ftruncate(log_.get(), 0) != 0) break;
    const bool is_known_hang = (board_->expected & family_bit(Kind::kTimeout)) != 0;
    const double limit = board_->phase != Phase::kCandidate ? std::max(kPatientSeconds, timeout)
                         : is_known_hang                    ? std::min(kKnownHangSeconds, timeout)
                                                            : timeout;
    if (board_->ticks != ticks) {
      ticks = board_->ticks;
      since_tick = {};
    } else if (since_tick.seconds() > limit) {
      return end(true, limit);
    }
  }
  if (interruption() != 0) throw Interrupted();
  std::optional<Json> reply = channel_.receive();
  if (!reply) return end(false, 0);
  throw_if_error(*reply);
  return std::move(*reply);
}

Death WorkerProcess::end(bool timed_out, double limit) {
  const Phase phase = board_->phase;
  if (board_->wait_status < 0) kill(pid_, SIGKILL);
  if (!parent_->can_fork()) board_->wait_status = parent_->wait();
  pid_ = 0;
  return {phase, timed_out,
          timed_out ? concat("did not return within ", limit, " s")
                    : describe_wait_status(board_->wait_status),
          read_log(log_)};
}

}  // namespace layoutfuzz
