// The worker of a build without Python.
#include "harness/worker/server.h"

int main() {
  constexpr int kControlSocket = 3;
  layoutfuzz::Host host;
  layoutfuzz::serve_forks(host, kControlSocket);
}
