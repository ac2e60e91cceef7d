#include "oracles/site/strays.h"

#include <gtest/gtest.h>

namespace layoutfuzz::traced {
namespace {

using Sign = Stray::Sign;

constexpr Address kStorage = 1 << 20;
constexpr std::int64_t kBytes = 4;

// One launch that is handed `x`, and loads these elements of its storage at each place in turn.
Trace loads(const Layout& layout, const std::vector<Dims>& places) {
  const TracedTensor x{"x", kStorage, layout.end() * kBytes, kBytes, layout};
  TracedLaunch launch{"kernel", {x}};
  for (const Dims& elements : places) {
    TracedAccess access{.place = std::ssize(launch.accesses), .width = 4};
    for (const std::int64_t element : elements) {
      access.lanes.push_back(std::ssize(access.lanes));
      access.addresses.push_back(kStorage + element * kBytes);
    }
    launch.accesses.push_back(std::move(access));
  }
  return {{x}, {launch}};
}

Layout stepped() { return {{2}, {2}}; }
Layout transposed() { return {{2, 2}, {1, 2}}; }

TEST(Strays, AKernelThatFollowsItsStridesHasNone) {
  EXPECT_TRUE(
      find_strays(loads(stepped(), {{0, 2}}), loads(Layout::packed({2}), {{0, 1}})).empty());
}

TEST(Strays, AReadOfAGapNamesTheElementThatWasMeant) {
  const std::vector<Stray> strays =
      find_strays(loads(stepped(), {{0, 2}, {0, 1}}), loads(Layout::packed({2}), {{0, 1}, {0, 1}}));
  ASSERT_EQ(strays.size(), 1);
  EXPECT_EQ(strays[0].place, 1);
  EXPECT_EQ(strays[0].sign, Sign::kLeavesTensor);
  EXPECT_EQ(strays[0].access, (StrayAccess{false, "x", 1, 2, {1}}));
}

TEST(Strays, AReadOfAnotherElementOfTheViewCounts) {
  const std::vector<Stray> strays = find_strays(loads(transposed(), {{0, 1, 2, 3}}),
                                                loads(Layout::packed({2, 2}), {{0, 1, 2, 3}}));
  ASSERT_EQ(strays.size(), 1);
  EXPECT_EQ(strays[0].sign, Sign::kWrongElement);
  EXPECT_EQ(strays[0].access, (StrayAccess{false, "x", 1, 2, {0, 1}}));
}

TEST(Strays, ALaunchThatComputesRightlyInMemoryOrderIsNotBlamed) {
  Trace failing = loads(transposed(), {{0, 1, 2, 3}});
  Trace twin = loads(Layout::packed({2, 2}), {{0, 1, 2, 3}});
  failing.launches[0].tensors[0].values = twin.launches[0].tensors[0].values = {1, 2, 3, 4};
  EXPECT_TRUE(find_strays(failing, twin).empty());
}

TEST(Strays, AnOverReadThatThePackedCallSharesIsUncertainAndComesLast) {
  const std::vector<Stray> strays = find_strays(loads(stepped(), {{0, 2, 4}, {0, 1}}),
                                                loads(Layout::packed({2}), {{0, 1, 2}, {0, 1}}));
  ASSERT_EQ(strays.size(), 2);
  EXPECT_EQ(std::pair(strays[0].place, strays[0].sign), std::pair(1L, Sign::kLeavesTensor));
  EXPECT_EQ(std::pair(strays[1].place, strays[1].sign), std::pair(0L, Sign::kOutside));
}

TEST(Strays, ACopyIsNotTakenForTheArgumentOfTheSameName) {
  Trace failing = loads(Layout::packed({2}), {{0, 2}});
  Trace twin = loads(Layout::packed({2}), {{0, 1}});
  failing.arguments[0].storage = twin.arguments[0].storage = 2 * kStorage;
  EXPECT_EQ(find_strays(failing, twin).at(0).access.tensor, "kernel's x");
}

TEST(Strays, ACrashIsLaidToTheFarthestAccess) {
  EXPECT_EQ(find_wildest(loads(stepped(), {{0, 3}, {1L << 30}, {5}})).value().place, 1);
  EXPECT_FALSE(find_wildest(loads(stepped(), {{0, 2}})));
}

}  // namespace
}  // namespace layoutfuzz::traced
