#include "harness/gate/changes.h"

#include "support/errors.h"
#include "tests/unit/scratch_checkout.h"

namespace layoutfuzz {
namespace {

using Names = std::vector<std::string>;

class Selecting : public ScratchCheckout {
 protected:
  Selection since(const std::string& revision = "HEAD") const {
    return changed_operators(root_, revision, all_, loaded_);
  }
  void expect_all(const std::string& because) const {
    const Selection selection = since();
    EXPECT_EQ(selection.operators, all_);
    EXPECT_NE(selection.reason.find(because), std::string::npos) << selection.reason;
  }

  Names all_;
  LoadedCode loaded_;
};

// Sources of a target that names no file, as aten does.
class Changes : public Selecting {
 protected:
  void SetUp() override {
    Selecting::SetUp();
    all_ = {"aten::_softmax.out", "aten::mean.dim", "aten::relu_", "aten::sum", "aten::var"};
    append("ops/sum.py", "def sum_dim(x): ...");
    append("ops/mean.py", "from ops.sum import (\n    sum_dim,\n)");
    append("ops/var.py", "import ops.mean");
    append("ops/SoftMaxKernel.cu", "#include \"common.h\"\nvoid softmax(float* x) { *x = 1; }");
    append("ops/relu_kernel.cu", "#include \"common.h\"\nvoid relu(float* x) { *x = 0; }");
    append("ops/common.h");
    commit();
  }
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

TEST_F(Changes, ARangeSelectsAll) { EXPECT_EQ(since("HEAD..HEAD").operators, all_); }

TEST_F(Changes, NoChangeVouchesOnlyForOperatorsInTheCheckout) {
  all_.emplace_back("aten::where");
  EXPECT_EQ(since().operators, Names{"aten::where"});
}

TEST_F(Changes, NativeCodeIsReachedWithoutAnInclude) {
  append("ops/relu_kernel.cu", "namespace ops {\nfloat clip(float x) { return x; }\n}");
  commit();
  append("ops/relu_kernel.cu", "// Changed.");
  EXPECT_EQ(since().operators, Names{"aten::relu_"});

  append("ops/SoftMaxKernel.cu", "namespace ops { float clip(float); }");
  commit();
  append("ops/relu_kernel.cu", "// Changed.");
  EXPECT_EQ(since().operators, (Names{"aten::_softmax.out", "aten::relu_"}));

  append("ops/common.h", "float clip(float);");
  commit();
  append("ops/relu_kernel.cu", "// Changed.");
  expect_all("ops/common.h");
}

// A package that re-exports a file for each operator.
class PackageChanges : public Selecting {
 protected:
  void SetUp() override {
    Selecting::SetUp();
    all_ = {"aten::abs", "aten::mean", "aten::sum"};
    append(".gitignore", "generated*\n__pycache__/\n.venv/");
    loaded_.target = append("gems/__init__.py",
                            "from gems.ops import *\nTABLE = (('abs', abs), ('sum', total))");
    loaded_.packages = {{"gems", loaded_.target}};
    loaded_.files = {
        loaded_.target,
        append("gems/ops/__init__.py",
               "from .abs import abs\nfrom .mean import mean\nfrom .sum import total\n"
               "__all__ = ['abs', 'mean', 'total']"),
        append("gems/utils.py", "def launch(x): ..."),
        append("gems/ops/abs.py", "from gems.utils import launch\ndef abs(x): return x.sum()"),
        append("gems/ops/mean.py", "from gems import utils\ndef mean(x): ..."),
        append("gems/ops/sum.py", "from ..utils import launch\ndef total(x): ...\nBLOCK = 8")};
    append("tests/conftest.py", "import importlib\nimportlib.import_module(name)");
    commit();
  }
  void change_sum() const {
    commit();
    append("gems/ops/sum.py", "# Changed.");
  }
};

TEST_F(PackageChanges, ReExportsAloneDoNotWiden) {
  change_sum();
  EXPECT_EQ(since().operators, Names{"aten::sum"});
}

TEST_F(PackageChanges, ProseAndLitterSelectNothing) {
  for (const char* file : {"README.md", "gems/README.md", "baseline.json", "out/summary.json",
                           "gems/__pycache__/utils.cpython-311.pyc", ".venv/pyvenv.cfg",
                           ".venv/bin/utils.py", "generated/unused.py"})
    append(file, "More.");
  EXPECT_EQ(since().operators, Names{});
}

TEST_F(PackageChanges, EveryRouteToTheChangeIsFollowed) {
  const std::vector<std::pair<std::string, std::string>> routes = {
      {"", "from gems import total"},
      {"", "from . import total as add_up"},
      {"", "from gems.ops import *"},
      {"", "from . import *"},
      {"", "import gems"},
      {"", "from gems import ops"},
      {"", "def late():\n    if True: from gems import \\\n total"},
      {"", "import os; from gems.ops import (  # (\n    total,\n)"},
      {"", "importlib.import_module(name)"},
      {"", "sys.modules[name]"},
      {"", "utils.REGISTRY['sum']"},
      {"from .sum import total as add_up", "from gems import add_up"},
      {"from .sum import *", "from gems.ops import BLOCK"},
      {"add_up = total", "from gems.ops import add_up"},
      {"def add_up(x): return total(x)", "from gems.ops import add_up"},
      {"TABLE = {\n    'mean.dim': total,\n}", ""},
  };
  shell("git tag start");
  for (const auto& [in_package, in_mean] : routes) {
    shell("git reset -q --hard start");
    append("gems/ops/__init__.py", in_package);
    append("gems/ops/mean.py", in_mean);
    change_sum();
    EXPECT_EQ(since().operators, (Names{"aten::mean", "aten::sum"})) << in_package << in_mean;
  }
}

TEST_F(PackageChanges, ARemovedDefinitionCounts) {
  append("gems/ops/sum.py", "def mean(x): ...");
  commit();
  shell("git checkout -q HEAD^ -- gems/ops/sum.py");
  EXPECT_EQ(since().operators, (Names{"aten::mean", "aten::sum"}));
}

TEST_F(PackageChanges, ANewImportCounts) {
  append("gems/ops/sum.py", "from torch import mean");
  EXPECT_EQ(since().operators, (Names{"aten::mean", "aten::sum"}));
}

TEST_F(PackageChanges, ALazyPackageSelectsAll) {
  append("gems/ops/__init__.py", "def __getattr__(name): ...");
  change_sum();
  expect_all("gems/ops/__init__.py");
}

TEST_F(PackageChanges, ATargetThatReachesTheChangeSelectsAll) {
  loaded_.target = append("kernels.py", "from gems import total\ndef run(x): ...");
  change_sum();
  expect_all("kernels.py");
  loaded_.target = root_ / "gems/ops/sum.py";
  expect_all("gems/ops/sum.py");
}

TEST_F(PackageChanges, AReferenceThatReachesTheChangeSelectsAll) {
  loaded_.files.push_back(append("references.py", "from gems import total"));
  change_sum();
  expect_all("references.py");
}

TEST_F(PackageChanges, LoadedFilesThatGitCannotSeeSelectAll) {
  for (const std::string file : {"generated/neg.py", "generated.so", "spec.json", "../far.py"}) {
    loaded_.files.push_back(append(file));
    expect_all(loaded_.files.back().filename().string());
    loaded_.files.pop_back();
    shell("rm " + file);
  }
}

TEST_F(PackageChanges, AnInstalledCopySelectsAll) {
  loaded_ = {.target = append("wrapper.py"),
             .packages = {{"gems", append("../site-packages/gems/__init__.py")}}};
  commit();
  expect_all("instead of");
}

TEST_F(PackageChanges, FilesThatMayBeLoadedLaterSelectAll) {
  append("gems/utils.py", "def late(gpu):\n    import generated_tiles\n    open(f'{gpu}.yaml')");
  commit();
  for (const std::string file : {"generated_tiles.py", "a100.yaml", "gems/blocks.txt"}) {
    append(file);
    expect_all(file);
    shell("rm " + file);
  }
}

TEST_F(PackageChanges, FilesThatGitIsToldToSkipSelectAll) {
  for (const std::string mark : {"assume-unchanged", "skip-worktree"}) {
    shell("git update-index --" + mark + " gems/utils.py");
    expect_all("gems/utils.py");
    shell("git update-index --no-" + mark + " gems/utils.py");
  }
}

TEST_F(PackageChanges, ARenamedFileSelectsAll) {
  shell("git mv gems/ops/sum.py gems/ops/sum_kernel.py");
  loaded_.files.pop_back();
  expect_all("removed or renamed");
}

TEST_F(PackageChanges, LinksSelectAll) {
  shell("ln -s sum.py gems/ops/other.py");
  commit();
  EXPECT_EQ(since().operators, Names{});
  change_sum();
  expect_all("gems/ops/other.py");

  append("../far.py");
  shell("ln -sf ../../../far.py gems/ops/other.py");
  commit();
  expect_all("gems/ops/other.py");
}

TEST_F(PackageChanges, SubmodulesSelectAll) {
  const auto inner = append("tiles/neg.py");
  shell("git -C tiles init -q && git config diff.ignoreSubmodules all");
  commit("tiles");
  commit();
  EXPECT_EQ(since().operators, Names{});
  EXPECT_EQ(changed_operators(root_ / "tiles", "HEAD", all_, {.target = inner}).operators, all_);
  append("tiles/neg.py", "# Changed.");
  expect_all("tiles changed");
}

}  // namespace
}  // namespace layoutfuzz
