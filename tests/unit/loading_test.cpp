#include "reports/export/loading.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

TEST(EnvironmentSetup, UnsetsAVariableWhoseValueIsEmpty) {
  Dependencies needs;
  EXPECT_EQ(environment_setup({.env = {{"A", "1"}, {"PYTHONPATH", ""}}}, false, needs),
            "import os\n\nos.environ[\"A\"] = \"1\"\nos.environ.pop(\"PYTHONPATH\", None)\n\n");
}

}  // namespace
}  // namespace layoutfuzz
