#include "harness/replay/stored_case.h"

#include <algorithm>
#include <set>

#include "generators/case/case_json.h"
#include "generators/spec/binding.h"
#include "harness/triage/confirmation.h"
#include "reports/formats/relocation.h"
#include "reports/formats/suite.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> reproducer_files(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  bool has_campaign = false;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    const fs::path& file = entry.path();
    has_campaign = has_campaign || has_summary(file.parent_path());
    const bool is_index = has_summary(file.parent_path()) || file.filename() == kTargetsFile;
    if (entry.is_regular_file() && file.extension() == ".json" && !is_index) files.push_back(file);
  }
  if (files.empty() && !has_campaign) throw InputError(path.string() + " holds no reproducer");
  std::ranges::sort(files);
  return files;
}

// A variable such as PYTHONPATH chooses code as an import does.
std::string describe_route(const Route& route) {
  std::string text;
  for (const auto& [name, value] : route.env) text += fmt::format(", with {}={}", name, value);
  return route.imports.empty() ? text : text + ", after importing " + join(route.imports);
}

}  // namespace

std::vector<StoredCase> load_stored_cases(const std::vector<fs::path>& paths,
                                          const TargetOptions& options) {
  std::vector<StoredCase> cases;
  for (const fs::path& path : paths) {
    for (const fs::path& file : reproducer_files(path)) {
      Reproducer& reproducer =
          cases.emplace_back(StoredCase{file, load_reproducer(file)}).reproducer;
      within(file.string(), [&] {
        // Refuse a bad case before any code is loaded for it.
        if (reproducer.definition.is_object())
          within("case", [&] { make_domain(reproducer.definition)->normalise(reproducer.input); });
        if (!reproducer.definition.is_object() && reproducer.input.contains("args"))
          within("case", [&] { case_from_json(reproducer.input); });
        relocate(reproducer, file);
        reproducer.settings = options.settings(reproducer.settings);
      });
    }
  }
  return cases;
}

StoredCase load_stored_case(const fs::path& file, const TargetOptions& options) {
  if (fs::is_directory(file)) throw InputError(file.string() + " is a folder; name one reproducer");
  return load_stored_cases({file}, options).at(0);
}

OpenTarget& Replayer::start(const Settings& settings) {
  if (!target_ || to_json(target_->settings()) != to_json(settings)) {
    notify_(fmt::format("Loading {} on {}{}", settings.target, settings.device,
                        describe_route({settings.imports, settings.env})));
    if (!settings.vendor_route.empty())
      notify_("Loading the native route" + describe_route(settings.vendor_route));
    target_.reset();
    target_ = std::make_unique<OpenTarget>(settings, options_.specs(), notify_, wrapper_);
  }
  return *target_;
}

OpenTarget& Replayer::open(StoredCase& stored) {
  Reproducer& reproducer = stored.reproducer;
  start(reproducer.settings);
  within(stored.file.string(), [&] {
    const Subject subject = target_->survey.subject_of(reproducer);
    if (const std::string reference = subject.other_reference(); !reference.empty())
      notify_("Loading " + reference + " as the reference");
    if (const auto modules = modules_of(subject.definition().value("spec", Json::object()));
        !modules.empty())
      notify_(fmt::format("Importing {} for {}", join(std::set(modules.begin(), modules.end())),
                          subject.name()));
    reproducer.op = subject.name();
    reproducer.definition = subject.stored_definition();
    reproducer.input = within("case", [&] { return subject.domain().normalise(reproducer.input); });
  });
  return *target_;
}

Verdict Replayer::replay(StoredCase& stored) {
  Runner& runner = open(stored).runner;
  const Reproducer& reproducer = stored.reproducer;
  runner.refresh();
  return check_again(runner, {reproducer.op, reproducer.definition}, reproducer.input, reproducer,
                     true);
}

}  // namespace layoutfuzz
