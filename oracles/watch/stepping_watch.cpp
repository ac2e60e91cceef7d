#include "oracles/watch/stepping_watch.h"

#ifdef __x86_64__

#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <map>
#include <span>
#include <utility>

#include "oracles/watch/line_info.h"

namespace layoutfuzz {
namespace {

constexpr Address kPageBytes = 4096;
constexpr Address kWatchedMargin = 256;  // Every storage has at least this much room around it.
constexpr Address kVectorBytes = 64;
constexpr greg_t kTrapFlag = 0x100;
constexpr greg_t kWriteFault = 2;
constexpr std::size_t kMostSteps = 50'000;  // Each takes two signals.

struct Pages {
  Address begin = 0;
  Address end = 0;

  void protect(int access) const {
    mprotect(reinterpret_cast<void*>(begin), end - begin, access);  // NOLINT(*-int-to-ptr)
  }
};

// The bytes past a storage's end that a vector store may reach, as they were before it.
class Overhang {
 public:
  Overhang(Address store, Address end)
      : begin_(end),
        // The next page is still protected, and would fault by itself.
        size_(std::min(store + kVectorBytes, (store & -kPageBytes) + kPageBytes) - end) {
    std::ranges::copy(now(), before_.begin());
  }

  static bool exists(Address store, Address end) {
    return store < end && end < store + kVectorBytes && (store ^ end) < kPageBytes;
  }

  std::optional<Address> first_change() const {
    const std::int64_t same = std::ranges::mismatch(now(), before_).in2 - before_.begin();
    return same == size_ ? std::nullopt : std::optional(begin_ + same);
  }

 private:
  std::span<const std::byte> now() const {
    return std::span(reinterpret_cast<const std::byte*>(begin_), size_);  // NOLINT(*-int-to-ptr)
  }

  Address begin_;
  std::int64_t size_;
  std::array<std::byte, kVectorBytes> before_{};
};

// Returns the handler that it replaces.
struct sigaction handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  struct sigaction before {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = handler;
  sigaction(signal, &action, &before);
  return before;
}

// The signal handlers reach it through a global, and allocate nothing.
class SteppingWatch final : public Watch, private Allocator {
 public:
  SteppingWatch(Executor& executor, std::vector<LoadedLibrary> libraries)
      : executor_(executor), libraries_(std::move(libraries)) {
    std::array<void*, 1> frame{};
    backtrace(frame.data(), 1);  // Its first call loads the unwinder.
  }

  Ending observe(const std::function<Ending()>& call, const Tensors& returned, bool /*may_fault*/,
                 Trace& trace) override {
    count_ = 0;
    watched_.clear();
    ends_.clear();
    overhang_.reset();
    allocated_.clear();
    for (const TracedTensor& tensor : trace.arguments) include(tensor);
    executor_.framework().use_allocator(this);
    const Ending ending = stepping_through(call);
    TracedLaunch& launch = trace.launches.emplace_back(TracedLaunch{.tensors = trace.arguments});
    describe_results(returned);
    std::ranges::copy(allocated_, std::back_inserter(launch.tensors));
    for (const Step& step : std::span(steps_).first(std::min<std::size_t>(count_, kMostSteps))) {
      if (step.stack[0] == 0) continue;
      const auto [place, is_new] = places_.try_emplace(step.stack, stacks_.size());
      if (is_new) stacks_.push_back(step.stack);
      launch.accesses.push_back({place->second, step.is_store, 1, {0}, {step.address}});
    }
    return ending;
  }

  std::optional<Site> site_of(AccessPoint place) const override {
    const auto [entry, is_new] = sites_.try_emplace(place);
    for (const Address frame : stacks_.at(place)) {
      if (is_new && frame != 0 && !entry->second)
        entry->second = source_line_of(*library_of(frame), frame);
    }
    return entry->second;
  }

  bool has_spoiled_process() const override { return true; }

 private:
  // The kernel's frames, innermost first, and then zeros. The first may lie in std::max or its
  // like.
  using Stack = std::array<Address, 8>;
  struct Step {
    Stack stack;
    Address address;
    bool is_store;
  };

  Ending stepping_through(const std::function<Ending()>& call) {
    current = this;
    const struct sigaction fault = handle(SIGSEGV, on_fault);
    const struct sigaction trap = handle(SIGTRAP, on_trap);
    protect_all(PROT_NONE);
    Ending ending{Ending::How::kDeviceFault};
    // The kernel's frames are abandoned, but so is this process once it has answered.
    if (sigsetjmp(escape_, 1) == 0) ending = call();
    protect_all(PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &fault, nullptr);
    sigaction(SIGTRAP, &trap, nullptr);
    return ending;
  }

  void include(const TracedTensor& tensor) {
    if (tensor.storage_bytes == 0) return;
    const Address end = tensor.storage + tensor.storage_bytes + kWatchedMargin + kPageBytes - 1;
    watched_.push_back({tensor.storage & -kPageBytes, end & -kPageBytes});
    ends_.push_back(tensor.storage + tensor.storage_bytes);
  }

  void protect_all(int access) const {
    for (const Pages& pages : watched_) pages.protect(access);
  }

  StorageHandle allocate(Device device, std::int64_t bytes) override {
    protect_all(PROT_READ | PROT_WRITE);
    StorageHandle storage = executor_.allocator().allocate(device, bytes);
    if (storage) {
      const auto first = reinterpret_cast<Address>(executor_.framework().memory_of(storage).data());
      allocated_.push_back({"a buffer of its own", first, bytes, 1, Layout::packed({bytes})});
      // A larger one lies on the heap, beside memory that is not ours to protect.
      if (bytes < (1 << 20) &&
          executor_.allocator().on_host(executor_.framework().memory_of(storage).data()) != nullptr)
        include(allocated_.back());
    }
    if (count_ < kMostSteps) protect_all(PROT_NONE);
    return storage;
  }
  std::uint8_t fill() const override { return executor_.allocator().fill(); }

  // A block that is returned has a name and a layout.
  void describe_results(const Tensors& returned) {
    Framework& framework = executor_.framework();
    for (std::size_t i = 0; i < returned.size(); ++i) {
      if (!returned[i] || !framework.why_unreadable(returned[i]).empty()) continue;
      const TensorInfo info = framework.inspect(returned[i]);
      const auto block =
          std::ranges::find(allocated_, reinterpret_cast<Address>(framework.data_of(returned[i])),
                            &TracedTensor::storage);
      if (block == allocated_.end()) continue;
      block->name = returned.size() == 1 ? "output" : "output" + std::to_string(i);
      block->element_bytes = element_bytes(info.dtype);
      block->layout = {{info.layout.sizes.begin(), info.layout.sizes.end()},
                       {info.layout.strides.begin(), info.layout.strides.end()}};
    }
  }

  const LoadedLibrary* library_of(Address instruction) const {
    const auto found = std::ranges::find_if(
        libraries_, [&](const LoadedLibrary& each) { return each.holds(instruction); });
    return found == libraries_.end() ? nullptr : &*found;
  }

  // What memcpy and its like do, they do for their caller.
  Stack stack_at(Address instruction) const {
    Stack stack{};
    if (library_of(instruction) == nullptr) return stack;
    std::array<void*, 24> frames{};
    std::size_t depth = 0;
    bool is_past_handler = false;
    for (void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
      const auto address = reinterpret_cast<Address>(frame);
      is_past_handler = is_past_handler || address == instruction;
      if (!is_past_handler) continue;
      const LoadedLibrary* library = library_of(address);
      if (library == nullptr || depth == stack.size()) break;
      // A caller's address is the one that it returns to.
      if (!library->is_runtime) stack[depth++] = address == instruction ? address : address - 1;
    }
    return stack;
  }

  static void on_fault(int /*signal*/, siginfo_t* info, void* context) {
    SteppingWatch& watch = *current;
    greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    const auto address = reinterpret_cast<Address>(info->si_addr);
    const bool is_watched = std::ranges::any_of(watch.watched_, [&](const Pages& pages) {
      return address >= pages.begin && address < pages.end;
    });
    if (const std::size_t at = watch.count_++; at < kMostSteps) {
      watch.steps_[at] = {watch.stack_at(registers[REG_RIP]), address,
                          (registers[REG_ERR] & kWriteFault) != 0};
    }
    if (!is_watched) siglongjmp(watch.escape_, 1);
    if (watch.count_ >= kMostSteps) return watch.protect_all(PROT_READ | PROT_WRITE);
    Pages{address & -kPageBytes, (address & -kPageBytes) + kPageBytes}.protect(PROT_READ |
                                                                               PROT_WRITE);
    if ((registers[REG_ERR] & kWriteFault) != 0) watch.remember_overhang(address);
    registers[REG_EFL] |= kTrapFlag;
  }

  static void on_trap(int /*signal*/, siginfo_t* /*info*/, void* context) {
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
    if (current->count_ >= kMostSteps) return;
    current->blame_overhang();
    current->protect_all(PROT_NONE);
  }

  void remember_overhang(Address store) {
    for (const Address end : ends_) {
      if (Overhang::exists(store, end)) overhang_.emplace(store, end);
    }
  }

  // A store that has run past its storage counts as one to the first byte that it changed there.
  void blame_overhang() {
    const std::optional<Overhang> overhang = std::exchange(overhang_, std::nullopt);
    if (const auto changed = overhang ? overhang->first_change() : std::nullopt)
      steps_[count_ - 1].address = *changed;
  }

  static inline SteppingWatch* current = nullptr;
  Executor& executor_;
  std::vector<LoadedLibrary> libraries_;
  std::vector<Pages> watched_;
  std::vector<Address> ends_;         // Of the watched storages.
  std::optional<Overhang> overhang_;  // Of the store that is being stepped through.
  std::vector<TracedTensor> allocated_;
  std::vector<Step> steps_{kMostSteps};
  std::atomic<std::size_t> count_ = 0;
  sigjmp_buf escape_{};
  std::map<Stack, AccessPoint> places_;
  std::vector<Stack> stacks_;  // By place.
  mutable std::map<AccessPoint, std::optional<Site>> sites_;
};

}  // namespace

std::unique_ptr<Watch> make_stepping_watch(Executor& executor) {
  std::vector<LoadedLibrary> libraries = traceable_libraries();
  if (std::ranges::all_of(libraries, &LoadedLibrary::is_runtime)) return nullptr;
  return std::make_unique<SteppingWatch>(executor, std::move(libraries));
}

}  // namespace layoutfuzz

#else

std::unique_ptr<layoutfuzz::Watch> layoutfuzz::make_stepping_watch(Executor&) { return nullptr; }

#endif
