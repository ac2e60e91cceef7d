#pragma once  // SHIM: delete this file.

#include "harness/worker/worker_context.h"

namespace layoutfuzz {
using Workbench = WorkerContext;
}
