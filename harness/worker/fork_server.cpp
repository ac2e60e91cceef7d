// The workers' parent, as server.h declares it.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <map>

#include "harness/worker/server.h"

namespace layoutfuzz {
namespace {

struct Child {
  Channel channel;
  std::shared_ptr<Board> board;
};

[[noreturn]] void become_worker(Host& host, const Json& request, const Child& child,
                                const FileDescriptor& log) {
  dup2(log.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  const rlimit no_core{0, 0};  // Crashes are routine here, and a core of PyTorch takes seconds.
  setrlimit(RLIMIT_CORE, &no_core);
  const Settings settings = settings_from_json(request.at("settings"));
  // The parent was started with the user's variables, but not with those of a single worker.
  for (const auto& [name, value] : settings.env) {
    if (!value.empty()) setenv(name.c_str(), value.c_str(), 0);  // An empty value means unset.
  }
  serve_requests(host, settings, child.channel, *child.board);
  std::_Exit(0);
}

// The supervisor sees the channel close only once the status is on the board.
void reap(std::map<int, Child>& children) {
  std::erase_if(children, [](const auto& entry) {
    int status = 0;
    if (waitpid(entry.first, &status, WNOHANG) == 0) return false;
    entry.second.board->wait_status = status;
    shutdown(entry.second.channel.socket(), SHUT_RDWR);
    return true;
  });
}

}  // namespace

void serve_forks(Host& host, int control_socket) {
  const Channel control{FileDescriptor(control_socket)};
  const bool can_fork = host.can_fork();
  sigset_t deaths;
  sigset_t usual;
  sigemptyset(&deaths);
  if (can_fork) sigaddset(&deaths, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &deaths, &usual);
  const FileDescriptor signals(signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK));
  std::map<int, Child> children;
  control.send({{"can_fork", can_fork}});
  while (true) {
    std::array<pollfd, 2> watched{{{control.socket(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
    // Another thread of a library may take the signal, so look every so often regardless.
    poll(watched.data(), watched.size(), children.empty() ? -1 : 10);
    for (signalfd_siginfo death{}; read(signals.get(), &death, sizeof death) > 0;) {
    }
    reap(children);
    if (watched[0].revents == 0) continue;
    std::vector<FileDescriptor> handed;  // The worker's channel, board and log.
    const std::optional<Json> request = control.receive(&handed);
    if (!request) break;
    Child child{Channel(std::move(handed.at(0))), map_board(handed.at(1))};
    const int parent = getpid();
    const int pid = can_fork ? host.fork() : 0;
    if (pid == 0) {
      if (can_fork && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) std::_Exit(0);
      if (!can_fork) control.send({{"pid", parent}});
      pthread_sigmask(SIG_SETMASK, &usual, nullptr);
      children.clear();
      become_worker(host, *request, child, handed.at(2));
    }
    control.send({{"pid", pid}});
    if (pid > 0) children.emplace(pid, std::move(child));
  }
  kill(0, SIGKILL);  // The group is this process, its workers and their compilers.
  std::_Exit(0);
}

}  // namespace layoutfuzz
