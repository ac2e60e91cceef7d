#include "harness/steering/compile_budget.h"

#include "generators/case/choice_source.h"

namespace layoutfuzz {
namespace {

constexpr double kCompilingShare = 0.65;
// Some faults live only in a specialisation, so one compile in this many is of the real kernel.
constexpr std::uint64_t kCompilesPerRealOne = 6;
// With this many seconds unused, the generic kernels that matter have been compiled.
constexpr double kSpareCredit = 0.5;
// An operator may run up so many seconds of debt to try each dtype.
constexpr double kSweepDebt = 2;
// A group whose first cases have no kernel is given up.
constexpr int kMostOpeningMisses = 2;
// A check on streams takes as long as dozens of cases, even to find that it has no kernel.
constexpr std::uint64_t kStreamChecksPerTry = 8;

}  // namespace

double CompileBudget::credit_after(double search_seconds, double compile_seconds) {
  return kCompilingShare * search_seconds - compile_seconds;
}

bool CompileBudget::admits(const DrawSettings& settings, std::int64_t number, Outsize kind) {
  number_ = number;
  kind_ = kind;
  if (const std::int64_t group = number / settings.group_size; group != group_.number)
    group_ = {group};
  if (settings.is_further_variant(number)) return group_.has_compiled || group_.number == 0;
  // An outsize case takes long to draw, and mostly needs a kernel of its own.
  return can_afford_compile() ||
         (kind == Outsize::kNone && (group_.runs > 0 || group_.misses < kMostOpeningMisses));
}

std::optional<Compiling> CompileBudget::choose(const DrawSettings& settings, CallMode mode,
                                               bool is_due) const {
  const bool may_be_generic = settings.allows_generic_kernels();
  is_due = is_due || (group_.number <= kSweptDTypes && number_ % settings.group_size == 0 &&
                      credit_ > -kSweepDebt && !is_out_of_time_ && settings.has_further_variants());
  if (settings.is_further_variant(number_) || (!is_due && !can_afford_compile())) {
    const bool is_on_streams = (modes_of(mode) & kStreamModes) != 0;
    if (is_on_streams && scramble(~number_) % kStreamChecksPerTry != 0) return std::nullopt;
    return Compiling{may_be_generic, false};
  }
  // A constant does not wrap at 32 bits as an argument does.
  const bool is_real = number_ == 0 || kind_ == Outsize::kPastInt32 || credit_ > kSpareCredit ||
                       (!is_due && scramble(~number_) % kCompilesPerRealOne == 0);
  return Compiling{may_be_generic && !is_real, true};
}

void CompileBudget::note_result(bool has_run, bool has_compiled) {
  if (kind_ != Outsize::kNone) return;  // It is a problem of its own.
  ++(has_run ? group_.runs : group_.misses);
  group_.has_compiled = group_.has_compiled || has_compiled;
}

bool CompileBudget::owes_cases(const DrawSettings& settings, std::int64_t next) const {
  return group_.has_compiled && next / settings.group_size == group_.number;
}

void CompileBudget::charge(double seconds, bool has_compiled) {
  credit_ += credit_after(seconds, has_compiled ? seconds : 0);
}

}  // namespace layoutfuzz
