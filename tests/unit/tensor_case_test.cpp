// Seeded properties of the generator, the shrinker and a case's JSON form.
#include <gtest/gtest.h>

#include <set>

#include "generators/case/case_json.h"
#include "generators/case/layout_class.h"
#include "generators/domain/domain.h"
#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"
#include "tests/unit/predicate_probe.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

Json definition() {
  return parse_json(R"json({"name": "custom::blend", "spec": {"ops": "blend", "dtypes": "all",
    "args": {"x": {"shape": "shape()"}, "y": {"shape": "x"},
             "out": {"shape": "x", "role": "output"}}}})json");
}

template <class Visit>
void for_each_call(std::int64_t groups, DrawSettings settings, Visit visit) {
  const SpecSource source(make_operator(definition()));
  for (std::int64_t number = 0; number < groups; ++number) {
    settings.guard = number % 5 == 4;
    Group group = Group::numbered(source, settings, number, {});
    for (std::int64_t index = 0; group.exists() && index < kGroupSize; ++index)
      visit(group.variant(index));
  }
}

TEST(Generator, StartsWithTheFourLayoutsOfSevenBySeventeen) {
  std::vector<Layout> layouts;
  for_each_call(1, {}, [&](const Call& call) { layouts.push_back(call.tensors[0].layout); });
  layouts.resize(4);
  const Dims sizes{7, 17};
  EXPECT_EQ(layouts, (std::vector<Layout>{
                         {sizes, {17, 1}}, {sizes, {1, 7}}, {sizes, {35, 2}, 1}, {sizes, {0, 1}}}));
}

TEST(Generator, KeepsViewsInStorageAndWrittenElementsApart) {
  ClassSet seen = 0;
  for_each_call(600, {.seed = 1, .max_elements = 300}, [&](const Call& call) {
    seen |= classify(call);
    for (const Tensor& tensor : call.tensors) {
      const std::int64_t capacity = call.capacity(tensor);
      std::set<std::int64_t> addresses;
      for (std::int64_t i = 0; i < tensor.layout.numel(); ++i)
        addresses.insert(tensor.layout.address_of(i));
      ASSERT_LE(tensor.layout.numel(), 300);
      ASSERT_TRUE(addresses.empty() || (*addresses.begin() >= 0 && *addresses.rbegin() < capacity));
      ASSERT_TRUE(call.name_of(tensor) != "out" || std::ssize(addresses) == tensor.layout.numel());
    }
  });
  // A custom operator is spared the neg bit.
  EXPECT_EQ(seen, (ClassSet{1} << kLayoutClassCount) - 1 - set_of(kNeg));
}

TEST(Generator, CrossesOnlyViewsThatAreReadAndKeepsTheirRules) {
  const SpecSource source(make_operator(parse_json(R"json({"name": "custom::divide", "spec": {
    "ops": "divide", "args": {"x": "shape()", "y": {"shape": "shape()", "nonzero": true},
                              "out": {"shape": "x", "role": "output"}}}})json")));
  int crossed = 0;
  for (std::int64_t number = 0; number < 600; ++number) {
    Group group = Group::numbered(source, {.max_elements = 20}, number, {});
    for (std::int64_t index = 0; group.exists() && index < kGroupSize; ++index) {
      const Call& call = group.variant(index);
      ASSERT_TRUE(source.problem_of(call).is_valid()) << dump_json(to_json(Case{call, {}}));
      const Tensor& x = call.tensors[0];
      const Tensor& y = call.tensors[1];
      crossed += x.storage == y.storage && x.layout.strides != y.layout.strides ? 1 : 0;
    }
  }
  EXPECT_GE(crossed, 20);
}

TEST(Generator, SharesNoStorageAgainstAContract) {
  Json forbidding = definition();
  forbidding["spec"]["args"]["x"]["layout"] = "no shared storage";
  const SpecSource source(make_operator(forbidding));
  for (std::int64_t number = 0; number < 200; ++number) {
    Group group = Group::numbered(source, {.max_elements = 20}, number, {});
    for (std::int64_t index = 0; index < kGroupSize; ++index)
      ASSERT_FALSE(group.variant(index).shares_storage(0));
  }
}

TEST(Generator, DrawsACaseFromItsNumberAlone) {
  const SpecSource source(make_operator(definition()));
  for (std::int64_t number = 0; number < 40; ++number) {
    Group in_order = Group::numbered(source, {.max_elements = 100}, number, {});
    for (std::int64_t index = 0; index < kGroupSize; ++index) {
      Group alone = Group::numbered(source, {.max_elements = 100}, number, {});
      ASSERT_EQ(to_json(Case{alone.variant(index), {}}),
                to_json(Case{in_order.variant(index), {}}));
    }
  }
}

TEST(CaseJson, RoundTripsEveryByte) {
  for_each_call(150, {.seed = 2, .max_elements = 60}, [](const Call& call) {
    const Json written = to_json(Case{call, {call}});
    const Case read = case_from_json(parse_json(dump_json(written)));
    ASSERT_EQ(dump_json(to_json(read)), dump_json(written));
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      ASSERT_EQ(read.call.tensors[i].layout, call.tensors[i].layout);
      ASSERT_EQ(*read.call.tensors[i].values, *call.tensors[i].values) << dump_json(written);
      ASSERT_EQ(classify(read.call, i), classify(call, i));
    }
  });
}

struct Fault {
  std::string trigger;
  std::int64_t least_size;
  std::function<bool(const Call&)> shows;
};

TEST(Shrinker, EndsInTheSameLeastCaseFromAnyStart) {
  const auto has = [](const Call& call, std::size_t tensor, ClassSet classes) {
    return (classify(call, tensor) & classes) != 0;
  };
  const std::vector<Fault> faults{
      {"y: non_contiguous", 6, [&](const Call& call) { return has(call, 1, kNonContiguous); }},
      {"x: zero_stride, out: offset", 6,
       [&](const Call& call) {
         return has(call, 0, set_of(kZeroStride)) && has(call, 2, set_of(kOffset));
       }},
      {"out: permuted", 12, [&](const Call& call) { return has(call, 2, set_of(kPermuted)); }},
      {"x: spare_storage", 3,
       [&](const Call& call) { return has(call, 0, set_of(kSpareStorage)); }},
      {"x: nan", 3, [](const Call& call) {
         for (std::int64_t i = 0; i < call.tensors[0].layout.numel(); ++i) {
           if (is_nan(call.tensors[0].at(i))) return true;
         }
         return false;
       }}};
  const std::unique_ptr<Domain> domain = make_domain(definition());
  for (const Fault& fault : faults) {
    int starts = 0;
    for_each_call(300, {.seed = 3, .max_elements = 60}, [&](const Call& call) {
      if (!fault.shows(call)) return;
      ++starts;
      if (starts % 5 != 0 || starts > 40) return;
      PredicateProbe probe(fault.shows);
      const Json start = to_json(Case{call, {}});
      const Diagnosis diagnosis = domain->explain(domain->shrink(start, probe), probe);
      EXPECT_EQ(probe.run(diagnosis.minimal), ProbeResult::kFails);
      EXPECT_FALSE(diagnosis.is_cut_short);
      EXPECT_EQ(diagnosis.trigger.text(), fault.trigger) << dump_json(diagnosis.minimal);
      EXPECT_EQ(domain->size(diagnosis.minimal), fault.least_size) << dump_json(diagnosis.minimal);
      EXPECT_TRUE(domain->may_meet(start, diagnosis.trigger));
    });
    EXPECT_GE(starts, 20) << fault.trigger;
  }
}

}  // namespace
}  // namespace layoutfuzz
