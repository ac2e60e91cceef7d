#include "harness/worker/tensor_tester.h"

#include "generators/case/case_json.h"
#include "generators/draw/outsize.h"
#include "generators/recorded/recorded_source.h"
#include "generators/trigger/trigger.h"
#include "harness/worker/completion.h"
#include "oracles/check/dead_elements.h"
#include "oracles/check/guess_checker.h"
#include "oracles/watch/locator.h"

namespace layoutfuzz {
namespace {

// A few microseconds on each of these add up to the start of a worker.
constexpr std::int64_t kMostSlowedCalls = 100'000;

std::unique_ptr<ProblemSource> make_source(const Json& definition) {
  if (definition.contains(kRecordedKey)) return std::make_unique<RecordedSource>(definition);
  return std::make_unique<SpecSource>(make_operator(definition));
}

class TensorTester final : public Tester {
 public:
  TensorTester(WorkerContext& context, const Json& definition, const std::string& target)
      : context_(context),
        source_(make_source(definition)),
        target_(op_.target_within(target)),
        checker_(context.checker_setup(op_, target)),
        completer_(context, op_),
        guess_checker_(checker_, *source_,
                       {[this](const Call& call) { return is_recorded(call); },
                        [this](Problem& problem) { return completer_.complete(problem); }}),
        tells_arguments_apart_(tells_arguments_apart(definition)) {}

  bool draw(const DrawSettings& settings, std::int64_t number) override {
    if (!group_ || number / settings.group_size != group_number_ || settings != settings_) {
      settings_ = settings;
      group_number_ = number / settings.group_size;
      group_ = Group::numbered(*source_, settings, group_number_,
                               [&](Problem& problem) { complete_drawn(problem); });
    }
    loaded_.before.clear();
    const Outsize kind = outsize_of(settings, number);
    outsize_.reset();
    if (kind != Outsize::kNone && !group_->is_planned()) {
      outsize_ = draw_outsize(*source_, settings, kind, number,
                              std::bind_front(&TensorTester::complete_drawn, this),
                              std::bind_front(&TensorTester::result_sizes, this));
    }
    call_ = outsize_           ? &*outsize_
            : group_->exists() ? &group_->variant(number % settings.group_size)
                               : nullptr;
    return call_ != nullptr;
  }

  Outsize outsize_of(const DrawSettings& settings, std::int64_t number) const override {
    const bool is_planned =
        group_ && group_->is_planned() && number / settings.group_size == group_number_;
    return is_planned ? Outsize::kNone : layoutfuzz::outsize_of(settings, number);
  }
  const Call* drawn_call() const override {
    return group_number_ < 1 || group_.value().is_planned() ? nullptr : call_;
  }

  const Call* draw_from(const DrawSettings& settings, ChoiceSource& problem,
                        ChoiceSource& layouts) override {
    group_number_ = -1;
    group_ = Group::from_choices(*source_, settings, problem,
                                 [&](Problem& drawn) { complete_drawn(drawn); });
    loaded_.before.clear();
    return call_ = group_->exists() ? &group_->variant(layouts) : nullptr;
  }

  void load(const Json& input) override {
    loaded_ = source_->with_defaults(case_from_json(input));
    call_ = &loaded_.call;
  }

  Json current() const override { return to_json(Case{*call_, loaded_.before}); }

  Coverage coverage() const override {
    Coverage coverage{.classes = classify(*call_), .elements = 0};
    for (auto tensor = call_->tensors.rbegin(); tensor != call_->tensors.rend(); ++tensor) {
      const ArgumentSpec& spec = op_.arguments[tensor->argument];
      if (spec.role != Role::kOutput) coverage.elements += tensor->layout.numel();
      if (spec.dtype.name == "T" && !spec.shaped_by_result) coverage.dtype = tensor->dtype;
    }
    for (std::size_t i = 0; tells_arguments_apart_ && i < call_->tensors.size(); ++i) {
      const std::size_t argument = call_->tensors[i].argument;
      if (argument < kMaxTalliedArguments) coverage.of_argument[argument] |= classify(*call_, i);
    }
    return coverage;
  }

  bool may_meet(const Trigger& trigger) const override {
    return layoutfuzz::may_meet(op_, *call_, trigger);
  }

  Verdict check(Depth depth) override {
    for (const Call& earlier : loaded_.before) checker_.warm_up(earlier);
    // A reference of the user's own vouches for whatever it accepts.
    const bool is_guessed = op_.guesswork && op_.reference == "self";
    return is_guessed ? guess_checker_.check(*call_, depth) : checker_.check(*call_, depth);
  }

  Location locate(const Symptom& symptom) override {
    const std::unique_ptr<Watch> watch = context_.make_watch(target_);
    if (!watch) return {};
    context_.board.enter(Phase::kRehearsal);
    const Location location =
        layoutfuzz::locate(op_, loaded_, symptom, checker_.candidate(), context_.on_device, *watch);
    Board& board = context_.board;
    if (watch->has_spoiled_process()) board.has_lost_device = true;
    if (watch->has_slowed_process()) board.most_calls = board.candidate_calls + kMostSlowedCalls;
    return location;
  }

  std::pair<std::string, std::string> public_names() override {
    return {context_.host.public_name(target_, op_.name()),
            op_.dispatched ? context_.host.public_name("aten", op_.name()) : ""};
  }

  bool complete() override {
    const auto complete_call = [&](Call& call) {
      Problem problem = source_->problem_of(call);
      const bool completed = completer_.complete(problem);
      call = std::move(problem.call);
      return completed;
    };
    return complete_call(loaded_.call) && std::ranges::all_of(loaded_.before, complete_call);
  }

  bool has_example() const override { return op_.has_example(); }

  std::vector<bool> differentiable_results() override {
    constexpr std::int64_t kGroups = 4;  // An argument may decide how many results there are.
    std::vector<bool> found;
    for (std::int64_t number = 0; number < kGroups; ++number) {
      Group group = Group::numbered(*source_, {}, number, [&](Problem& problem) {
        if (op_.has_derived_arguments()) complete_drawn(problem);
      });
      if (!group.exists()) continue;
      const std::vector<bool> here = completer_.differentiable_results(group.variant(0));
      found.resize(std::max(found.size(), here.size()));
      for (std::size_t i = 0; i < here.size(); ++i) found[i] = found[i] || here[i];
    }
    return found;
  }

 private:
  void complete_drawn(Problem& problem) {
    const bool is_complete = !op_.needs_completion() || completer_.complete(problem);
    if (!is_complete && !completer_.builder_error().empty())
      throw InputError(completer_.builder_error());
    if (is_complete && problem.dead_element_seed) {
      poison_dead_elements(problem, *problem.dead_element_seed,
                           std::bind_front(&Checker::reference_results, &checker_));
    }
  }

  std::vector<Dims> result_sizes(Problem& problem) {
    std::vector<Dims> sizes;
    if (op_.needs_completion() && !completer_.complete(problem)) return sizes;
    for (const Result& result : checker_.reference_results(problem.call))
      sizes.push_back(result.sizes);
    return sizes;
  }

  bool is_recorded(const Call& call) const {
    if (const auto* recorded = dynamic_cast<const RecordedSource*>(source_.get()))
      return recorded->holds(call);
    const std::vector<std::string> digests = op_.guesswork.value_or(Guesswork()).recorded_calls;
    return !digests.empty() && std::ranges::count(digests, digest_of_call(call)) != 0;
  }

  WorkerContext& context_;
  std::unique_ptr<const ProblemSource> source_;
  const Operator& op_ = source_->op();
  std::string target_;
  Checker checker_;
  Completer completer_;
  GuessChecker guess_checker_;
  bool tells_arguments_apart_;
  DrawSettings settings_;
  std::optional<Group> group_;
  std::int64_t group_number_ = 0;
  std::optional<Call> outsize_;
  Case loaded_;
  const Call* call_ = nullptr;  // In the group, or one of those two.
};

}  // namespace

std::unique_ptr<Tester> make_tensor_tester(WorkerContext& context, const Json& definition,
                                           const std::string& target) {
  return std::make_unique<TensorTester>(context, definition, target);
}

}  // namespace layoutfuzz
