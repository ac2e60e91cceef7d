// What the supervisor asks a worker, and what the worker answers.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "generators/draw/group.h"
#include "generators/trigger/trigger.h"
#include "harness/protocol/board.h"
#include "reports/formats/note.h"
#include "support/json.h"

namespace layoutfuzz {

// Has libFuzzer choose an operator's cases.
struct Guide {
  std::string corpus;
  std::string journal;  // The path of a FuzzerJournal.
  std::string import;   // If set, a corpus to run in place of mutations.
};

// All that a worker needs to test one operator.
struct OperatorSetup {
  std::string name;
  Json definition;
  std::string target;  // If set, this one is called in place of the candidate.
  std::optional<Guide> guide;
};

// A failure of this family on a case that meets the trigger is nothing new.
struct KnownFault {
  Family family;
  Trigger trigger;
};

// The reply is read by a Survey.
struct DescribeRequest {
  std::vector<std::string> base_names;  // Of the operators whose schemas are wanted.
};

// The reply is a row of bench.json.
struct BenchRequest {
  Json plan;
  std::string layout;
};

// The reply is a SearchReply.
struct SearchRequest {
  DrawSettings draw;
  std::int64_t first = 0;
  std::int64_t last = 0;  // Exclusive.
  double seconds = 0;     // Stop early after this long.
  bool steer = false;     // Skip most cases that meet a known trigger, and see steering.h.
  std::vector<KnownFault> known;
  double compile_credit = 0;  // See CompileBudget.
};

// The reply to this and the next is the case, or null where there is none.
struct RedrawRequest {
  DrawSettings draw;
  std::int64_t number = 0;
};

// See Probe::complete.
struct CompleteRequest {
  Json input;
};

// The reply is Tester::differentiable_results.
struct DifferentiateRequest {};

// Turns the worker to the next target of a suite. The reply is null.
struct RetargetRequest {
  Json settings;
};

// How to run one case until it fails.
struct TrialOptions {
  bool full = false;  // Asks every opinion; otherwise only a symptom's family is sure.
  FamilySet families = ~FamilySet{0};  // Other failures do not end it.
  std::int64_t tries = 1;
  double seconds = 0;       // No try but the first starts after this long.
  bool is_generic = false;  // See Compiling.
  // In a worker whose CUDA streams share one work queue, which starts in less than half the time.
  bool has_one_queue = false;
};

// The reply is the Verdict of the last try.
struct TrialRequest {
  Json input;
  TrialOptions options;
};

// The reply is a Location.
struct LocateRequest {
  Json input;
  Symptom symptom;
};

// The reply is the public names of the candidate's kernel and of native PyTorch's.
struct NamesRequest {};

using Action =
    std::variant<DescribeRequest, BenchRequest, SearchRequest, RedrawRequest, CompleteRequest,
                 DifferentiateRequest, TrialRequest, RetargetRequest, LocateRequest, NamesRequest>;

struct Request {
  Action action;
  std::string operator_key;            // Empty for an action that is about no operator.
  std::optional<OperatorSetup> setup;  // Sent once; the worker keeps it under that key.
};

// The counts are on the board, where they outlast a crash.
struct SearchReply {
  std::int64_t next = 0;
  std::vector<Note> notes;      // Without their operator.
  std::optional<Json> failing;  // The case that ended the search.
  Verdict verdict;              // Of that case, without the symptoms that known faults explain.
};

// As a campaign's plan records them.
Json to_json(const DrawSettings& settings);
Json to_json(const Request& request);
Request request_from_json(const Json& json);
Json to_json(const SearchReply& reply);
SearchReply search_reply_from_json(const Json& json);
Json to_json(const Location& location);
Location location_from_json(const Json& json);

}  // namespace layoutfuzz
