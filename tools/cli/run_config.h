// All that flags and config files can say, typed. A command reads only its own parts.
#pragma once

#include "generators/tile/notation.h"
#include "harness/bench/bench.h"
#include "harness/campaign/shrink_case.h"
#include "harness/gate/gate_run.h"
#include "harness/guided/libfuzzer_engine.h"
#include "reports/export/script.h"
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

using FindingRenderer = std::string (*)(const Reproducer&);
using CampaignRenderer = std::string (*)(const Summary&, const std::filesystem::path&);

struct ExportOptions {
  std::filesystem::path file;
  FindingRenderer render = python_script;
  std::optional<std::string> target;
  std::optional<std::string> device;
};

struct ReportOptions {
  std::filesystem::path folder;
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
  ReportOptions report;
  MergeOptions merge;
  ExplainOptions explain;
  BenchOptions bench;
  bool lists_as_json = false;
};

}  // namespace layoutfuzz
