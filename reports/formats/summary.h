// A campaign as it is saved: DIR/summary.json, and a reproducer for each finding in DIR/findings/.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "oracles/verdict/tally.h"
#include "reports/formats/note.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

inline constexpr int kSummaryVersion = 1;

struct OperatorRecord {
  Tally tally;
  double seconds = 0;
  Json checkpoint;  // Only the supervisor looks inside. Null when there is nothing to resume.
  std::vector<std::string> argument_names;  // For Tally::arguments.
};

// By each name that the user gave, the operators that it stands for. One of them must be tested.
using NamedOperators = std::map<std::string, std::vector<std::string>>;

struct Summary {
  Settings settings;
  Json environment;
  double search_seconds = 0;
  bool finished = false;  // False while it runs, and when it was cut short.
  std::map<std::string, OperatorRecord> operators;
  std::vector<Reproducer> findings;
  std::vector<Note> notes;
  Json plan;  // What decides the cases: seed, sizes, shard. Null unless a search made it.
  NamedOperators named;

  Tally total() const;
  bool has_note(NoteKind kind) const;
  // Adds to the count of an equal note. Each operator keeps a bounded number of reasons.
  void add_note(const Note& note);
};

// Relative to the campaign's folder.
std::filesystem::path file_of(const Reproducer& finding);

void save_finding(const std::filesystem::path& folder, const Reproducer& finding);
// The summary alone: findings are saved as they are confirmed.
void save_summary(const std::filesystem::path& folder, const Summary& summary);
bool has_summary(const std::filesystem::path& folder);
// The folders directly inside this one that have a summary, in order.
std::vector<std::filesystem::path> campaigns_inside(const std::filesystem::path& folder);
Summary load_summary(const std::filesystem::path& folder);

}  // namespace layoutfuzz
