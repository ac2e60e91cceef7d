#include "targets/torch/cpu_fallback.h"

#include "targets/torch/torch_table.h"

namespace layoutfuzz {

std::vector<std::string> cpu_fallbacks_in(const std::function<void()>& work) {
  std::vector<std::string> fallen;
  const std::unique_ptr<LfbFallbackWatch, Release<LfbFallbackWatch>> watch(
      ask_torch<LfbFallbackWatch*>(&LfbTable::watch_fallbacks, &fallen, append_name),
      {torch_table().release_fallback_watch});
  work();
  return fallen;
}

}  // namespace layoutfuzz
