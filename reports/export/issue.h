// A cause as GitHub Markdown, for `gh issue create --body-file`. It states only what was observed.
#pragma once

#include <string>

#include "reports/formats/cause.h"

namespace layoutfuzz {

inline constexpr std::size_t kMaxIssueBytes = 65'536;

// `others` have the same cause as `finding`. The first line is the title. A script that would not
// fit, or cannot be made, gives way to the reproducer or to a request to attach it.
std::string issue_markdown(const Reproducer& finding, const Findings& others = {});

}  // namespace layoutfuzz
