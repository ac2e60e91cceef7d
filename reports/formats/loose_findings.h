// Reproducers that lie in a folder without a summary, as those of a corpus do.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// The files that are named as findings are, down to `depth` folders below this one.
std::vector<Reproducer> load_loose_findings(const std::filesystem::path& folder, int depth);

// The other findings of the same target in the campaign or folder that holds `file`. None where
// those cannot be read.
std::vector<Reproducer> findings_beside(const Reproducer& finding,
                                        const std::filesystem::path& file);

}  // namespace layoutfuzz
