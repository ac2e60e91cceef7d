#include "harness/worker/guided_tester.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include "harness/worker/fuzzer.h"
#include "support/text.h"
#include "targets/library/instrumentation.h"

namespace layoutfuzz {
namespace {

constexpr int kMostBarredInARow = 1000;

// What a kernel is likely to branch on. Without instrumentation, these are the only guide.
void note_layout_features(const Call& call, Fuzzer& fuzzer) {
  enum Feature : std::uint8_t { kClassPair, kClassInDType, kClassInRank, kRowLength, kMagnitude };
  const auto note = [&](Feature feature, std::uint64_t first, std::uint64_t second) {
    fuzzer.note_feature(combine_seeds(combine_seeds(feature, first), second));
  };
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    const Layout& layout = tensor.layout;
    for (ClassSet rest = classify(call, i); rest != 0; rest &= rest - 1) {
      const int one = std::countr_zero(rest);
      for (ClassSet others = rest; others != 0; others &= others - 1)
        note(kClassPair, tensor.argument * kLayoutClassCount + one, std::countr_zero(others));
      note(kClassInDType, one, static_cast<std::uint64_t>(tensor.dtype));
      note(kClassInRank, one, layout.rank());
    }
    if (layout.rank() == 0) continue;
    const auto row = static_cast<std::uint64_t>(layout.sizes.back());
    note(kRowLength, std::bit_width(row), std::min(std::countr_zero(row), 5));
    note(kMagnitude, tensor.argument, std::bit_width(static_cast<std::uint64_t>(layout.numel())));
  }
}

class GuidedTester final : public Tester {
 public:
  GuidedTester(Board& board, std::unique_ptr<Tester> plain, const std::string& op,
               const Guide& guide)
      : board_(board),
        plain_(std::move(plain)),
        op_(op),
        corpus_(guide.corpus),
        import_(guide.import),
        journal_(map_journal(guide.journal)) {}

  bool draw(const DrawSettings& settings, std::int64_t number) override {
    // The supervisor asks again for the case that killed the last worker.
    const std::uint64_t wanted = combine_seeds(stable_hash(op_), number);
    if (journal_->last_case != wanted) {
      if (fuzzer_ == nullptr) start(combine_seeds(settings.seed, wanted));
      journal_->last_input = take_input();
      journal_->last_case = wanted;
    }
    const std::span<const std::uint8_t> bytes(journal_->last_input);
    ChoiceSource problem(bytes.first(kFuzzerHalf));
    ChoiceSource layouts(bytes.last(kFuzzerHalf));
    call_ = plain_->draw_from(settings, problem, layouts);
    return call_ != nullptr;
  }

  Verdict check(Depth depth) override {
    Verdict verdict = plain_->check(depth);
    if (!taken_) return verdict;
    fuzzer_->note_feature(scramble(static_cast<std::uint64_t>(verdict.outcome)));
    // A layout that the kernel declined has not been explored.
    if (verdict.outcome == Outcome::kPassed || verdict.outcome == Outcome::kNumerics)
      note_layout_features(*call_, *fuzzer_);
    hand_back(std::ranges::any_of(verdict.symptoms, [&](const Symptom& symptom) {
      return (board_.expected & family_bit(symptom.family())) == 0;
    }));
    return verdict;
  }

  void load(const Json& input) override { plain_->load(input); }
  Json current() const override { return plain_->current(); }
  Coverage coverage() const override { return plain_->coverage(); }
  bool may_meet(const Trigger& trigger) const override { return plain_->may_meet(trigger); }

 private:
  void start(std::uint64_t seed) {
    void* runtime = load_libfuzzer();
    if (runtime == nullptr) throw CannotTest(fmt::format("cannot load libFuzzer: {}", dlerror()));
    ++board_.candidate_calls;  // This worker is no longer fresh, even if no case proves valid.
    // To libFuzzer, seed 0 means the time of day.
    FuzzerOptions options{corpus_, static_cast<std::uint32_t>(seed % INT32_MAX + 1)};
    if (!import_.empty()) {
      for (const auto& file : corpus_files(import_)) imports_.push_back(read_fuzzer_input(file));
      options.next_import = [this]() -> std::optional<FuzzerInput> {
        holds_import_ = journal_->imported < imports_.size();
        return holds_import_ ? std::optional(imports_[journal_->imported]) : std::nullopt;
      };
    }
    fuzzer_ = reinterpret_cast<decltype(&layoutfuzz_start_fuzzer)>(
        dlsym(runtime, "layoutfuzz_start_fuzzer"))(std::move(options));
  }

  // The input stays barred until hand_back(), so one that kills the worker is not run again.
  const FuzzerInput& take_input() {
    if (taken_) hand_back(false);  // It was invalid, or steered past.
    for (int skipped = 0;; ++skipped) {
      if (std::exchange(holds_import_, false)) ++journal_->imported;
      taken_ = key_of(op_, fuzzer_->input());
      if (!journal_->is_barred(*taken_) || skipped == kMostBarredInARow) break;
      fuzzer_->advance();
    }
    journal_->bar(*taken_);
    return fuzzer_->input();
  }

  void hand_back(bool showed_new_fault) {
    if (!showed_new_fault) journal_->pardon(*taken_);
    taken_.reset();
    board_.enter(Phase::kHarness);
    fuzzer_->advance();
  }

  Board& board_;
  std::unique_ptr<Tester> plain_;
  std::string op_;
  std::string corpus_;
  std::string import_;
  std::shared_ptr<FuzzerJournal> journal_;
  Fuzzer* fuzzer_ = nullptr;
  std::optional<std::uint64_t> taken_;  // The key of the fuzzer's input, once it has been drawn.
  const Call* call_ = nullptr;
  std::vector<FuzzerInput> imports_;
  bool holds_import_ = false;  // The fuzzer's input is the next of them.
};

}  // namespace

std::unique_ptr<Tester> make_guided_tester(Board& board, std::unique_ptr<Tester> plain,
                                           const std::string& op, const Guide& guide) {
  return std::make_unique<GuidedTester>(board, std::move(plain), op, guide);
}

}  // namespace layoutfuzz
