// All that flags and config files can say, typed. A command reads only its own parts.
#pragma once

#include "generators/tile/notation.h"
#include "harness/bench/bench.h"
#include "harness/bisect/bisect.h"
#include "harness/gate/gate_run.h"
#include "harness/guided/libfuzzer_engine.h"
#include "harness/replay/shrink_case.h"
#include "reports/pages/pages.h"

namespace layoutfuzz {

struct RecordOptions {
  std::vector<std::string> packages;
  std::filesystem::path out;
  std::int64_t budget = 0;  // Bytes; 0 for the default.
  std::vector<std::string> command;
};

struct ReplayOptions {
  std::vector<std::filesystem::path> paths;
  bool sanitize = false;
  std::string sanitizer_tool = "memcheck";
};

enum class ExportForm : std::uint8_t { kPython, kPytest, kIssue };
using CampaignRenderer = std::string (*)(const Report&);

struct ExportOptions {
  std::filesystem::path file;
  ExportForm form = ExportForm::kPython;
  bool is_full = false;
  std::optional<std::string> target;
  std::optional<std::string> device;
};

struct ReportOptions {
  std::filesystem::path folder;
  std::filesystem::path since;
  CampaignRenderer render = text_page;
};

struct MergeOptions {
  std::vector<std::filesystem::path> parts;
  std::filesystem::path out;
};

struct ExplainOptions {
  tile::PrintedLayout printed;
  std::optional<tile::Swizzle> swizzle;
  std::optional<tile::Major> major;
  std::optional<DType> dtype;
  std::optional<std::int64_t> base;
  tile::Isa isa = tile::Isa::kUmma;
  bool map = false;
};

struct RunConfig {
  std::string command;  // As typed, fit to be published.
  TargetOptions target;
  SearchOptions search;  // Of run and gate.
  bool uses_libfuzzer = false;
  LibFuzzerOptions libfuzzer;
  GateOptions gate;
  bool gate_was_given_time = false;
  RecordOptions record;
  ReplayOptions replay;
  ShrinkOptions shrink;
  ExportOptions exported;
  BisectOptions bisect;
  ReportOptions report;
  MergeOptions merge;
  ExplainOptions explain;
  BenchOptions bench;
  bool lists_as_json = false;
};

}  // namespace layoutfuzz
