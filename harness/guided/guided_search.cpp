#include "harness/guided/guided_search.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "harness/protocol/fuzzer_journal.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

// The random engine's first cases hold the likeliest triggers, and need no worker of their own.
constexpr std::int64_t kFewestOpeningCases = 2 * kGroupSize;
// Its next ones have the extreme values, dead elements and outsize cases. A fuzzer's bytes draw
// none of those, or a stored corpus would lose its meaning.
constexpr std::int64_t kMostOpeningCases = 256 * kGroupSize;
constexpr int kOpeningShare = 8;  // One part in so many of the budget.

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  // libFuzzer would drop its inputs without a word.
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write the corpus to {}: {}", folder.string(),
                                 error ? error.message() : std::strerror(errno)));
  }
}

}  // namespace

GuidedSearch::Journal::Journal()
    : file(make_memory_file(sizeof(FuzzerJournal))),
      path(fmt::format("/proc/{}/fd/{}", getpid(), file.get())) {}

GuidedSearch::GuidedSearch(fs::path corpus, const std::vector<Subject>& subjects,
                           const Budget& budget)
    : corpus_(std::move(corpus)),
      opening_cases_(std::clamp(budget.cases.value_or(INT64_MAX) / kOpeningShare,
                                kFewestOpeningCases, kMostOpeningCases)),
      opening_seconds_(budget.seconds.value_or(INFINITY) * budget.jobs / kOpeningShare /
                       static_cast<double>(subjects.size())) {
  for (const Subject& subject : subjects) make_folder(folder_of(subject));
}

fs::path GuidedSearch::folder_of(const Subject& subject) const {
  return fs::absolute(corpus_) / join(split(subject.name(), ":/"), "-");
}

SearchResult GuidedSearch::open_at_random(Runner& runner, const Subject& subject,
                                          SearchRequest request) {
  request.last = std::min(request.last, opening_cases_);
  SearchResult result = runner.search(subject, request);
  const std::scoped_lock lock(mutex_);
  seconds_opened_[subject.name()] += result.seconds;
  return result;
}

SearchResult GuidedSearch::search(Runner& runner, const Subject& subject,
                                  const SearchRequest& request) {
  std::unique_lock lock(mutex_);
  Job& job = jobs_[&runner];
  const bool has_time = seconds_opened_[subject.name()] < opening_seconds_;
  lock.unlock();
  if (request.first < (has_time ? opening_cases_ : kFewestOpeningCases))
    return open_at_random(runner, subject, request);
  const Stopwatch clock;
  if (job.op != subject.name() || job.calls != runner.candidate_calls()) runner.refresh();
  job.op = subject.name();
  SearchResult result =
      runner.search(subject.guided_by({folder_of(subject), job.journal.path}), request);
  job.calls = runner.candidate_calls();
  result.seconds = clock.seconds() - result.waited;
  if (result.failure) result.failure->number = -1;  // The cases before it cannot be drawn again.
  return result;
}

// libFuzzer's own merge starts its program again, which a worker is not. So the old inputs take the
// place of mutations, and those that it saves to an empty corpus are the ones to keep.
Pruning GuidedSearch::minimise(Runner& runner, const Subject& subject,
                               const DrawSettings& draw) const {
  const fs::path folder = folder_of(subject);
  const fs::path scratch = folder.string() + ".minimising";
  const std::vector<fs::path> files = corpus_files(folder);
  if (files.empty()) return {};
  fs::remove_all(scratch);
  make_folder(scratch);
  const Journal shared;
  const std::shared_ptr<FuzzerJournal> journal = map_journal(shared.path);
  const Subject importing = subject.guided_by({scratch, shared.path, folder});
  runner.refresh();
  // A worker replays what has been kept before it imports more, which bounds a fruitless stretch.
  for (std::int64_t next = 0, last_progress = 0; journal->imported < files.size();) {
    const std::size_t imported = journal->imported;
    next = runner.search(importing, {draw, next, next + 64, 1}).next;
    if (journal->imported > imported) last_progress = next;
    if (next - last_progress > 2 * std::ssize(files) + 64)
      throw CannotTest("the corpus in " + folder.string() + " changed while it was minimised");
  }
  runner.refresh();

  std::set<FuzzerInput> kept;
  for (const fs::path& file : corpus_files(scratch)) kept.insert(read_fuzzer_input(file));
  Pruning pruning{files.size(), files.size()};
  for (const fs::path& file : files) {
    const FuzzerInput input = read_fuzzer_input(file);
    if (kept.erase(input) == 0 && !journal->is_barred(key_of(subject.name(), input)))
      pruning.after -= fs::remove(file) ? 1 : 0;
  }
  fs::remove_all(scratch);
  return pruning;
}

}  // namespace layoutfuzz
