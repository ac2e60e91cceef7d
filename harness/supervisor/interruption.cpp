#include "harness/supervisor/interruption.h"

#include <atomic>
#include <csignal>

namespace layoutfuzz {
namespace {

std::atomic<int> received = 0;

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { received = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int interruption() { return received; }

}  // namespace layoutfuzz
