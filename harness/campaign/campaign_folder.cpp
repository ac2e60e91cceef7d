#include "harness/campaign/campaign_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>

#include "reports/formats/environment.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

bool is_used(const fs::path& folder) {
  std::error_code ignored;
  return has_summary(folder) || fs::exists(folder / "findings", ignored);
}

std::vector<fs::path> files_in(const fs::path& folder, const std::string& extension) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

Json terms_of(const Summary& summary) {
  Json terms = to_json(summary.settings);
  terms["target"] = without_home(summary.settings.target);
  terms.update(summary.plan.is_object() ? summary.plan : Json::object());
  return terms;
}

}  // namespace

fs::path default_folder(int number) {
  return number == 1 ? "layoutfuzz-out" : fmt::format("layoutfuzz-out-{}", number);
}

CampaignFolder::CampaignFolder(const fs::path& wanted, bool resume) : path_(wanted) {
  if (wanted.empty() && !resume) {
    int number = 0;
    do {
      path_ = default_folder(++number);
    } while (is_used(path_) || !try_lock() || is_used(path_));
    return;
  }
  for (int number = 1; wanted.empty() && (number == 1 || is_used(default_folder(number))); ++number)
    path_ = default_folder(number);
  if (!try_lock())
    throw InputError("another layoutfuzz is writing to " + path_.string() +
                     "; choose another --out");
  if (!resume && is_used(path_))
    throw InputError(path_.string() +
                     " already holds a campaign; continue it with run --resume, remove it, or "
                     "choose another --out");
}

bool CampaignFolder::try_lock() {
  std::error_code error;
  fs::create_directories(path_, error);
  lock_ = FileDescriptor(open((path_ / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock_.get() < 0)
    throw InputError(fmt::format("cannot write to {}: {}", path_.string(),
                                 error ? error.message() : std::strerror(errno)));
  // Some cluster file systems have no locks; a saved campaign is refused there all the same.
  return flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::optional<Summary> CampaignFolder::saved_campaign() const {
  return is_used(path_) ? std::optional(load_summary(path_)) : std::nullopt;
}

Summary CampaignFolder::resume(Summary saved, const Summary& fresh) const {
  const std::string refusal = "cannot resume " + path_.string() + ": ";
  if (!saved.plan.contains("shard")) throw InputError(refusal + "it was not made by run");
  if (const auto difference = difference_between(saved, fresh, {}))
    throw InputError(refusal + "it and this command differ in " + *difference);
  saved.settings = fresh.settings;
  saved.named = fresh.named;
  // What a kill leaves behind: a finding that is not listed yet, and half-written files.
  for (const fs::path& file : files_in(path_ / "findings", ".json")) {
    if (std::ranges::count(saved.findings, file.stem().string(), &Reproducer::id) == 0) {
      Reproducer finding = load_reproducer(file);
      if (finding.id() == file.stem()) saved.findings.push_back(std::move(finding));
    }
  }
  for (const fs::path& folder : {path_, path_ / "findings"}) {
    for (const fs::path& file : files_in(folder, ".partial")) {
      if (file.stem().stem().extension() == ".json") fs::remove(file);
    }
  }
  return saved;
}

std::string what_is_tested(const Settings& settings) {
  return without_home(settings.target) + " on " + device_type_of(settings.device);
}

std::optional<std::string> difference_between(const Summary& one, const Summary& other,
                                              const std::vector<std::string>& ignored) {
  const Json ours = terms_of(one);
  const Json theirs = terms_of(other);
  Json both = ours;
  both.update(theirs);
  for (const auto& item : both.items()) {
    const std::string left = dump_json(ours.value(item.key(), Json()));
    const std::string right = dump_json(theirs.value(item.key(), Json()));
    if (left != right && std::ranges::count(ignored, item.key()) == 0)
      return fmt::format("{} ({} and {})", item.key(), left.substr(0, 200), right.substr(0, 200));
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
