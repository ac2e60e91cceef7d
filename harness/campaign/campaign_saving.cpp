// The parts of Campaign that save it as it goes, and restore it.
#include <malloc.h>

#include <algorithm>

#include "generators/spec/operator_name.h"
#include "harness/campaign/campaign.h"

namespace layoutfuzz {
namespace {

constexpr auto kWatchInterval = std::chrono::milliseconds(100);
constexpr double kSaveSeconds = 1;
// The pause after saving, as a multiple of the time that it took.
constexpr double kSavePause = 50;
constexpr double kUrgentSavePause = 10;
constexpr double kLongestSavePause = 10;  // Seconds: a slow disk costs no processor time.

}  // namespace

Checkpoint Campaign::checkpoint_of(std::size_t op) {
  const std::string& name = subjects_[op].name();
  OperatorRecord& record = summary_.operators[name];
  const auto is_own = [&](const Note& note) { return note.op == name; };
  // What was broken may have been mended since, and its cases have proved nothing.
  if (std::ranges::any_of(summary_.notes, [&](const Note& note) {
        return is_own(note) && note.kind == NoteKind::kBroken;
      })) {
    std::erase_if(summary_.notes, is_own);
    record = {};
  }
  if (!record.checkpoint.is_null()) {
    return within("the checkpoint of " + name,
                  [&] { return checkpoint_from_json(std::exchange(record.checkpoint, {})); });
  }
  // A campaign of version 0.1.0 may have no checkpoints, but its counts say how far it got.
  CaseRange share = options_.shard.share_of(name, options_.budget.cases);
  share.first = std::min(share.last, share.first + record.tally.cases_drawn());
  Checkpoint checkpoint{.open = {share}};
  for (const Reproducer& finding : summary_.findings) {
    if (finding.op == name && record.tally.cases_drawn() > 0) checkpoint.known.add(finding);
  }
  return checkpoint;
}

std::vector<ResumePoint> Campaign::restore() {
  // Their cases were left open, and are tried again now.
  std::erase_if(summary_.notes,
                [](const Note& note) { return note.kind == NoteKind::kCouldNotTest; });
  std::vector<ResumePoint> points;
  for (std::size_t op = 0; op < subjects_.size(); ++op) {
    Checkpoint saved = checkpoint_of(op);
    operators_[op] = {.known = std::move(saved.known), .origins = std::move(saved.origins)};
    const std::string& name = subjects_[op].name();
    const OperatorRecord& record = summary_.operators[name];
    points.push_back({std::move(saved.open), record.tally.cases_drawn(), record.seconds,
                      Yield::of(record.tally), bare_operator(name)});
  }
  return points;
}

void Campaign::watch(Lock& lock) {
  Stopwatch since_save;
  double save_seconds = 0;
  while (!changed_.wait_for(lock, kWatchInterval, [&] { return working_ == 0; })) {
    if (events_.progressed) events_.progressed(status_);
    // However long the first case takes, it is better than testing nothing.
    for (int job = 0; job < options_.budget.jobs; ++job)
      overdue_[job] = status_.cases > 0 && scheduler_.is_overdue(job);
    const double pause = has_unsaved_finding_ ? kUrgentSavePause * save_seconds
                                              : std::max(kSaveSeconds, kSavePause * save_seconds);
    if (since_save.seconds() < std::min(pause, kLongestSavePause)) continue;
    const Stopwatch clock;
    save(lock);
    malloc_trim(0);  // A summary of a thousand operators leaves tens of megabytes behind.
    save_seconds = clock.seconds();
    since_save = {};
  }
}

Summary Campaign::snapshot() const {
  Summary snapshot = summary_;
  for (std::size_t op = 0; op < subjects_.size(); ++op) {
    const OperatorState& state = operators_[op];
    Checkpoint checkpoint{scheduler_.unfinished(op), state.known, state.origins};
    for (const auto& entry : state.pending) checkpoint.open.push_back(entry.second.cases);
    std::erase_if(checkpoint.open,
                  [](const CaseRange& range) { return range.first == range.last; });
    std::ranges::sort(checkpoint.open, {}, &CaseRange::first);
    snapshot.operators[subjects_[op].name()].checkpoint = to_json(checkpoint);
  }
  return snapshot;
}

void Campaign::save(Lock& lock) {
  const Summary summary = snapshot();
  const std::vector<std::filesystem::path> withdrawn = std::exchange(withdrawn_, {});
  has_unsaved_finding_ = false;
  lock.unlock();
  std::exception_ptr error;
  try {
    save_summary(options_.out, summary);
    std::error_code ignored;
    for (const std::filesystem::path& file : withdrawn) std::filesystem::remove(file, ignored);
  } catch (const InputError&) {
    error = std::current_exception();
  }
  lock.lock();
  if (error) stop(error);
}

}  // namespace layoutfuzz
