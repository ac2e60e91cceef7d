#pragma once  // SHIM: delete this file.

#include "targets/torch/dispatcher.h"
