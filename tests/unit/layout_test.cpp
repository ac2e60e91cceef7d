#include "generators/case/layout.h"

#include <gtest/gtest.h>

#include <cmath>

#include "generators/case/construction.h"
#include "generators/case/layout_class.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

TEST(Layout, ClassifiesStrides) {
  EXPECT_EQ(classify_strides({{7, 17}, {17, 1}}), 0U);
  EXPECT_EQ(classify_strides({{7, 17}, {1, 7}}), set_of(kPermuted));
  EXPECT_EQ(classify_strides({{7, 17}, {35, 2}}), set_of(kStepped, kPadded));
  EXPECT_EQ(classify_strides({{7, 17}, {33, 2}}), set_of(kStepped));
  EXPECT_EQ(classify_strides({{7, 17}, {0, 1}}), set_of(kZeroStride));
  EXPECT_EQ(classify_strides({{2, 1}, {2, 1}}), set_of(kPadded));
  EXPECT_EQ(classify_strides({{3, 3}, {1, 1}}), set_of(kOverlapping));
  EXPECT_EQ(classify_strides({{2, 1, 3}, {3, 99, 1}}), set_of(kSizeOneStride));
  EXPECT_EQ(classify_strides({{1, 2, 1, 2}, {4, 1, 4, 2}}), set_of(kPermuted, kChannelsLast));
}

TEST(Layout, RefittingKeepsTheCharacter) {
  EXPECT_EQ((Layout{{7, 17}, {1, 7}}.refitted({2, 3}).strides), (Dims{1, 2}));
  EXPECT_EQ((Layout{{7, 17}, {35, 2}}.refitted({2, 3}).strides), (Dims{7, 2}));
  EXPECT_EQ((Layout{{7, 17}, {0, 1}}.refitted({2, 3}).strides), (Dims{0, 1}));
}

TEST(Layout, IsWrittenAsAPersonWould) {
  EXPECT_EQ(find_idiom({{7, 17}, {1, 7}}).suffix, ".t()");
  EXPECT_EQ(find_idiom({{7, 17}, {35, 2}, 1}).suffix, "[:, 1::2]");
  EXPECT_EQ(find_idiom({{7, 17}, {33, 2}}).suffix, "[:, ::2]");
  EXPECT_EQ(find_idiom({{7, 17}, {0, 1}}).suffix, ".expand(7, 17)");
  EXPECT_EQ(find_idiom({{7, 17}, {17, 1}}, 8 * 17).suffix, "[:7]");
  EXPECT_EQ(find_idiom({{7, 17}, {17, 1}}, 8 * 17).buffer, (Dims{8, 17}));
  EXPECT_EQ(find_idiom({{2}, {0}}, 3).buffer, Dims{3});
  EXPECT_EQ(find_idiom({{3, 3}, {1, 1}}).suffix, ".as_strided((3, 3), (1, 1), 0)");
}

TEST(DType, EverySmallFloatSurvivesARoundTrip) {
  for (const DType dtype :
       {DType::kFloat16, DType::kBFloat16, DType::kFloat8E4M3, DType::kFloat8E5M2}) {
    for (std::uint32_t bits = 0; bits < 1U << (8 * element_bytes(dtype)); ++bits) {
      const Number number = read_number(dtype, reinterpret_cast<const std::byte*>(&bits));
      std::uint32_t again = 0;
      write_number(dtype, reinterpret_cast<std::byte*>(&again), number);
      ASSERT_TRUE(again == bits || is_nan(number)) << name_of(dtype) << " " << bits;
    }
  }
  const std::uint16_t half_third = 0x3555;
  EXPECT_EQ(read_number(DType::kFloat16, reinterpret_cast<const std::byte*>(&half_third)),
            0.333251953125);
}

}  // namespace
}  // namespace layoutfuzz
