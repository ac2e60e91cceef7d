#include "harness/process/interruption.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace layoutfuzz {
namespace {

std::atomic<int> received = 0;
std::atomic<std::int64_t> received_at = 0;

void on_stop(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (received == 0) {
    received_at = milliseconds;
    received = signal;
  } else if (milliseconds - received_at > 500) {  // timeout(1) sends its one signal twice.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = on_stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction inherited {};
  sigaction(SIGHUP, nullptr, &inherited);
  if (inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Unless under nohup.
  // A write past a limit on file size then fails with a cause that can be told.
  action.sa_handler = [](int) {};
  sigaction(SIGXFSZ, &action, nullptr);
}

int interruption() { return received; }

}  // namespace layoutfuzz
