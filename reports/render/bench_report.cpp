#include "reports/render/bench_report.h"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr double kCliff = 2;  // Times the packed layout's time.
constexpr std::array kContenders{"candidate", "against"};

bool is_timed(const Json& row, const char* role) {
  return row.contains(role) && row[role].contains("median_seconds");
}

double figure(const Json& row, const char* role, const char* key) { return row[role][key]; }

std::string fixed(double number, int decimals) { return fmt::format("{:.{}f}", number, decimals); }

std::string bandwidth(const Json& row, const char* role) {
  if (!is_timed(row, role)) return "";
  const double rate = figure(row, role, "gb_per_second");
  return fixed(rate, rate < 100 ? 1 : 0);
}

std::string remarks_on(const Json& row, const std::string& against) {
  std::vector<std::string> remarks;
  for (const char* role : kContenders) {
    if (!row.contains(role)) continue;
    const Json& entry = row[role];
    const std::string who = role == kContenders[0] ? "" : against + " ";
    const std::string detail = entry["detail"];
    if (!is_timed(row, role)) {
      remarks.push_back(fmt::format("{}{}: {}", who, entry["outcome"].get<std::string>(),
                                    markdown_cell(shortened(first_line(detail), 100))));
    } else if (entry.value("cliff", false)) {
      remarks.push_back(fmt::format("{}cliff: {}x packed", who, fixed(entry["times_packed"], 1)));
    }
  }
  return join(remarks, "; ");
}

std::string aligned(const std::vector<std::vector<std::string>>& lines) {
  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  const auto is_text = [&](std::size_t column) {
    return column == 0 || column + 1 == widths.size();
  };
  std::ostringstream out;
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      out << "| " << (is_text(i) ? std::left : std::right) << std::setw(widths[i]) << cells[i]
          << ' ';
    out << "|\n";
    if (&cells != lines.data()) continue;
    for (std::size_t i = 0; i < widths.size(); ++i)
      out << '|' << std::string(widths[i] + 1, '-') << (is_text(i) ? '-' : ':');
    out << "|\n";
  }
  return out.str();
}

std::string svg_text(double x, double y, const std::string& text, const char* attributes = "") {
  return fmt::format("<text x='{:g}' y='{:g}' {}>{}</text>\n", x, y, attributes,
                     xml_text(one_line(text)));
}

}  // namespace

void derive_bench_figures(Json& benchmark) {
  Json& rows = benchmark["rows"];
  for (Json& row : rows) {
    for (const char* role : {"copy", "candidate", "against"}) {
      if (!is_timed(row, role)) continue;
      const double seconds = figure(row, role, "median_seconds");
      row[role]["gb_per_second"] = row["bytes"].get<double>() / seconds / 1e9;
      row[role]["share_of_copy"] = figure(row, "copy", "median_seconds") / seconds;
    }
    for (const char* role : kContenders) {
      if (rows[0]["layout"] != "packed" || !is_timed(rows[0], role) || !is_timed(row, role))
        continue;
      const double ratio =
          figure(row, role, "median_seconds") / figure(rows[0], role, "median_seconds");
      row[role]["times_packed"] = ratio;
      // Noise alone must not make one.
      row[role]["cliff"] = ratio >= kCliff &&
                           figure(row, role, "p10_seconds") > figure(rows[0], role, "p90_seconds");
    }
  }
}

std::string bench_table(const Json& benchmark) {
  const bool has_other = !benchmark["against"].get<std::string>().empty();
  const std::string other = benchmark["against"] == "aten" ? "aten" : "baseline";
  std::vector<std::vector<std::string>> lines{
      {"layout", "median us", "p10 to p90", "GB/s", "copy GB/s", "of copy"}};
  if (has_other) lines[0].insert(lines[0].end(), {other + " GB/s", "speed-up"});
  lines[0].emplace_back("remarks");
  for (const Json& row : benchmark["rows"]) {
    std::vector<std::string>& cells = lines.emplace_back(lines[0].size());
    const auto micros = [&](const char* key) {
      return fixed(1e6 * figure(row, "candidate", key), 1);
    };
    cells[0] = row["layout"];
    cells[3] = bandwidth(row, "candidate");
    cells[4] = bandwidth(row, "copy");
    if (has_other) cells[6] = bandwidth(row, "against");
    cells.back() = remarks_on(row, other);
    if (!is_timed(row, "candidate")) continue;
    cells[1] = micros("median_seconds");
    cells[2] = micros("p10_seconds") + " to " + micros("p90_seconds");
    cells[5] = fixed(100 * figure(row, "candidate", "share_of_copy"), 0) + "%";
    if (!is_timed(row, "against")) continue;
    cells[7] =
        fixed(figure(row, "against", "median_seconds") / figure(row, "candidate", "median_seconds"),
              2) +
        "x";
  }
  return fmt::format("{}\n\n{}", markdown_code(benchmark["call"].get<std::string>()),
                     aligned(lines));
}

std::string bench_chart(const Json& report) {
  constexpr double kLeft = 120, kCopyWidth = 400, kBar = 14, kWidth = 900, kLongest = 1.3;
  constexpr std::array kColours{"#1f6feb", "#9aa4b0"};
  std::string body;
  double y = 0;
  for (const Json& benchmark : report["benchmarks"]) {
    body += svg_text(10, y += 26, benchmark["call"], "font-weight='bold'");
    const std::array<std::string, 2> names{report["target"], benchmark["against"]};
    for (std::size_t i = 0; i < names.size() && !names[i].empty(); ++i) {
      body +=
          fmt::format("<rect x='10' y='{}' width='10' height='10' fill='{}'/>", y + 8, kColours[i]);
      body += svg_text(26, y += 17, names[i]);
    }
    body += svg_text(kLeft + kCopyWidth, y += 16, "a copy's bandwidth", "text-anchor='middle'");
    const double top = y += 4;
    std::string bars;
    for (const Json& row : benchmark["rows"]) {
      bars += svg_text(kLeft - 8, y + kBar + 4, row["layout"], "text-anchor='end'");
      y += 6;
      for (std::size_t i = 0; i < kContenders.size() && row.contains(kContenders[i]); ++i) {
        const Json& entry = row[kContenders[i]];
        const double width = kCopyWidth * std::min(entry.value("share_of_copy", 0.0), kLongest);
        const std::string label =
            !is_timed(row, kContenders[i])
                ? entry["outcome"].get<std::string>()
                : bandwidth(row, kContenders[i]) +
                      (entry.value("cliff", false) ? " GB/s, cliff" : " GB/s");
        bars += fmt::format("<rect x='{}' y='{}' width='{:g}' height='{}' fill='{}'/>", kLeft, y,
                            width, kBar - 1, kColours[i]);
        bars += svg_text(kLeft + width + 5, (y += kBar) - 3, label);
      }
    }
    body += fmt::format("<path d='M{} {}V{}' stroke='#9aa4b0' stroke-dasharray='4'/>\n{}",
                        kLeft + kCopyWidth, top, y += 6, bars);
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      kWidth, y + 10, body);
}

}  // namespace layoutfuzz
