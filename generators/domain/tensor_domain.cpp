#include "generators/domain/tensor_domain.h"

#include "generators/case/case_json.h"
#include "generators/case/construction.h"
#include "generators/draw/group.h"
#include "generators/shrink/passes.h"
#include "generators/trigger/explain.h"

namespace layoutfuzz {
namespace {

class TensorDomain final : public Domain {
 public:
  explicit TensorDomain(std::shared_ptr<const ProblemSource> source) : source_(std::move(source)) {}

  DomainKind kind() const override { return DomainKind::kTensor; }
  const ProblemSource* source() const override { return source_.get(); }

  std::unique_ptr<Domain> with_dtypes(const std::vector<DType>& dtypes) const override {
    return make_tensor_domain(
        source_->with_dtypes(usable_dtypes(source_->op(), {.dtypes = dtypes})));
  }

  Json normalise(const Json& given) const override { return to_json(read(given)); }

  Json shrink(const Json& failing, Probe& probe) const override {
    return to_json(shrink_case(*source_, probe, read(failing)));
  }

  Diagnosis explain(const Json& minimal, Probe& probe) const override {
    const Explanation explanation = explain_case(*source_, probe, read(minimal));
    return {to_json(explanation.minimal), explanation.trigger,
            explanation.undone ? to_json(*explanation.undone) : Json(), explanation.is_cut_short};
  }

  std::optional<Json> plainest(const Json& given) const override {
    const Call call = read(given).call;
    if (is_packed(call)) return std::nullopt;
    return to_json(Case{packed_twin(call), {}});
  }

  bool may_meet(const Json& given, const Trigger& trigger) const override {
    return layoutfuzz::may_meet(source_->op(), read(given).call, trigger);
  }

  std::vector<Json> surroundings(const Json& given) const override {
    Case each = read(given);
    std::vector<Json> forms;
    for (const Poison poison : {Poison::kNaN, Poison::kLow, Poison::kHigh, Poison::kPattern}) {
      set_poison(poison)(each.call);
      forms.push_back(to_json(each));
    }
    return forms;
  }

  std::vector<Json> refillings(const Json& given) const override {
    std::vector<Json> forms = surroundings(given);
    for (const Case& form : Editor(*source_, nullptr).refillings(read(given), false))
      forms.push_back(to_json(form));
    return forms;
  }

  std::vector<std::string> describe(const Json& given) const override {
    const Case shown = read(given);
    std::vector<std::string> lines;
    for (const Call& earlier : shown.before) {
      for (const std::string& line : describe_call(earlier)) lines.push_back("earlier: " + line);
    }
    for (std::string& line : describe_call(shown.call)) lines.push_back(std::move(line));
    return lines;
  }

  std::int64_t size(const Json& given) const override { return read(given).call.elements(); }

 private:
  Case read(const Json& json) const { return source_->with_defaults(case_from_json(json)); }

  std::shared_ptr<const ProblemSource> source_;
};

}  // namespace

std::unique_ptr<Domain> make_tensor_domain(std::shared_ptr<const ProblemSource> source) {
  return std::make_unique<TensorDomain>(std::move(source));
}

}  // namespace layoutfuzz
