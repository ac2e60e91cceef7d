#include "harness/supervisor/changes.h"

#include <gtest/gtest.h>

#include <fstream>

#include "generators/errors.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class Changes : public testing::Test {
 protected:
  void SetUp() override {
    std::string folder = testing::TempDir() + "layoutfuzz-XXXXXX";
    root_ = mkdtemp(folder.data());
    append("ops/sum.py", "def sum_dim(x): ...");
    append("ops/mean.py", "from ops.sum import (\n    sum_dim,\n)");
    append("ops/var.py", "import ops.mean");
    append("ops/SoftMaxKernel.cu", "#include \"common.h\"");
    append("ops/relu_kernel.cu", "#include \"common.h\"");
    append("ops/common.h", "");
    append("README.md", "");
    const std::string commit = "cd '" + root_.string() +
                               "' && git init -q && git add . && git -c user.name=test -c "
                               "user.email=test@example.invalid commit -qm Start";
    ASSERT_EQ(std::system(commit.c_str()), 0);  // NOLINT(bugprone-command-processor)
  }
  void TearDown() override { fs::remove_all(root_); }

  void append(const std::string& file, const std::string& line) const {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file, std::ios::app) << line << "\n";
  }
  Selection since(const std::string& revision = "HEAD") const {
    return changed_operators(root_ / "ops", revision, all_);
  }

  fs::path root_;
  Names all_{"aten::_softmax.out", "aten::mean.dim", "aten::relu_", "aten::sum", "aten::var"};
};

TEST_F(Changes, ProseSelectsNothing) {
  append("README.md", "More.");
  EXPECT_EQ(since().operators, Names{});
}

TEST_F(Changes, AnOperatorsFileSelectsAllItsForms) {
  append("ops/relu_kernel.cu", "// Changed.");
  append("ops/SoftMaxKernel.cu", "// Changed.");
  EXPECT_EQ(since().operators, (Names{"aten::_softmax.out", "aten::relu_"}));
}

TEST_F(Changes, ImportersAreSelectedAtAnyDistance) {
  append("ops/sum.py", "# Changed.");
  EXPECT_EQ(since().operators, (Names{"aten::mean.dim", "aten::sum", "aten::var"}));
}

TEST_F(Changes, AnOperatorWithoutAFileIsAlwaysInDoubt) {
  all_.emplace_back("aten::where");
  append("ops/var.py", "# Changed.");
  EXPECT_EQ(since().operators, (Names{"aten::var", "aten::where"}));
}

TEST_F(Changes, SharedCodeSelectsAll) {
  append("ops/common.h", "// Changed.");
  EXPECT_EQ(since().operators, all_);
  EXPECT_NE(since().reason.find("ops/common.h"), std::string::npos);
}

TEST_F(Changes, AnUnknownRevisionSelectsAll) {
  EXPECT_EQ(since("no such; revision").operators, all_);
  EXPECT_THROW(since("--output=x"), InputError);
}

}  // namespace
}  // namespace layoutfuzz
