#include "harness/bench/layout_timer.h"

namespace layoutfuzz {

Json LayoutTimer::measure(const std::string& layout) {
  if (!worker_) worker_ = launcher_.launch();
  Reply reply = worker_->ask({BenchRequest{plan_, layout}}, launcher_.settings().timeout);
  const Board& board = worker_->board();
  Json row;
  if (const auto* death = std::get_if<Death>(&reply)) {
    const Json entry{
        {"outcome", name_of(death->is_candidates() ? Outcome::kFailed : Outcome::kInvalid)},
        {"detail", "the worker " + describe_death(*death)}};
    row = {{"layout", layout}, {board.case_number != 0 ? "against" : "candidate", entry}};
  } else {
    row = std::get<Json>(std::move(reply));
    if (!board.has_lost_device) return row;
  }
  worker_.reset();
  // A baseline that crashes must neither hide the candidate's fault nor keep it from being timed.
  if (row.contains("against")) row.update(without_baseline().measure(layout));
  return row;
}

LayoutTimer LayoutTimer::without_baseline() const {
  Json plan = plan_;
  plan["against"] = "";
  return {launcher_, std::move(plan)};
}

}  // namespace layoutfuzz
