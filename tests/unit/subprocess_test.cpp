#include "support/subprocess.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

TEST(Subprocess, WordsArriveAsTheyAre) {
  EXPECT_EQ(output_of({"printf", "%s|", "a b", "$HOME", "'\n*", ""}), "a b|$HOME|'\n*||");
}

TEST(Subprocess, OutputMayExceedAPipe) {
  EXPECT_EQ(output_of({"head", "-c", "300000", "/dev/zero"}), std::string(300'000, '\0'));
}

TEST(Subprocess, AFailureGivesNoOutput) {
  EXPECT_EQ(output_of({"true"}), "");
  EXPECT_EQ(output_of({"false"}), std::nullopt);
  EXPECT_EQ(output_of({"layoutfuzz-has-no-such-program"}), std::nullopt);
}

}  // namespace
}  // namespace layoutfuzz
