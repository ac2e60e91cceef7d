// Text from kernels and files stays text. Each function takes any bytes and returns valid UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace layoutfuzz {

// Replaces broken UTF-8, and the characters that command a terminal or reorder a line, by '?'.
// Newlines and tabs stay.
std::string printable(std::string_view text);
// As printable, with spaces for newlines and tabs, and cut to about `limit` bytes.
std::string one_line(std::string_view text, std::size_t limit = 1000);
// The start of the text, with "..." if that is not all.
std::string shortened(std::string_view text, std::size_t limit);

// Quoted only where the shell needs it.
std::string shell_word(const std::string& word);
// For content and for quoted attributes, of XML and HTML alike.
std::string xml_text(std::string_view text);
// A code span on one line. Nothing in it is markup, a link or a mention.
std::string markdown_code(std::string_view text);
// The same, for a cell of a table.
std::string markdown_cell(std::string_view text);
// A fenced block that the text cannot close.
std::string markdown_block(std::string_view text, std::string_view language = "text");
// Markdown that is hidden behind a title of ours until it is opened.
std::string markdown_folded(std::string_view title, std::string_view markdown);
// A literal in ASCII that reads back as the same text.
std::string python_string(std::string_view text);
// Whether it can stand in Python code as a name.
bool is_python_name(std::string_view text);
// The same for several, joined by dots.
bool is_dotted_name(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

}  // namespace layoutfuzz
