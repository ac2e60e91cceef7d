#include "generators/spec/target_name.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace layoutfuzz {
namespace {

TEST(TargetName, SplitsEveryFormAndJoinsItAgain) {
  struct Example {
    const char *target, *file, *member;
  };
  for (const auto& [target, file, member] :
       std::initializer_list<Example>{{"aten", "", ""},
                                      {"py:package.module:Class.method", "", "Class.method"},
                                      {"py:a:b/kernels.py:neg", "a:b/kernels.py", "neg"},
                                      {"py:build/extension.so:neg", "build/extension.so", "neg"},
                                      {"lib:a:b/kernels.so", "a:b/kernels.so", ""},
                                      {"lib:kernels.so:fast", "kernels.so", "fast"}}) {
    const TargetName name = parse_target_name(target);
    EXPECT_EQ(name.file(), file);
    EXPECT_EQ(name.member, member);
    EXPECT_EQ(name.text(), target);
  }
}

TEST(TargetName, RefusesAMissingPart) {
  for (const char* target : {"py:", "py:kernels.py", "py:kernels.py:", "py::neg", "lib:"})
    EXPECT_THROW(parse_target_name(target), InputError) << target;
}

}  // namespace
}  // namespace layoutfuzz
