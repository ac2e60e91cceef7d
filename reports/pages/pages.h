// A saved campaign in each format of `layoutfuzz report`. Each leads with its causes.
#pragma once

#include <string>

#include "reports/render/report.h"

namespace layoutfuzz {

// The causes, every finding in full, then the counts and all notes.
std::string text_page(const Report& report);
// For a job summary or a comment, within GitHub's size limit.
std::string markdown_page(const Report& report);
// It loads nothing from elsewhere.
std::string html_page(const Report& report);
// A test case for each operator.
std::string junit_page(const Report& report);
std::string sarif_page(const Report& report);
// The operators that have a finding, one on each line.
std::string denylist_page(const Report& report);

}  // namespace layoutfuzz
