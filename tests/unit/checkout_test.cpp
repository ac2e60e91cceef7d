#include "harness/gate/checkout.h"

#include "tests/unit/scratch_checkout.h"

namespace layoutfuzz {
namespace {

using OtherCopies = ScratchCheckout;

TEST_F(OtherCopies, AnInstalledPackageIsReportedOnce) {
  const auto own = append("src/gems/__init__.py");
  append("src/gems/neg.py");
  commit();
  for (const std::string site : {"../site/", ".venv/lib/site-packages/"}) {
    const auto installed = append(site + "gems/__init__.py");
    const auto copies = other_copies(
        root_ / "src", {.target = append(site + "gems/neg.py"), .packages = {{"gems", installed}}});
    ASSERT_EQ(copies.size(), 1U);
    EXPECT_EQ(copies[0].loaded, installed);
    EXPECT_EQ(copies[0].in_checkout, own);
  }
  EXPECT_TRUE(other_copies(root_, {.target = own, .packages = {{"gems", own}}}).empty());
}

TEST_F(OtherCopies, ATargetsModuleOrLibraryIsFoundInAnyFolder) {
  append("tools/kernels.py");
  append("prebuilt/libneg.so");
  commit();
  EXPECT_EQ(other_copies(root_, {.target = append("../kernels.py")}).size(), 1U);
  EXPECT_EQ(other_copies(root_, {.target = append("../libneg.so.1")}).size(), 1U);
  EXPECT_TRUE(other_copies(root_.parent_path(), {.target = append("../kernels.py")}).empty());
}

TEST_F(OtherCopies, NamesakesAreNoCopies) {
  for (const char* file : {"tests/yaml.py", "tests/stubs/yaml/__init__.py", "yaml.md",
                           "gems/__init__.py", "gems/yaml/__init__.py", "tools/six.py"})
    append(file);
  commit();
  const LoadedCode loaded{
      .packages = {{"yaml", append("../yaml/__init__.py")}, {"six", append("../six.py")}}};
  EXPECT_TRUE(other_copies(root_, loaded).empty());
}

TEST_F(OtherCopies, ALinkToTheLoadedFileIsNoCopy) {
  const auto target = append("../kernels.py");
  shell("ln -s ../kernels.py kernels.py");
  commit();
  EXPECT_TRUE(other_copies(root_, {.target = target}).empty());
}

}  // namespace
}  // namespace layoutfuzz
