// Recovers typed verdicts from files that hold only their sentences. This is the one place that
// reads a sentence, and only the readers of files may call it.
#pragma once

#include "oracles/verdict/verdict.h"

namespace layoutfuzz {

// Whether the symptom would be written with exactly this sentence and these values.
bool has_words(const Symptom& symptom, const FreeText& stored);

// The evidence that has these words, or else the words themselves.
Evidence migrate_evidence(Kind kind, const FreeText& stored);

// A verdict with this outcome, whose reason_of() is `reason`.
Verdict migrate_reason(Outcome outcome, const std::string& reason);

LaunchMode migrate_launch_mode(const std::vector<std::string>& remarks);

}  // namespace layoutfuzz
