// Joins campaigns, most often the shards of one, into a single campaign.
#pragma once

#include "reports/formats/summary.h"

namespace layoutfuzz {

struct Part {
  std::string name;  // For messages.
  Summary summary;
};

struct Merged {
  Summary summary;                // Finished only when there are no gaps.
  std::vector<std::string> gaps;  // Shards that are missing or unfinished.
  std::vector<std::string> remarks;
};

// Takes one part at a time, since each holds the coverage of every operator.
class Merger {
 public:
  // Throws an InputError for a part of another target or kind of device.
  void add(Part part);
  Merged finish() &&;

 private:
  struct Sighting {
    Reproducer finding;
    std::size_t part;
    std::int64_t origin;  // The number of the case that led to it.
  };
  struct Siblings {  // The shards of one campaign.
    Summary terms;
    int count;
    std::map<int, std::string> shards;
    std::vector<Sighting> sightings;
  };

  Siblings& siblings_of(const Part& part, int count);
  void keep_findings(std::vector<Sighting> sightings);

  Merged merged_;
  std::vector<Siblings> campaigns_;
  std::size_t parts_ = 0;
};

}  // namespace layoutfuzz
