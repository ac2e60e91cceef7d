#include "reports/formats/cause_keys.h"

#include <algorithm>
#include <set>

#include "generators/spec/operator.h"
#include "generators/spec/operator_name.h"
#include "generators/trigger/properties.h"
#include "reports/formats/verdict_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum Property;

bool is_among(Property property, std::initializer_list<Property> properties) {
  return std::ranges::count(properties, property) != 0;
}

// It says where a tensor lies in memory, and not what it holds.
bool is_of_layout(const Condition& condition) {
  return condition.subject.kind == ConditionSubject::Kind::kArgument &&
         (is_kind_of_strides(condition.property, kNonContiguous) ||
          is_among(condition.property, {kNonContiguous, kSizeOneStride, kHugeSpan, kOffset,
                                        kMisaligned, kSpareStorage, kSharedStorage, kConj, kNeg}));
}

// Which of these a kernel that ignores strides shows depends on little more than its shapes.
Property plainest_form(Property property) {
  if (is_among(property,
               {kStepped, kPadded, kGapped, kNotDense, kNonContiguousRows, kNonContiguousLastDim}))
    return kNonContiguous;
  return is_among(property, {kCudaGraph, kEarlyRead}) ? kLateInputs : property;
}

class Keys {
 public:
  explicit Keys(const Reproducer& finding) : finding_(finding), symptom_(finding.symptom()) {
    for (const Condition& condition : finding.trigger.conditions()) {
      if (is_of_layout(condition)) layout_ = &condition;
    }
  }

  std::string site() const {
    const Site* site = finding_.site();
    if (finding_.kind == Kind::kError && symptom_ != nullptr)
      return key(site == nullptr ? "" : place(*site, true), gist_of(summary_of(*symptom_)));
    if (site == nullptr) return "";
    return key(place(*site, layout_ == nullptr || site->function.empty()),
               strays_in_helper(finding_) ? kernels() : "");
  }

  // Each dtype may have a kernel of its own.
  std::string operator_fault() const {
    const bool needs_dtype =
        std::ranges::count(finding_.trigger.conditions(), kDType, &Condition::property) != 0;
    return key(bare_operator(finding_.op), input(true), needs_dtype ? "dtype" : "");
  }

  std::string pattern() const {
    if (!kernels().empty()) return key(kernels(), input(true));
    if (finding_.trigger.is_only(kPastInt32)) return key(finding_.trigger.text());
    // A fault that needs certain sizes or dtypes too is its operator's own.
    const auto is_special = [](const Condition& each) {
      return each.subject.kind == ConditionSubject::Kind::kCall ||
             is_among(each.property, {kLongerThan, kMultipleOf, kNotPowerOfTwo, kDType});
    };
    if (layout_ == nullptr || ends_worker(family_of(finding_.kind)) ||
        std::ranges::any_of(finding_.trigger.conditions(), is_special))
      return "";
    return key(input(false), harm());
  }

 private:
  template <class... Parts>
  std::string key(const Parts&... parts) const {
    return join(std::array<std::string, sizeof...(parts) + 2>{finding_.part,
                                                              finding_.settings.target, parts...},
                "\n");
  }

  std::string kernels() const {
    return join(std::set(finding_.verdict.kernels.begin(), finding_.verdict.kernels.end()));
  }

  // Generated files are numbered by rank or by process.
  static std::string place(const Site& site, bool needs_line) {
    std::string file = site.file;
    const std::size_t name = file.rfind('/') + 1;
    const bool is_generated = file.starts_with('/') || file.starts_with('~');
    if (is_generated) file = gist_of(file.substr(name));
    return fmt::format("{}:{}:{}", file, site.function, needs_line ? site.line : 0);
  }

  bool is_written(const std::string& name) const {
    if (!finding_.definition.is_object() || !finding_.input.contains("args")) return false;
    const Operator op = make_operator(finding_.definition);
    const Parameter* parameter = op.schema.find(name);
    return parameter != nullptr &&
           op.arguments[parameter - op.schema.parameters.data()].role != Role::kInput;
  }

  // Within one operator, an expanded tensor is just one that overlaps.
  std::string input(bool is_coarse) const {
    if (layout_ != nullptr) {
      const Property property = plainest_form(layout_->property);
      return fmt::format(
          "{} {}", is_written(layout_->subject.name) ? "written" : "read",
          row_of(is_coarse && property == kZeroStride ? kOverlapping : property).spelling);
    }
    std::set<std::string_view> properties;
    for (const Condition& condition : finding_.trigger.conditions()) {
      const PropertyRow& row = row_of(plainest_form(condition.property));
      if (!row.is_incidental && !condition.subject.dim) properties.insert(row.spelling);
    }
    const bool is_of_streams = properties.contains(row_of(kLateInputs).spelling);
    return fmt::format("{} {}", is_of_streams ? "" : name_of(family_of(finding_.kind)),
                       join(properties));
  }

  // An ignored stride leaves the tensor; what it then hits is chance.
  std::string harm() const {
    const bool strays = finding_.kind == Kind::kStrayWrite || finding_.kind == Kind::kStrayRead ||
                        finding_.kind == Kind::kIndexOutOfRange ||
                        finding_.kind == Kind::kUnwrittenOutput;
    return strays && plainest_form(layout_->property) == kNonContiguous ? "strays"
                                                                        : name_of(finding_.kind);
  }

  const Reproducer& finding_;
  const Symptom* symptom_;
  const Condition* layout_ = nullptr;  // The last of its conditions on layouts.
};

}  // namespace

bool strays_in_helper(const Reproducer& finding) {
  const Site* site = finding.site();
  const std::vector<std::string>& kernels = finding.verdict.kernels;
  return site != nullptr && site->access && !kernels.empty() &&
         std::ranges::count(kernels, site->function) == 0;
}

CauseKeys cause_keys_of(const Reproducer& finding) {
  const Keys keys(finding);
  return {keys.site(), keys.operator_fault(), keys.pattern()};
}

}  // namespace layoutfuzz
