// `--engine libfuzzer`: coverage guides a campaign's search.
#pragma once

#include "harness/campaign/search.h"

namespace layoutfuzz {

struct LibFuzzerOptions {
  std::filesystem::path corpus;  // Empty for corpus/ in the campaign's folder.
  bool minimises_corpus = false;
};

class LibFuzzerEngine final : public SearchEngine {
 public:
  LibFuzzerEngine(LibFuzzerOptions options, Notify notify)
      : options_(std::move(options)), notify_(std::move(notify)) {}

  void check(const std::vector<Subject>& subjects) const override;
  void install(Runner& runner, const std::vector<Subject>& subjects,
               CampaignOptions& campaign) const override;

 private:
  LibFuzzerOptions options_;
  Notify notify_;
};

}  // namespace layoutfuzz
