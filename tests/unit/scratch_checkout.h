// A git checkout in a temporary folder, with room beside it for what lies outside.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace layoutfuzz {

class ScratchCheckout : public testing::Test {
 protected:
  void SetUp() override {
    std::string folder = testing::TempDir() + "layoutfuzz-XXXXXX";
    root_ = std::filesystem::canonical(mkdtemp(folder.data())) / "checkout";
    append("README.md", "");
    shell("git init -q");
  }
  void TearDown() override { std::filesystem::remove_all(root_.parent_path()); }

  // Returns the file's absolute path.
  std::filesystem::path append(const std::string& file, const std::string& line = "") const {
    std::filesystem::path path = (root_ / file).lexically_normal();
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::app) << line << "\n";
    return path;
  }
  void shell(const std::string& command) const {
    const std::string line = "cd '" + root_.string() + "' && " + command;
    ASSERT_EQ(std::system(line.c_str()), 0) << command;  // NOLINT(bugprone-command-processor)
  }
  void commit(const std::string& folder = ".") const {
    shell("cd " + folder +
          " && git add . 2>/dev/null && git -c user.name=test -c user.email=test@example.invalid "
          "commit -qm Change --allow-empty");
  }

  std::filesystem::path root_;
};

}  // namespace layoutfuzz
