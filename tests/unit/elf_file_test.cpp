#include "support/elf_file.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

namespace layoutfuzz {
namespace {

TEST(ElfFile, NamesLibrariesAndSymbolsButNoOtherStrings) {
  const DynamicNames names = read_dynamic_names("/proc/self/exe");
  EXPECT_EQ(std::ranges::count(names.needed, "libc.so.6"), 1);
  EXPECT_EQ(std::ranges::count(names.symbols, "__libc_start_main"), 1);
  EXPECT_EQ(std::ranges::count(names.symbols, "a_string_of_this_program"), 0);
}

TEST(ElfFile, WhatCannotBeReadHasNoNames) {
  std::string start(4096, '\0');
  std::ifstream("/proc/self/exe").read(start.data(), std::ssize(start));
  const std::string cut_short = testing::TempDir() + "layoutfuzz-elf-" + std::to_string(getpid());
  std::ofstream(cut_short) << start;
  for (const std::string& path : {cut_short, cut_short + "-absent", testing::TempDir()})
    EXPECT_TRUE(read_dynamic_names(path).symbols.empty()) << path;
  std::filesystem::remove(cut_short);
}

}  // namespace
}  // namespace layoutfuzz
