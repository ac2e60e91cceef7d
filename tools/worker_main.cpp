// The worker of a build without Python.
#include "harness/worker/server.h"
#include "targets/torch/torch_table.h"

int main() {
  layoutfuzz::use_bridge(*layoutfuzz_bridge());
  layoutfuzz::Host host;
  layoutfuzz::serve_forks(host, layoutfuzz::kControlSocket);
}
