// Asks a Hopper GPU which addresses wgmma reads through a descriptor, and compares with the
// decoder.
//
// Every slot of shared memory holds one byte of its own address, and the other operand is an
// identity, so the product names the slot that was read: three passes give the whole address.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "generators/tile/draw.h"
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "oracles/tile/descriptor.h"

namespace {

using namespace layoutfuzz;
using namespace layoutfuzz::tile;

constexpr int kM = 64;
constexpr int kN = 128;
constexpr int kMaxK = 32;
constexpr int kThreads = 128;
constexpr int kRegisters = kM * kN / kThreads;
constexpr int kWindowBytes = 208 * 1024;  // The identity follows it.
constexpr int kIdentityBytes = kN * 32;
constexpr int kSharedBytes = kWindowBytes + kIdentityBytes + 1024;

struct Probe {
  std::uint64_t descriptor;  // Its start counts from the window.
  int element_bytes;
  bool is_mn_major;
  bool is_b;  // Which operand the descriptor stands for.
};

#define EIGHT(i)                                                                              \
  "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3]), "+r"(d[i + 4]), "+r"(d[i + 5]), \
      "+r"(d[i + 6]), "+r"(d[i + 7])
// One statement from fence to wait, so that nothing touches the registers while they are in flight.
#define WGMMA(shape_and_types, immediates)                                                   \
  asm volatile(                                                                              \
      "{\n.reg .pred p;\nsetp.ne.b32 p, %66, 0;\nwgmma.fence.sync.aligned;\n"                \
      "wgmma.mma_async.sync.aligned." shape_and_types                                        \
      " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"     \
      "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"     \
      "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"     \
      "%62,%63}, %64, %65, p" immediates                                                     \
      ";\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n}"             \
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56) \
      : "l"(a), "l"(b), "r"(0)                                                               \
      : "memory")

// As uint8, bfloat16 or tf32, all of which hold 0 to 255 exactly.
__device__ void store(unsigned char* slot, int element_bytes, unsigned number) {
  const unsigned bits = __float_as_uint(static_cast<float>(number));
  if (element_bytes == 1) *slot = number;
  if (element_bytes == 2) *reinterpret_cast<unsigned short*>(slot) = bits >> 16;
  if (element_bytes == 4) *reinterpret_cast<unsigned*>(slot) = bits;
}

// One block for each probe. `addresses` is [probe][row][kMaxK], zeroed.
__global__ void __launch_bounds__(kThreads) read_addresses(const Probe* probes, int* addresses) {
  extern __shared__ unsigned char shared[];
  const Probe probe = probes[blockIdx.x];
  const int bytes = probe.element_bytes;
  const int depth = 32 / bytes;
  const int thread = threadIdx.x;
  // No swizzle looks above bit 9, so a window aligned to 1024 acts as if it began at 0.
  const auto first = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const unsigned origin = (first + 1023) / 1024 * 1024;
  unsigned char* window = shared + (origin - first);

  for (int i = thread; i < kN * depth; i += kThreads) {
    const int row = i / depth;
    const int byte = i % depth * bytes;
    store(window + kWindowBytes + row % 8 * 16 + row / 8 * 256 + byte % 16 + byte / 16 * 128, bytes,
          row == i % depth ? 1 : 0);
  }
  const std::uint64_t identity =
      (origin + kWindowBytes) / 16 | std::uint64_t{128 / 16} << 16 | std::uint64_t{256 / 16} << 32;
  const std::uint64_t tested = probe.descriptor + origin / 16;
  const std::uint64_t a = probe.is_b ? identity : tested;
  const std::uint64_t b = probe.is_b ? tested : identity;

  for (int shift = 0; shift < 24; shift += 8) {
    for (int address = thread * bytes; address < kWindowBytes; address += kThreads * bytes)
      store(window + address, bytes, address >> shift & 255);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    unsigned d[kRegisters] = {};
    if (bytes == 1) {
      WGMMA("m64n128k32.s32.u8.u8", "");
    } else if (bytes == 4) {
      WGMMA("m64n128k8.f32.tf32.tf32", ", 1, 1");
    } else if (!probe.is_mn_major) {
      WGMMA("m64n128k16.f32.bf16.bf16", ", 1, 1, 0, 0");
    } else if (probe.is_b) {
      WGMMA("m64n128k16.f32.bf16.bf16", ", 1, 1, 0, 1");
    } else {
      WGMMA("m64n128k16.f32.bf16.bf16", ", 1, 1, 1, 0");
    }
#pragma unroll
    for (int r = 0; r < kRegisters; ++r) {
      const int m = thread / 32 * 16 + thread % 32 / 4 + r / 2 % 2 * 8;
      const int n = r / 4 * 8 + thread % 4 * 2 + r % 2;
      const int row = probe.is_b ? n : m;
      const int k = probe.is_b ? m : n;
      const int digit = bytes == 1 ? d[r] : static_cast<int>(__uint_as_float(d[r]));
      if (k < depth) addresses[(blockIdx.x * kN + row) * kMaxK + k] |= digit << shift;
    }
    __syncthreads();
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(2);
}

struct Trial {
  Tile tile;
  Probe probe;
  std::string group;
};

std::vector<int> run_on_gpu(const std::vector<Trial>& trials) {
  std::vector<Probe> probes;
  for (const Trial& trial : trials) probes.push_back(trial.probe);
  std::vector<int> addresses(trials.size() * kN * kMaxK);
  const std::size_t probe_bytes = probes.size() * sizeof(Probe);
  const std::size_t address_bytes = addresses.size() * sizeof(int);
  Probe* device_probes = nullptr;
  int* device_addresses = nullptr;
  check(cudaMalloc(&device_probes, probe_bytes));
  check(cudaMalloc(&device_addresses, address_bytes));
  check(cudaMemcpy(device_probes, probes.data(), probe_bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(device_addresses, 0, address_bytes));
  check(cudaFuncSetAttribute(read_addresses, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kSharedBytes));
  read_addresses<<<probes.size(), kThreads, kSharedBytes>>>(device_probes, device_addresses);
  check(cudaGetLastError());
  check(cudaMemcpy(addresses.data(), device_addresses, address_bytes, cudaMemcpyDeviceToHost));
  return addresses;
}

// Empty when the start and the strides keep to the swizzle's pattern.
std::string oddity_of(const Tile& tile, const Descriptor& fields) {
  if (tile.swizzle.bits == 0) return "";
  const bool uses_leading = tile.major == Major::kMN;
  for (const std::int64_t step : {fields.stride_offset, uses_leading ? fields.leading_offset : 0}) {
    if (step != kChunkBytes && step % tile.swizzle.atom_bytes() != 0)
      return step % 128 == 0 ? " stride%128=0" : " stride%16=0";
  }
  if (breaches_of(tile, Isa::kGmma).empty()) return "";
  return tile.base % 128 == 0 ? " base%128=0" : " base%16=0";
}

// Distinct tiles from the fuzzer's own generator that fill an operand and fit the window.
std::vector<Trial> draw_trials(std::size_t count, bool off_pattern) {
  std::vector<Trial> trials;
  for (std::uint64_t seed = 0; trials.size() < count; ++seed) {
    ChoiceSource choices(seed);
    const Tile tile =
        off_pattern ? draw_tile(choices, Isa::kGmma) : draw_canonical(choices, Isa::kGmma);
    const std::optional<std::uint64_t> bits = encode(tile, Isa::kGmma);
    const bool is_b = seed % 2 == 1;
    if (!bits || tile.k_bytes() != kInstructionBytes ||
        tile.modes[kModeMN].size() < (is_b ? kN : kM) ||
        std::ranges::max(tile.addresses()) >= kWindowBytes - 1024)
      continue;
    const std::string oddity = oddity_of(tile, decode(*bits, Isa::kGmma));
    if (oddity.empty() == off_pattern || std::ranges::count(trials, tile, &Trial::tile) != 0)
      continue;
    const int bytes = static_cast<int>(element_bytes(tile.dtype));
    const std::string form = format_major(tile.major) + " Sw<" + format_swizzle(tile.swizzle) + ">";
    const std::string operand = (is_b ? " B " : " A ") + std::to_string(8 * bytes) + "-bit";
    trials.push_back({tile,
                      {*bits, bytes, tile.major == Major::kMN, is_b},
                      form + (off_pattern ? oddity : operand)});
  }
  return trials;
}

int count_differences(const Trial& trial, const int* read, const std::vector<std::int64_t>& wanted,
                      bool show) {
  const int depth = 32 / trial.probe.element_bytes;
  int differences = 0;
  for (int i = 0; i < (trial.probe.is_b ? kN : kM) * depth; ++i) {
    const int actual = read[i / depth * kMaxK + i % depth];
    if (actual == wanted[i] || ++differences > 4 || !show) continue;
    std::printf("%s; %s: (%d,%d) read from %d, not %ld\n", format_tile(trial.tile).c_str(),
                format_descriptor(trial.probe.descriptor, Isa::kGmma).c_str(), i / depth, i % depth,
                actual, static_cast<long>(wanted[i]));
  }
  return differences;
}

int confirm(const std::vector<Trial>& trials) {
  const std::vector<int> read = run_on_gpu(trials);
  std::map<std::string, std::pair<int, int>> groups;  // Agreeing, and all.
  std::size_t agreeing = 0;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    auto& [right, all] = groups[trial.group];
    const auto decoded = addresses_read(decode(trial.probe.descriptor, Isa::kGmma), trial.tile);
    const bool agrees = count_differences(trial, &read[i * kN * kMaxK], decoded, right == all) == 0;
    agreeing += agrees;
    right += agrees;
    ++all;
  }
  for (const auto& [group, counts] : groups)
    std::printf("%s: %d/%d\n", group.c_str(), counts.first, counts.second);
  std::printf("%zu of %zu layouts agree\n", agreeing, trials.size());
  return agreeing == trials.size() ? 0 : 1;
}

// What CUTLASS makes of a tile with holes. It shows that the probe can tell right from wrong.
int show_misencoding() {
  const Trial trial{{parse_layout("(64,16):(64,2)").modes, {3}, Major::kK, DType::kBFloat16, 1024},
                    {0x4000004000010040, 2, false, false}};
  const std::vector<int> read = run_on_gpu({trial});
  std::printf("%d addresses differ\n",
              count_differences(trial, read.data(), trial.tile.addresses(), false));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc == 2 ? argv[1] : "";
  if (mode == "canonical") return confirm(draw_trials(2000, false));
  if (mode == "off-pattern") return confirm(draw_trials(300, true));
  if (mode == "misencoded") return show_misencoding();
  std::puts("usage: wgmma_probe canonical|off-pattern|misencoded");
  return 2;
}
