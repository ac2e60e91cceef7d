// A saved campaign in each format of `layoutfuzz report`. `folder` is where it lies, as the replay
// commands should name it.
#pragma once

#include <filesystem>
#include <string>

#include "reports/formats/summary.h"

namespace layoutfuzz {

// Every finding in full, then the counts and all notes.
std::string text_page(const Summary& summary, const std::filesystem::path& folder);
// For a job summary or a comment, within GitHub's size limit.
std::string markdown_page(const Summary& summary, const std::filesystem::path& folder);
// It loads nothing from elsewhere.
std::string html_page(const Summary& summary, const std::filesystem::path& folder);
// A test case for each operator.
std::string junit_page(const Summary& summary, const std::filesystem::path& folder);
std::string sarif_page(const Summary& summary, const std::filesystem::path& folder);
// The operators that have a finding, one on each line.
std::string denylist_page(const Summary& summary, const std::filesystem::path& folder);

}  // namespace layoutfuzz
