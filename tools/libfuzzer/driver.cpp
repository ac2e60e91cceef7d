// libFuzzer's driver never returns, so it runs as a coroutine: its callback hands each input to the
// worker's own search loop, and returns once that has been checked.
#include <ucontext.h>

#include <algorithm>

#include "generators/case/choice_source.h"
#include "harness/worker/fuzzer.h"
#include "tools/libfuzzer/constants.h"

extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const std::uint8_t*, std::size_t));
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
}

namespace layoutfuzz {
namespace {

constexpr std::size_t kStackBytes = 8 << 20;

[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<std::uint8_t, 1 << 14>
    features;

FuzzerInput padded(const std::uint8_t* data, std::size_t size) {
  FuzzerInput input{};
  std::copy_n(data, std::min(size, input.size()), input.begin());
  return input;
}

class Driver;
Driver* driver = nullptr;

class Driver final : public Fuzzer {
 public:
  explicit Driver(FuzzerOptions own_options) : options(std::move(own_options)) {
    getcontext(&inside_);
    inside_.uc_stack = {.ss_sp = new std::byte[kStackBytes], .ss_size = kStackBytes};
    makecontext(&inside_, run, 0);
  }

  const FuzzerInput& input() const override { return input_; }
  void note_feature(std::uint64_t hash) override { features[hash % features.size()] = 1; }
  void advance() override { swapcontext(&outside_, &inside_); }

  const FuzzerOptions options;

 private:
  static int offer(const std::uint8_t* data, std::size_t size) {
    driver->input_ = padded(data, size);
    driver->note_feature(0);  // libFuzzer exits when its first inputs cover nothing.
    swapcontext(&driver->inside_, &driver->outside_);
    credit_constants(driver->input_);
    return 0;
  }

  static void run() {
    std::vector<std::string> words{
        "layoutfuzz", driver->options.corpus, "-seed=" + std::to_string(driver->options.seed),
        "-max_len=" + std::to_string(sizeof(FuzzerInput)), "-len_control=0", "-reduce_inputs=0",
        "-use_value_profile=1", "-entropic_scale_per_exec_time=1",
        // The supervisor watches for crashes, hangs and leaks, and reports them.
        "-timeout=0", "-rss_limit_mb=0", "-detect_leaks=0", "-purge_allocator_interval=-1",
        "-report_slow_units=2000000000", "-exact_artifact_path=/dev/null", "-verbosity=0",
        "-print_funcs=0"};
    for (const char* signal :
         {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
      words.push_back(std::string("-handle_") + signal + "=0");
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    int count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
    char** arguments = pointers.data();
    std::_Exit(LLVMFuzzerRunDriver(&count, &arguments, offer));
  }

  ucontext_t inside_{};
  ucontext_t outside_{};
  FuzzerInput input_{};
};

// libFuzzer pastes a constant at the 64 bits of its comparison. The generator reads a size or a
// pitch from two bytes, and only after a ChoiceSource::percent() that says so.
void paste_constant(FuzzerInput& input, ChoiceSource& choices) {
  constexpr std::uint8_t kYes = 99;
  const Constant& constant = choices.pick(constants());
  // Few inputs of the corpus reach a comparison that lies behind another.
  if (choices.percent(50)) input = constant.witness;
  const int value = constant.value + choices.pick({0, 0, 0, 0, 1});  // Or just past a bound.
  std::uint8_t* at = input.data() + choices.below(2) * kFuzzerHalf;
  at += choices.below(choices.pick({16, 16, 32, 64}));
  at[0] = kYes;
  at[1] = value % 256;
  at[2] = value / 256;
}

void mutate(FuzzerInput& input, ChoiceSource& choices) {
  if (!constants().empty() && choices.percent(40)) return paste_constant(input, choices);
  // A random input is a case of the random engine, so this one is never blind where that one sees.
  const int scope = choices.weighted({84, 10, 6});
  std::uint8_t* half = input.data() + (scope == 2 ? 0 : choices.below(2) * kFuzzerHalf);
  if (scope > 0) {
    std::generate_n(half, scope * kFuzzerHalf, [&] { return choices.below(256); });
    return;
  }
  // Most cases read only the start of a half.
  const auto size = choices.pick<std::size_t>({16, 16, 32, 32, 64, kFuzzerHalf});
  std::vector<std::uint8_t> bytes(half, half + size);
  bytes.resize(size + 8);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
  bytes.insert(bytes.end(), half + size, half + kFuzzerHalf);
  std::copy_n(bytes.begin(), std::min(bytes.size(), kFuzzerHalf), half);
}

}  // namespace

extern "C" {

Fuzzer* layoutfuzz_start_fuzzer(FuzzerOptions options) {
  driver = new Driver(std::move(options));
  driver->advance();
  return driver;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t /*max_size*/,
                                    unsigned seed) {
  FuzzerInput input = padded(data, size);
  if (driver->options.next_import) {
    input = driver->options.next_import().value_or(input);
  } else {
    ChoiceSource choices(seed);
    mutate(input, choices);
  }
  return std::ranges::copy(input, data).out - data;
}

// One input's problem in another's layouts. libFuzzer would ask for it half of the time.
std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* own, std::size_t own_size,
                                      const std::uint8_t* other, std::size_t other_size,
                                      std::uint8_t* out, std::size_t /*max_size*/, unsigned seed) {
  ChoiceSource choices(seed);
  if (driver->options.next_import || choices.percent(85)) return 0;
  FuzzerInput input = padded(own, own_size);
  const std::size_t start = choices.below(2) * kFuzzerHalf;
  std::copy_n(padded(other, other_size).begin() + start, kFuzzerHalf, input.begin() + start);
  return std::ranges::copy(input, out).out - out;
}

}  // extern "C"

}  // namespace layoutfuzz
