#include "harness/bench/layout_timer.h"

namespace layoutfuzz {

Json LayoutTimer::measure(const std::string& layout) {
  if (!worker_) worker_ = launcher_.launch();
  Reply reply = worker_->ask({{"action", "bench"}, {"plan", plan_}, {"layout", layout}},
                             launcher_.settings().timeout);
  const bool in_baseline = worker_->board().case_number != 0;
  if (const auto* death = std::get_if<Death>(&reply)) {
    const Json entry{
        {"outcome", name_of(death->is_candidates() ? Outcome::kFailed : Outcome::kInvalid)},
        {"detail", "the worker " + death->cause}};
    reply =
        Json{{"layout", layout}, {in_baseline ? "against" : "candidate", entry}, {"spent", true}};
  }
  Json row = std::get<Json>(std::move(reply));
  if (row.erase("spent") == 0) return row;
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
