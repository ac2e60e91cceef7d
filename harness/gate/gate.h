// Holds a target against its baseline.
#pragma once

#include "harness/triage/triage.h"
#include "reports/formats/baseline.h"
#include "reports/formats/summary.h"

namespace layoutfuzz {

// A baseline entry that no longer fails as recorded.
struct GoneEntry {
  BaselineEntry entry;
  std::optional<Verdict> now;  // Of its case. Nothing when the target no longer has the operator.
};

struct GateReport {
  std::vector<Reproducer> fresh;  // Findings that the baseline does not accept.
  std::vector<Reproducer> minor;  // Those of them that are too mild to fail the gate, set apart.
  std::vector<BaselineEntry> known;
  std::vector<GoneEntry> gone;
  std::map<std::string, PassedCells> lost;
  Baseline updated;  // Accepts all that was seen; other operators' entries are as they were.

  bool passes() const { return fresh.empty() && lost.empty(); }
};

class Gate {
 public:
  Gate(Baseline baseline, CaseRunner& runner, const std::vector<Subject>& subjects,
       std::int64_t shrink_budget, double shrink_seconds);

  // Runs each entry's reproducer on today's target, whatever target it names.
  void replay_baseline();
  // False for a case of an operator that is not under test.
  bool replay(const Reproducer& stored);
  // Whether an entry is the same fault.
  bool accepts(const Reproducer& finding) const;
  // What the replays found, shrunk and explained afresh.
  const std::vector<Reproducer>& findings() const { return findings_; }

  // `search` includes findings(). `withdrawn` are operators that were asked for and that the
  // target no longer has.
  GateReport judge(const Summary& search, const std::vector<std::string>& withdrawn) const;

 private:
  struct EntryState {
    std::optional<Verdict> now;         // Nothing while it fails as recorded.
    std::optional<Reproducer> renamed;  // What this layoutfuzz makes of another version's entry.
    bool is_tested = true;              // False when its case could not run at all.
  };

  bool entry_accepts(std::size_t at, const Reproducer& finding) const;
  void judge_coverage(const Summary& search, GateReport& report) const;
  EntryState replay_entry(const Subject& subject, const Reproducer& known);
  EntryState restate_entry(const Subject& subject, const Reproducer& known, Failure failure);
  std::vector<Reproducer> follow(const Subject& subject, Failure failure, KnownFaults& known);

  Baseline baseline_;
  CaseRunner& runner_;
  std::map<std::string, Subject> subjects_;
  std::int64_t shrink_budget_;
  double shrink_seconds_;
  std::map<std::size_t, EntryState> replayed_;  // By the entry's position.
  std::map<std::string, KnownFaults> known_faults_;
  std::vector<Reproducer> findings_;
};

}  // namespace layoutfuzz
