#include "tools/cli/option_table.h"

#include "generators/case/case_json.h"
#include "generators/spec/target_name.h"
#include "harness/process/compute_sanitizer.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/option_values.h"

namespace layoutfuzz {
namespace option_kind {
namespace {

namespace fs = std::filesystem;
using Options = std::vector<Option>;
using Word = const std::string&;
using Words = const std::vector<std::string>&;

// Of every command that runs kernels.
Options target_options() {
  return {
      {kTargetOption, "T", kTargetForms,
       Code{[](RunConfig& c, Word text) { c.target.overrides.target = text; }}},
      {"--device", "D", "cpu, cuda, cuda:1 or a vendor's (default: the recorded one, else cpu)",
       Text{[](RunConfig& c, Word text) { c.target.overrides.device = lowercase(text); }}},
      // A suite reads it before any RunConfig is made.
      {kConfigOption, "FILE", "A suite in JSON, whose keys are these flags; flags override it",
       Path{[](RunConfig&, const fs::path&) {}}},
      {"--spec", "FILE", "Specs of your own operators",
       Path{[](RunConfig& c, const fs::path& path) { add_spec_file(c.target, path); }},
       Repetition::kAccumulates,
       [](RunConfig& c, const Json& json, const Origin& origin) {
         add_specs(c.target, json, origin);
       }},
      {"--recording", "DIR", "Recorded calls for the operators of ops:NAMESPACE",
       Path{[](RunConfig& c, const fs::path& path) { c.target.recordings.push_back(path); }},
       Repetition::kRepeats},
      {"--reference", "NAME=T", "What computes the right answer for a recorded entry point",
       Text{[](RunConfig& c, Word text) { add_reference(c.target, text); }},
       Repetition::kAccumulates,
       [](RunConfig& c, const Json& json, const Origin& origin) {
         add_references(c.target, json, origin);
       }},
      {"--ops-from", "FILE", "Only the operators in a list, or in a file of `op = backend` lines",
       Path{[](RunConfig& c, const fs::path& path) { add_operator_list(c.target, path); }},
       Repetition::kRepeats},
      {"--route", "BACKEND", "Only those that the --ops-from file routes to this backend",
       Text{[](RunConfig& c, Word text) { c.target.backend = text; }}},
      {"--import", "MODULE", "A Python module to import before torch",
       Code{[](RunConfig& c, Word text) { c.target.overrides.route.imports.push_back(text); }},
       Repetition::kRepeats},
      {"--env", "NAME=VALUE", "Set a variable before the imports; reproducers record it",
       Text{[](RunConfig& c, Word text) { add_variable(c.target.overrides.route, text); }},
       Repetition::kAccumulates,
       [](RunConfig& c, const Json& json, const Origin&) {
         add_variables(c.target.overrides.route, json);
       }},
      {"--native-import", "MODULE",
       "As --import, in a second process that runs the vendor's native kernels",
       Code{[](RunConfig& c, Word text) {
         c.target.overrides.vendor_route.imports.push_back(text);
       }},
       Repetition::kRepeats},
      {"--native-env", "NAME=VALUE", "As --env, in that second process",
       Text{[](RunConfig& c, Word text) { add_variable(c.target.overrides.vendor_route, text); }},
       Repetition::kAccumulates,
       [](RunConfig& c, const Json& json, const Origin&) {
         add_variables(c.target.overrides.vendor_route, json);
       }},
      {"--timeout", "10s", "The longest that one call may take",
       Duration{[](RunConfig& c, double seconds) { c.target.overrides.timeout = seconds; }}},
      {"--threads", "N", "Threads in each worker (default 1)",
       Number{
           1, 1024,
           [](RunConfig& c, std::int64_t n) { c.target.overrides.threads = static_cast<int>(n); }}},
      {"--tolerance", "OP:DTYPE=RTOL,ATOL", "Replace the computed error bound",
       Text{[](RunConfig& c, Word text) {
         c.target.overrides.tolerances.push_back(parse_tolerance(text));
       }},
       Repetition::kAccumulates,
       [](RunConfig& c, const Json& json, const Origin&) {
         c.target.overrides.tolerances.push_back(tolerance_from_json(json));
       }},
      {"--strict", "", "Report a refusal, and any lazy bit that is ignored, as a finding",
       Flag{[](RunConfig& c) { c.target.overrides.strict = true; }}},
      {"--autotune", "pinned|native",
       "Pin one configuration for each case (the default), or let the tuner choose",
       Text{[](RunConfig& c, Word text) {
         c.target.overrides.tunes_itself = is_second_of(text, "pinned", "native");
       }}},
  };
}

// Of run and gate: under these, the same target always gets the same, whole answer.
Options search_options() {
  return {
      {kOpOption, "NAME",
       "aten::argmin, argmin, add.Tensor or a glob (default: all that the target has)",
       List{[](RunConfig& c, Words words) {
         c.search.patterns.insert(c.search.patterns.end(), words.begin(), words.end());
       }},
       Repetition::kRepeats},
      {"--seed", "N", "The seed of all cases (default 0)",
       Number{0, INT64_MAX, [](RunConfig& c, std::int64_t n) { c.search.campaign.draw.seed = n; }}},
      {"--cases", "N", "Cases for each operator, the same in every run",
       Number{1, INT64_MAX / 2,
              [](RunConfig& c, std::int64_t n) { c.search.campaign.budget.cases = n; }}},
      {"--jobs", "N", "Workers at once (default 1)",
       Number{1, 256,
              [](RunConfig& c, std::int64_t n) {
                c.search.campaign.budget.jobs = static_cast<int>(n);
              }}},
      {"--dtypes", "LIST", "Only these, as in fp32,bf16", List{[](RunConfig& c, Words words) {
         c.search.campaign.draw.dtypes = parse_dtype_set(words);
       }}},
      {"--max-elements", "N",
       "The most elements in one tensor (default 262144; 256 when interpreted)",
       Number{1, kMaxCaseElements / 4,
              [](RunConfig& c, std::int64_t n) { c.search.max_elements = n; }}},
      {"--without", "CHECKS", "Leave out these checks, as in cuda_graph,extreme_values",
       List{[](RunConfig& c, Words words) {
         for (const std::string& word : words) Checks().turn_off(word);
         c.search.without = words;
       }}},
      {"--large", "", "Add views that span more than 2^31 elements, of up to 9 GiB each",
       Flag{[](RunConfig& c) { c.search.large = true; }}},
      {"--guard", "", "Place tensors flush against unmapped memory, so that any over-read faults",
       Flag{[](RunConfig& c) { c.search.campaign.draw.guard = true; }}},
      {"--shrink-budget", "N", "The most cases tried in shrinking one finding (default 600)",
       Number{0, INT32_MAX,
              [](RunConfig& c, std::int64_t n) { c.search.campaign.shrink_budget = n; }}},
      {"--shrink-time", "150s",
       "The longest that one operator's failures are triaged (default 150s; 10m on a device)",
       Duration{[](RunConfig& c, double seconds) { c.search.campaign.shrink_seconds = seconds; }}},
      {kDeadlineOption, "10m", "End within this wall-clock time, with everything included",
       Duration{[](RunConfig& c, double seconds) { c.search.deadline = seconds; }}},
      {"--devices", "LIST",
       "Deal these to the jobs, as in cuda:0,cuda:2 (default for cuda: every GPU)",
       List{[](RunConfig& c, Words words) {
         c.search.campaign.devices = words;
         for (std::string& device : c.search.campaign.devices) device = lowercase(device);
       }}},
      {"--memory-limit", "4G",
       "Replace a worker that grows by more (default: half the memory, shared by the jobs)",
       Text{[](RunConfig& c, Word text) { c.search.campaign.memory_limit = parse_bytes(text); }}},
      {"--out", "DIR", "Where to save the campaign (default: a new layoutfuzz-out[-N])",
       Path{[](RunConfig& c, const fs::path& path) { c.search.campaign.out = path; },
            PerTarget::kSubfolder}},
  };
}

Options run_options() {
  return {
      {"--time", "30s", "How long to search; shrinking is extra",
       Duration{[](RunConfig& c, double seconds) { c.search.campaign.budget.seconds = seconds; }}},
      {"--fail-fast", "", "End the search at the first finding",
       Flag{[](RunConfig& c) { c.search.campaign.fail_fast = true; }}},
      {"--shard", "I/N|auto", "Run one of N parts; auto asks Slurm or Kubernetes which",
       Text{[](RunConfig& c, Word text) { c.search.campaign.shard = parse_shard(text); }}},
      {kResumeOption, "", "Continue the campaign in --out, if there is one",
       Flag{[](RunConfig& c) { c.search.resume = true; }}},
      {"--engine", "random|libfuzzer",
       "Draw cases from the seed (the default), or let coverage guide them",
       Text{[](RunConfig& c, Word text) {
         c.uses_libfuzzer = is_second_of(text, "random", "libfuzzer");
       }}},
      {"--corpus", "DIR", "libFuzzer's inputs, read first and added to (default: corpus in --out)",
       Path{[](RunConfig& c, const fs::path& path) { c.libfuzzer.corpus = path; }}},
      {"--minimise-corpus", "", "First remove the inputs that add no coverage",
       Flag{[](RunConfig& c) { c.libfuzzer.minimises_corpus = true; }}},
  };
}

Options record_options() {
  return {
      {.name = "--package",
       .placeholder = "NAME",
       .help = "Python packages or torch.library namespaces; aten for a model's own operators",
       .kind = List{[](RunConfig& c, Words words) {
         c.record.packages.insert(c.record.packages.end(), words.begin(), words.end());
       }},
       .repetition = Repetition::kRepeats,
       .takes_several = true},
      {"--out", "DIR", "A new folder, or a recording to add to",
       Path{[](RunConfig& c, const fs::path& path) { c.record.out = path; }}},
      {"--budget", "1G", "The most bytes of tensors to store; one call keeps at most 32 MiB",
       Text{[](RunConfig& c, Word text) { c.record.budget = parse_bytes(text); }}},
  };
}

Options specs_options() {
  return {
      {kOpOption, "NAME", "Only these entry points", List{[](RunConfig& c, Words words) {
         c.search.patterns.insert(c.search.patterns.end(), words.begin(), words.end());
       }},
       Repetition::kRepeats},
  };
}

Options replay_options() {
  return {
      {"paths", "FILE|DIR", "Reproducers, or folders of them",
       Path{[](RunConfig& c, const fs::path& path) { c.replay.paths.push_back(path); }},
       Repetition::kRepeats},
  };
}

Options sanitizer_options() {
  return {
      {"--sanitize", "", "Also run under compute-sanitizer, and add its report to the file",
       Flag{[](RunConfig& c) { c.replay.sanitize = true; }}},
      {"--sanitizer-tool", "memcheck", "Or racecheck, initcheck or synccheck",
       Text{[](RunConfig& c, Word text) {
         c.replay.sanitizer_tool = parse_sanitizer_tool(text);
         c.replay.sanitize = true;
       }}},
  };
}

Options shrink_options() {
  return {
      {"file", "FILE", "A reproducer",
       Path{[](RunConfig& c, const fs::path& path) { c.shrink.file = path; }}},
      {"--out", "DIR",
       "Where to save it, or a campaign to add it to (default: a new layoutfuzz-out[-N])",
       Path{[](RunConfig& c, const fs::path& path) { c.shrink.out = path; },
            PerTarget::kSubfolder}},
      {"--shrink-budget", "N", "The most cases to try (default 600)",
       Number{0, INT32_MAX, [](RunConfig& c, std::int64_t n) { c.shrink.budget = n; }}},
  };
}

Options export_options() {
  return {
      {"file", "FILE", "A reproducer",
       Path{[](RunConfig& c, const fs::path& path) { c.exported.file = path; }}},
      {"--as", "python|pytest|issue", "What to print (default python)",
       Text{[](RunConfig& c, Word text) { c.exported.form = parse_export_form(text); }}},
      {"--full", "", "A script that does all that layoutfuzz did, in place of the shortest",
       Flag{[](RunConfig& c) { c.exported.is_full = true; }}},
      {kTargetOption, "T", "Call this instead of the recorded target",
       Code{[](RunConfig& c, Word text) { c.exported.target = text; }}},
      {"--device", "D", "Build the inputs here instead of on the recorded device",
       Text{[](RunConfig& c, Word text) { c.exported.device = lowercase(text); }}},
  };
}

Options bisect_options() {
  return {
      {"file", "FILE", "A reproducer",
       Path{[](RunConfig& c, const fs::path& path) { c.bisect.file = path; }}},
      {"--repo", "DIR", "The kernel's git repository (default .); its checkout stays as it is",
       Path{[](RunConfig& c, const fs::path& path) { c.bisect.repository = path; }}},
      {"--good", "REV", "A commit without the fault",
       Text{[](RunConfig& c, Word text) { c.bisect.good = text; }}},
      {"--bad", "REV", "A commit with it (default HEAD)",
       Text{[](RunConfig& c, Word text) { c.bisect.bad = text; }}},
      {"--build", "COMMAND",
       "Run by a shell in the root of each commit, which is skipped if it fails",
       Text{[](RunConfig& c, Word text) { c.bisect.build = text; }}},
  };
}

Options gate_options() {
  return {
      {"--baseline", "FILE", "The accepted findings, and the coverage to keep",
       Path{[](RunConfig& c, const fs::path& path) { c.gate.baseline = path; }, PerTarget::kInfix}},
      {"--update-baseline", "", "Write what this run sees to the baseline",
       Flag{[](RunConfig& c) { c.gate.updates_baseline = true; }}},
      {"--corpus", "FILE|DIR", "Reproducers to replay on the target first",
       Path{[](RunConfig& c, const fs::path& path) { c.gate.corpus.push_back(path); }},
       Repetition::kRepeats},
      {"--changed-since", "REV", "Only operators whose source differs from this commit",
       Text{[](RunConfig& c, Word text) { c.gate.changed_since = text; }}},
      {"--fail-on", "high|medium|low",
       "The least severity of a new finding that fails (default low)",
       Text{[](RunConfig& c, Word text) {
         c.search.campaign.least_severity = parse_severity(text);
       }}},
      {"--fail-fast", "", "End the search at the first finding that is not in the baseline",
       Flag{[](RunConfig& c) { c.search.campaign.fail_fast = true; }}},
  };
}

Options ignored_gate_options() {
  return {
      {"--time", "30s", "Ignored, so that a gate can share a command line with run",
       Text{[](RunConfig& c, Word) { c.gate_was_given_time = true; }}},
  };
}

Options report_options() {
  return {
      {"folder", "DIR", "A saved campaign, the folder of a whole suite, or a folder of reproducers",
       Path{[](RunConfig& c, const fs::path& path) { c.report.folder = path; }}},
      {"--format", "F", "text (the default), markdown, html, junit, sarif or denylist",
       Text{[](RunConfig& c, Word text) { c.report.render = parse_report_format(text); }}},
      {"--since", "DIR", "An earlier campaign: say which causes are new, fixed or still there",
       Path{[](RunConfig& c, const fs::path& path) { c.report.since = path; }}},
  };
}

Options merge_options() {
  return {
      {"parts", "DIR", "Saved campaigns",
       Path{[](RunConfig& c, const fs::path& path) { c.merge.parts.push_back(path); }},
       Repetition::kRepeats},
      {"--out", "DIR", "Where to save the result (default: a new layoutfuzz-out[-N])",
       Path{[](RunConfig& c, const fs::path& path) { c.merge.out = path; }}},
  };
}

Options explain_options() {
  return {
      {"layout", "LAYOUT", "(MN,K) shape:stride in elements, or as CuTe prints it",
       Text{[](RunConfig& c, Word text) { c.explain.printed = tile::parse_layout(text); }}},
      {"--swizzle", "B,M,S", "Of byte addresses; or none, 32B, 64B, 128B",
       Text{[](RunConfig& c, Word text) { c.explain.swizzle = tile::parse_swizzle(text); }}},
      {"--major", "K|MN", "The contiguous mode",
       Text{[](RunConfig& c, Word text) { c.explain.major = tile::parse_major(text); }}},
      {"--dtype", "D", "bf16, fp16, tf32, e4m3, e5m2, int8 or uint8",
       Text{[](RunConfig& c, Word text) { c.explain.dtype = tile::parse_operand_dtype(text); }}},
      {"--base", "N", "The tile's byte address in shared memory (default 0)",
       Number{0, INT32_MAX, [](RunConfig& c, std::int64_t n) { c.explain.base = n; }}},
      {"--arch", "sm90|sm100", "GMMA or UMMA (the default)",
       Text{[](RunConfig& c, Word text) { c.explain.isa = parse_arch(text); }}},
      {"--map", "", "Draw the tile's address map",
       Flag{[](RunConfig& c) { c.explain.map = true; }}},
  };
}

Options bench_options() {
  return {
      {kOpOption, "NAME", "As for run (default: a library's own; else add, argmin and softmax)",
       List{[](RunConfig& c, Words words) {
         c.bench.patterns.insert(c.bench.patterns.end(), words.begin(), words.end());
       }},
       Repetition::kRepeats},
      {"--shape", "MxN", "Of the first tensor (default 4096x4096; 1024x1024 on the CPU)",
       Text{[](RunConfig& c, Word text) { c.bench.shape = parse_shape(text); }}},
      {"--dtype", "D", "Default float32",
       Text{[](RunConfig& c, Word text) { c.bench.dtype = parse_dtype(text); }}},
      {"--set", "ARG=VALUE", "Another argument, as a spec expression: dim=0, other=[1,4096]",
       Text{[](RunConfig& c, Word text) { add_argument(c.bench, text); }}, Repetition::kRepeats},
      {"--against", "T", "The target to time beside it (default aten)",
       Code{[](RunConfig& c, Word text) { c.bench.against = text; }}},
      {"--layouts", "LIST", "Only these, as in packed,permuted",
       List{[](RunConfig& c, Words words) { c.bench.layouts = parse_timed_layouts(words); }}},
      {"--repeats", "N", "Timed calls in each layout (default 30)",
       Number{1, 100'000, [](RunConfig& c, std::int64_t n) { c.bench.repeats = n; }}},
      {"--out", "DIR", "Where to save the table, JSON and chart (default layoutfuzz-bench)",
       Path{[](RunConfig& c, const fs::path& path) { c.bench.out = path; }, PerTarget::kSubfolder}},
  };
}

Options ops_options() {
  return {
      {"--json", "", "As a list of objects", Flag{[](RunConfig& c) { c.lists_as_json = true; }}},
  };
}

Options all_of(std::initializer_list<Options> groups) {
  Options options;
  for (const Options& group : groups) options.insert(options.end(), group.begin(), group.end());
  return options;
}

std::vector<Subcommand> subcommands() {
  return {
      {kRecordCommand,
       "Run the command after --, and save its calls to a library. Exits with 3 if there is none",
       "layoutfuzz record --package conch --out calls -- pytest tests", record_options(),
       record_command},
      {"run", "Search a target for faults, and shrink each one",
       "layoutfuzz run --target py:kernels.py:my_argmin --op aten::argmin --time 30s",
       all_of({target_options(), search_options(), run_options()}), run_command},
      {"replay",
       "Run reproducers again. This runs the code that each names, unless --target replaces it",
       "layoutfuzz replay layoutfuzz-out --target py:kernels.py:fixed_argmin",
       all_of({replay_options(), target_options(), sanitizer_options()}), replay_command},
      {"shrink", "Shrink and explain one case, which may be written by hand",
       "layoutfuzz shrink reported.json --out shrunk", all_of({shrink_options(), target_options()}),
       shrink_command},
      {"export", "Print a finding as a standalone script, a regression test or an issue",
       "layoutfuzz export layoutfuzz-out/findings/FINDING.json --as python > reproduce.py",
       export_options(), export_command},
      {"bisect", "Find the first commit in which a reproducer fails. This runs those commits' code",
       "layoutfuzz bisect layoutfuzz-out/findings/FINDING.json --repo . --good v1.0",
       all_of({bisect_options(), target_options()}), bisect_command},
      {"gate",
       "Run fixed cases (512 for each operator), and fail on what the baseline does not accept",
       "layoutfuzz gate --target py:kernels.py:my_argmin --op argmin --baseline baseline.json",
       all_of({gate_options(), target_options(), search_options(), ignored_gate_options()}),
       gate_command},
      {"report", "Print a saved campaign in another format",
       "layoutfuzz report layoutfuzz-out --format html > report.html", report_options(),
       report_command},
      {"merge", "Join the shards of a campaign, and say if one is missing",
       "layoutfuzz merge shards/* --out nightly", merge_options(), merge_command},
      {"explain", "Say whether a descriptor can hold a shared-memory tile layout, and why not",
       "layoutfuzz explain '(64,16):(72,1)' --swizzle 3,4,3 --major K --dtype bf16",
       explain_options(), explain_layout_command},
      {"bench", "Time a kernel in each layout class that it gets right",
       "layoutfuzz bench --target lib:libkernels.so --op argmin --device cuda --shape 4096x4096",
       all_of({target_options(), bench_options()}), bench_command},
      {"ops", "List the operators that can be fuzzed; with --target, also those that cannot",
       "layoutfuzz ops --target flaggems", all_of({ops_options(), target_options()}), ops_command},
      {"specs", "Print a recording as specs that you can edit and commit",
       "layoutfuzz specs --target recorded:calls > specs.json",
       all_of({target_options(), specs_options()}), specs_command},
      {"env", "Print the environment and what is missing; with --device, which oracles work there",
       "layoutfuzz env --device cuda", target_options(), env_command},
  };
}

}  // namespace
}  // namespace option_kind

const std::vector<Subcommand>& option_table() {
  static const std::vector<Subcommand> table = option_kind::subcommands();
  return table;
}

}  // namespace layoutfuzz
