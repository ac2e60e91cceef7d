#include "oracles/compare/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>

#include "generators/case/same_bytes.h"
#include "generators/draw/problem.h"
#include "generators/spec/arithmetic.h"
#include "generators/spec/evaluator.h"
#include "oracles/compare/error_bound.h"
#include "oracles/compare/invariants.h"
#include "oracles/compare/returned_copies.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kListedElements = 64;

bool same_number(Number a, Number b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

// A shape seen as (outer, length, inner) around `span` merged dims.
struct Axis {
  Axis(const Dims& sizes, const Value& along, std::int64_t span) : length(product(sizes)) {
    if (along.is_none() || sizes.empty()) return;
    const auto first = sizes.begin() + wrap_dim(along.integer(), std::ssize(sizes));
    const auto last = first + std::min(span, sizes.end() - first);
    outer = product(Dims(sizes.begin(), first));
    length = product(Dims(first, last));
    inner = product(Dims(last, sizes.end()));
  }
  std::int64_t lines() const { return outer * inner; }
  std::int64_t position(std::int64_t line, std::int64_t step) const {
    return (line / inner * length + step) * inner + line % inner;
  }

  std::int64_t outer = 1;
  std::int64_t length;
  std::int64_t inner = 1;
};

// Indices into the lines of a tensor, as torch.gather takes them.
struct Gather {
  // Nothing where the index at that position is out of range.
  std::optional<Number> select(const Result& indices, std::int64_t line, std::int64_t at) const {
    const auto chosen = static_cast<std::int64_t>(indices.at(at).real());
    if (chosen < 0 || chosen >= from.length) return std::nullopt;
    return source.at(from.position(line, chosen));
  }

  const Tensor& source;
  Axis from;  // Of the source.
  Axis to;    // Of the indices.
};

Result sorted_along(Result result, const Value& along) {
  const Axis axis(result.sizes, along, 1);
  const Result unsorted = result;
  const std::int64_t bytes = element_bytes(result.dtype);
  for (std::int64_t line = 0; line < axis.lines(); ++line) {
    Dims order(axis.length);
    for (std::int64_t step = 0; step < axis.length; ++step) order[step] = axis.position(line, step);
    std::ranges::sort(order, {}, [&](std::int64_t at) {
      const double value = unsorted.at(at).real();
      return std::pair(std::isnan(value), std::isnan(value) ? 0 : value);
    });
    for (std::int64_t step = 0; step < axis.length; ++step) {
      std::memcpy(result.values.data() + axis.position(line, step) * bytes,
                  unsorted.element(order[step]), bytes);
    }
  }
  return result;
}

bool differs_only_in_unit_dims(const Result& got, const Result& wanted) {
  const auto squeezed = [](Dims sizes) {
    std::erase(sizes, 1);
    return sizes;
  };
  return got.defined && got.dtype == wanted.dtype && squeezed(got.sizes) == squeezed(wanted.sizes);
}

class Judge {
 public:
  Judge(const Comparison& comparison, const Results& actual) : with_(comparison), actual_(actual) {}

  Difference run() {
    if (actual_.size() != with_.expected.size()) {
      if (with_.values_only) return {};
      return metadata(WrongResultCount{std::ssize(with_.expected), std::ssize(actual_)});
    }
    for (std::size_t i = 0; i < actual_.size(); ++i) {
      const auto listed = with_.op.results.find(i);
      const ResultSpec none;
      const ResultSpec& spec = listed == with_.op.results.end() ? none : listed->second;
      // A result that the reference leaves out was not asked for.
      if (!with_.expected[i].defined || about(spec.ignore).truthy()) continue;
      if (std::optional<Evidence> problem = metadata_problem(i, spec)) {
        if (!with_.values_only) return metadata(std::move(*problem));
        if (!differs_only_in_unit_dims(actual_[i], with_.expected[i])) continue;
      }
      if (!spec.below.is_none() && !check_range(i, spec)) return std::move(worst_);
      pending_.emplace_back(i, spec);
    }
    const std::size_t factors = check_factors();
    for (const auto& [index, spec] : pending_) {
      if (index < factors || same_bytes(actual_[index].values, with_.expected[index].values))
        continue;
      if (spec.gathers.empty()) {
        check_values(index, spec);
      } else {
        check_gathered(index, spec);
      }
    }
    return std::move(worst_);
  }

 private:
  Value about(const Expression& expression) const {
    return evaluate_about(with_.op, with_.call, expression);
  }

  static Difference metadata(Evidence evidence) {
    return {Agreement::kWrong, {Kind::kWrongMetadata, std::move(evidence)}};
  }

  std::optional<Evidence> metadata_problem(std::size_t index, const ResultSpec& spec) const {
    using Part = WrongDims::Part;
    const Result& got = actual_[index];
    const Result& wanted = with_.expected[index];
    const auto label = [&] { return label_of_result(actual_, index); };
    if (!got.defined) return MissingResult{label()};
    if (got.sizes != wanted.sizes) return WrongDims{label(), Part::kSizes, wanted.sizes, got.sizes};
    if (got.dtype != wanted.dtype) return WrongDType{label(), wanted.dtype, got.dtype};
    const Value promise = about(spec.strides);
    if (promise.is_none() || got.numel() == 0) return std::nullopt;
    const Dims promised = promise.dims();
    bool kept = promised.size() == got.strides.size();
    for (std::size_t dim = 0; kept && dim < promised.size(); ++dim)
      kept = got.sizes[dim] == 1 || got.strides[dim] == promised[dim];
    if (kept) return std::nullopt;
    return WrongDims{label(), Part::kStrides, promised, got.strides};
  }

  // Keeps the wrong elements if they are the worst so far, and then returns their evidence.
  WrongValues* record(Agreement agreement, Kind kind, std::size_t index, const Result& got,
                      const Result& wanted, const Dims& wrong) {
    if (wrong.empty() || agreement <= worst_.agreement) return nullptr;
    WrongElements elements{
        .result = static_cast<int>(index),
        .sizes = got.sizes,
        .positions = Dims(wrong.begin(), wrong.begin() + std::min(wrong.size(), kListedElements)),
        .count = std::ssize(wrong),
        .first = Mismatch::read(got.dtype, wanted.element(wrong[0]), got.element(wrong[0]))};
    worst_ = {agreement, {kind, WrongValues{label_of_result(actual_, index), std::move(elements)}}};
    auto* values = std::get_if<WrongValues>(&worst_.symptom.evidence);
    // PyTorch's in-place operators have no other way to give their result.
    values->is_untouched = !with_.op.is_aten() && is_untouched(with_.op, with_.call, got);
    return values;
  }

  bool check_range(std::size_t index, const ResultSpec& spec) {
    const Result& got = actual_[index];
    const Result& wanted = with_.expected[index];
    if (same_bytes(got.values, wanted.values)) return true;
    const double below = about(spec.below).real();
    Dims wrong;
    for (std::int64_t i = 0; i < got.numel(); ++i) {
      const double value = got.at(i).real();
      if ((value < 0 || value >= below) && value != wanted.at(i).real()) wrong.push_back(i);
    }
    if (WrongValues* values =
            record(Agreement::kWrong, Kind::kIndexOutOfRange, index, got, wanted, wrong))
      values->index_limit = below;
    return wrong.empty();
  }

  // Returns how many of the first results it has judged.
  std::size_t check_factors() {
    if (!with_.op.factorisation) return 0;
    const Factorisation kind = *with_.op.factorisation;
    const std::optional<Results> wanted = invariants_of(kind, with_.expected);
    if (!wanted) return 0;
    // Factors of other shapes have been reported as such.
    const std::optional<Results> got = invariants_of(kind, actual_);
    for (std::size_t i = 0; got && have_same_metadata(*got, *wanted) && i < got->size(); ++i)
      check_invariant((*got)[i], (*wanted)[i]);
    return count_of_factors(kind);
  }

  void check_invariant(const Result& got, const Result& wanted) {
    const NormwiseBound bound = ErrorBound(with_, 0).for_invariant(wanted);
    Dims coarse;
    Dims wrong;
    for (std::int64_t i = 0; i < got.numel(); ++i) {
      const double error = std::abs(got.at(i) - wanted.at(i));
      if (error <= bound.tight || same_number(got.at(i), wanted.at(i))) continue;
      (error <= bound.gross ? coarse : wrong).push_back(i);
    }
    const Agreement agreement = wrong.empty()                   ? Agreement::kNumerics
                                : is_all_finite(with_.expected) ? Agreement::kWrong
                                                                : Agreement::kNonFinite;
    if (WrongValues* values =
            record(agreement, Kind::kWrongValue, 0, got, wanted, wrong.empty() ? coarse : wrong)) {
      values->tensor = got.label;
      values->elements.tolerance = bound.gross;
    }
  }

  void check_values(std::size_t index, const ResultSpec& spec) {
    const Value along = about(spec.unordered_along);
    if (along.is_none()) return check_elements(index, actual_[index], with_.expected[index]);
    check_elements(index, sorted_along(actual_[index], along),
                   sorted_along(with_.expected[index], along));
  }

  void check_elements(std::size_t index, const Result& got, const Result& wanted) {
    std::array<Dims, 4> wrong;  // By agreement.
    ErrorBound bound(with_, index);
    const auto rule = with_.op.results.find(index);
    const bool is_amount =
        (got.dtype != DType::kBool || with_.op.arithmetic == Arithmetic::kMeasured) &&
        (rule == with_.op.results.end() || rule->second.below.is_none());
    const std::int64_t bytes = element_bytes(got.dtype);
    const std::int64_t count = got.numel();
    for (std::int64_t i = 0; i < count; ++i) {
      if (std::memcmp(&got.values[i * bytes], &wanted.values[i * bytes], bytes) == 0) continue;
      const bool exact = !is_inexact(got.dtype);
      if (exact ? read_integer(got.dtype, got.element(i)) ==
                      read_integer(got.dtype, wanted.element(i))
                : same_number(got.at(i), wanted.at(i)))
        continue;
      const Agreement agreement = !exact      ? bound.judge(i, got.at(i), wanted.at(i))
                                  : is_amount ? bound.judge_integer(i, got.at(i), wanted.at(i))
                                              : Agreement::kWrong;
      if (agreement != Agreement::kAgrees) wrong[static_cast<std::size_t>(agreement)].push_back(i);
    }
    for (const Agreement agreement :
         {Agreement::kWrong, Agreement::kNonFinite, Agreement::kNumerics}) {
      const Dims& positions = wrong[static_cast<std::size_t>(agreement)];
      WrongValues* values = record(agreement, Kind::kWrongValue, index, got, wanted, positions);
      if (values != nullptr && agreement != Agreement::kNumerics)
        values->elements.tolerance = bound.largest(wanted);
    }
  }

  // Whether the spec's `equals` names a result that holds what the reference's indices select.
  bool has_selected_values(std::size_t index, const ResultSpec& spec, const Gather& gather) const {
    const std::int64_t count = actual_[index].numel();
    if (spec.equals == index || spec.equals >= actual_.size() ||
        actual_[spec.equals].numel() != count || with_.expected[spec.equals].numel() != count)
      return false;
    for (std::int64_t line = 0; line < gather.from.lines(); ++line) {
      for (std::int64_t step = 0; step < gather.to.length; ++step) {
        const std::int64_t at = gather.to.position(line, step);
        const std::optional<Number> selected = gather.select(with_.expected[index], line, at);
        if (!selected || !same_number(*selected, with_.expected[spec.equals].at(at))) return false;
      }
    }
    return true;
  }

  // Among equal elements any index is right, so look at what the indices select.
  void check_gathered(std::size_t index, const ResultSpec& spec) {
    const Tensor& source =
        with_.call.tensors[with_.call.find(spec.gathers)->get_if<TensorRef>()->index];
    const Result& got = actual_[index];
    const Axis from(source.layout.sizes, about(spec.along), spec.span);
    if (from.lines() == 0 || got.numel() % from.lines() != 0)
      return check_elements(index, got, with_.expected[index]);
    Gather gather{source, from, from};
    gather.to.length = got.numel() / from.lines();
    // Without such a result, the reference's indices say which elements are right.
    const bool has_values = has_selected_values(index, spec, gather);
    const bool distinct = about(spec.distinct).truthy();
    Dims wrong;
    for (std::int64_t line = 0; line < from.lines(); ++line) {
      std::set<std::int64_t> seen;
      for (std::int64_t step = 0; step < gather.to.length; ++step) {
        const std::int64_t at = gather.to.position(line, step);
        const auto chosen = static_cast<std::int64_t>(got.at(at).real());
        const std::optional<Number> selected = gather.select(got, line, at);
        const std::optional<Number> wanted = has_values
                                                 ? actual_[spec.equals].at(at)
                                                 : gather.select(with_.expected[index], line, at);
        const bool selects = selected && wanted && same_number(*selected, *wanted);
        if (!selects || (distinct && !seen.insert(chosen).second)) wrong.push_back(at);
      }
    }
    std::ranges::sort(wrong);
    if (WrongValues* values =
            record(Agreement::kWrong, Kind::kWrongValue, index, got, with_.expected[index], wrong))
      values->allows_ties = true;
  }

  const Comparison& with_;
  const Results& actual_;
  std::vector<std::pair<std::size_t, ResultSpec>> pending_;
  Difference worst_;
};

Difference judge_paired(const Comparison& comparison, const Results& actual, const Pairing& pairing,
                        bool only_untouched) {
  Results paired = comparison.expected;
  for (std::size_t i = 0; i < pairing.size(); ++i) {
    const std::optional<std::size_t> own = pairing[i];
    if (own && (!only_untouched || is_untouched(comparison.op, comparison.call, actual[*own])))
      paired[i] = actual[*own];
  }
  Difference difference = Judge(comparison, paired).run();
  if (auto* wrong = std::get_if<WrongValues>(&difference.symptom.evidence)) {
    const std::size_t own = pairing[wrong->elements.result].value_or(0);
    wrong->kernels_result =
        static_cast<std::int64_t>(own) - (actual[own].label.empty() ? 0 : std::ssize(actual));
  }
  return difference;
}

}  // namespace

Difference Comparison::judge(const Results& actual) const {
  const std::optional<Pairing> pairing = actual.size() == expected.size()
                                             ? std::nullopt
                                             : pair_around_copies(op, call, expected, actual);
  if (!pairing) return Judge(*this, actual).run();
  Difference difference = judge_paired(*this, actual, *pairing, true);
  if (difference.agreement != Agreement::kWrong)
    return judge_paired(*this, actual, *pairing, false);
  if (values_only) return {};
  difference.symptom.kind = Kind::kWrongMetadata;  // It returns what it should have written.
  return difference;
}

}  // namespace layoutfuzz
