#include "targets/torch/torch_table.h"

namespace layoutfuzz {
namespace {

static_assert(LFB_DTYPE_COUNT == kDTypeCount);

LfbTable table_in_use{};

}  // namespace

void use_bridge(const LfbTable& table) { table_in_use = table; }

const LfbTable& torch_table() { return table_in_use; }

void append_name(void* names, const char* name) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
}

}  // namespace layoutfuzz
