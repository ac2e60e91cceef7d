#include "reports/render/argument_table.h"

#include <algorithm>
#include <functional>
#include <set>

#include "generators/spec/backward.h"
#include "generators/spec/operator.h"
#include "reports/render/digest.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A demand on one argument's layout.
struct Requirement {
  std::string_view test;    // Python, with {0} for the argument. Empty where it cannot be tested.
  std::string_view clause;  // For the "layout" of a spec.
  bool follows_from_contiguity = false;

  bool operator==(const Requirement&) const = default;
};

constexpr Requirement kContiguity{"{0}.is_contiguous()", "contiguous"};
constexpr Requirement kUnitLastStride{"{0}.stride(-1) == 1", "last dim contiguous", true};

// What a finding's trigger says of one argument's layout.
struct Blame {
  ClassSet classes = 0;  // Those that may show it.
  Requirement remedy;
};

std::optional<Blame> blame_of(Property property) {
  using enum Property;
  using Class = LayoutClass;
  const auto strides = [](ClassSet classes) { return Blame{classes, kContiguity}; };
  switch (property) {
    case kPermuted:
      return strides(set_of(Class::kPermuted, Class::kChannelsLast));
    case kChannelsLast:
      return strides(set_of(Class::kChannelsLast));
    case kPadded:
      return strides(set_of(Class::kPadded));
    case kOverlapping:
      return strides(set_of(Class::kOverlapping));
    case kGapped:
      return strides(layoutfuzz::kGapped);
    case kNotDense:
      return strides(layoutfuzz::kNotDense);
    case kNotFlattenable:
    case kNonContiguousRows:
    case kNonContiguous:
      return strides(layoutfuzz::kNonContiguous | set_of(Class::kChannelsLast));
    case kStepped:
      return Blame{set_of(Class::kStepped), kUnitLastStride};
    case kNonContiguousLastDim:
      return Blame{
          set_of(Class::kStepped, Class::kPermuted, Class::kChannelsLast, Class::kZeroStride),
          kUnitLastStride};
    case kZeroStride:
      return Blame{set_of(Class::kZeroStride), {"0 not in {0}.stride()", "no zero stride", true}};
    case kSizeOneStride:
      return Blame{set_of(Class::kSizeOneStride),
                   {"{0}.stride() == {0}.new_empty({0}.shape).stride()", "no size one stride"}};
    case kOffset:
      return Blame{set_of(Class::kOffset), {"{0}.storage_offset() == 0", "no offset"}};
    case kMisaligned:
      return Blame{set_of(Class::kMisaligned), {"{0}.data_ptr() % 16 == 0", "16-byte aligned"}};
    case kConj:
      return Blame{set_of(Class::kConj), {"not {0}.is_conj()", "no conj"}};
    case kNeg:
      return Blame{set_of(Class::kNeg), {"not {0}.is_neg()", "no neg"}};
    case kSpareStorage:
      return Blame{set_of(Class::kSpareStorage), {"", "no spare storage"}};
    case kSharedStorage:
      return Blame{set_of(Class::kSharedStorage), {"", "no shared storage"}};
    case kHugeStride:
    case kHugeSpan:
    case kSpanAbove:
      return strides(set_of(Class::kHugeStride));
    case kStride:
    case kStrideMultipleOf:
      return strides(0);
    default:
      return std::nullopt;
  }
}

std::vector<std::string> names_in(ClassSet classes) {
  std::vector<std::string> names;
  for (int each = 0; each < kLayoutClassCount; ++each) {
    if ((classes & set_of(each)) != 0) names.emplace_back(name_of(static_cast<LayoutClass>(each)));
  }
  return names;
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

// The fewest that rule out all of them.
std::vector<Requirement> remedies_of(const std::vector<Blame>& blames) {
  std::vector<Requirement> remedies;
  for (const Blame& blame : blames) {
    if (std::ranges::count(remedies, blame.remedy) == 0) remedies.push_back(blame.remedy);
  }
  if (std::ranges::count(remedies, kContiguity) != 0)
    std::erase_if(remedies, std::mem_fn(&Requirement::follows_from_contiguity));
  return remedies;
}

// A gradient's layout is autograd's choice, so it must be copied and cannot be refused.
std::string guard_for(const std::string& argument, const std::vector<Blame>& blames,
                      bool is_gradient) {
  std::vector<std::string_view> tests;
  for (const Requirement& remedy : remedies_of(blames)) {
    if (remedy.test.empty()) return "";
    tests.push_back(remedy.test);
  }
  if (!is_gradient) return "assert " + fmt::format(fmt::runtime(join(tests, " and ")), argument);
  const auto is_of_strides = [](const Blame& blame) {
    return (blame.classes & kNonContiguous) != 0;
  };
  return fmt::format("{0} = {0}.{1}", argument,
                     std::ranges::all_of(blames, is_of_strides)
                         ? "contiguous()"
                         : "clone(memory_format=torch.contiguous_format)");
}

std::string contract_for(const std::vector<Blame>& blames) {
  std::vector<std::string> clauses;
  for (const Requirement& remedy : remedies_of(blames)) clauses.emplace_back(remedy.clause);
  return dump_json(clauses.size() == 1 ? Json(clauses[0]) : Json(clauses));
}

bool is_gradient(const Reproducer& finding, const std::string& argument) {
  if (!is_backward_name(finding.op) || !finding.definition.is_object()) return false;
  const std::vector<Parameter> parameters = make_operator(finding.definition).schema.parameters;
  return std::ranges::find(parameters, argument, &Parameter::name) >
         std::ranges::find(parameters, kWrt, &Parameter::name);
}

// As in `.weight` or `["scales"][0]`, from an object's description to one of its tensors.
std::optional<std::string> path_to(const std::string& argument, const Json& node,
                                   bool has_attributes = false) {
  for (std::size_t i = 0; node.is_array() && i < node.size(); ++i) {
    if (const auto rest = path_to(argument, node[i])) return fmt::format("[{}]{}", i, *rest);
  }
  if (!node.is_object()) return std::nullopt;
  if (node.value("arg", Json()) == argument) return "";
  if (node.contains("args")) {  // A tuple takes one list of its items, a named tuple each item.
    const bool is_tuple = node.value("import", Json()) == "builtins:tuple";
    return path_to(argument, is_tuple ? node["args"].at(0) : node["args"]);
  }
  const bool is_instance = node.contains("state");
  const Json fields = node.value(is_instance ? "state" : "dict", Json::object());
  for (const auto& field : fields.items()) {
    const std::string& key = field.key();
    const bool is_registry =
        is_instance && (key == "_parameters" || key == "_buffers" || key == "_modules");
    auto rest = path_to(argument, field.value(), is_registry);
    if (!rest) continue;
    if (is_registry) return rest;
    if (!is_instance && !has_attributes) return fmt::format("[{}]{}", dump_json(key), *rest);
    return (is_python_name(key) ? "." + key : "[" + key + "]") + *rest;
  }
  return std::nullopt;
}

// A tensor inside an object is an argument only to layoutfuzz: self_weight is self.weight.
std::string expression_for(const Reproducer& finding, const std::string& argument) {
  if (!finding.definition.contains("/spec/objects"_json_pointer)) return argument;
  const Json& objects = finding.definition["spec"]["objects"];
  const Json given = finding.input.value("args", Json::object());
  for (const auto& item : given.items()) {
    if (!item.value().is_string() || !objects.contains(item.value().get<std::string>())) continue;
    if (const auto path = path_to(argument, objects[item.value().get<std::string>()]))
      return item.key() + *path;
  }
  return argument;
}

ArgumentRow row_of(const std::string& op, const std::string& argument, const ArgumentTally& seen,
                   const OperatorDigest& digest) {
  ArgumentRow row{op, argument};
  row.refused = names_in(seen.refused | seen.raised);
  row.has_few_cases = digest.has_few_cases();
  std::vector<Blame> blames;
  ClassSet blamed = 0;
  const Reproducer* silent = nullptr;
  for (const Reproducer* finding : digest.findings) {
    for (const Condition& condition : finding->trigger.conditions()) {
      const std::optional<Blame> blame = blame_of(condition.property);
      if (!blame || condition.subject.name != argument) continue;
      const bool is_loud = finding->kind == Kind::kError;
      add_once(is_loud ? row.refused : row.wrong, condition.property_text());
      blamed |= blame->classes;
      if (is_loud) continue;
      blames.push_back(*blame);
      silent = finding;
    }
  }
  // A class that passed once may still fail in another shape, and is then not to be relied on.
  row.right = names_in(seen.right & ~(blamed | seen.wrong | seen.refused | seen.raised) &
                       ~set_of(LayoutClass::kEmpty, LayoutClass::kRankZero));
  if (silent == nullptr) return row;
  row.guard = guard_for(expression_for(*silent, argument), blames, is_gradient(*silent, argument));
  row.contract = contract_for(blames);
  return row;
}

}  // namespace

std::string describe_right(const ArgumentRow& row) {
  const bool is_doubtful = row.has_few_cases && !row.right.empty();
  return (is_doubtful ? "too few cases to tell; so far " : "") + join(row.right);
}

std::vector<ArgumentRow> argument_table(const Summary& summary) {
  std::vector<ArgumentRow> rows;
  std::set<std::string> faulty;
  for (const auto& [op, digest] : digest_operators(summary)) {
    if (digest.record == nullptr) continue;
    const std::vector<std::string>& names = digest.record->argument_names;
    for (std::size_t i = 0; i < std::min(names.size(), kMaxTalliedArguments); ++i) {
      if (names[i].empty()) continue;
      ArgumentRow row = row_of(op, names[i], digest.record->tally.arguments[i], digest);
      if (!row.wrong.empty()) faulty.insert(op);
      if (!row.right.empty() || !row.refused.empty() || !row.wrong.empty())
        rows.push_back(std::move(row));
    }
  }
  std::ranges::stable_partition(rows,
                                [&](const ArgumentRow& row) { return faulty.contains(row.op); });
  return rows;
}

}  // namespace layoutfuzz
