#include "harness/triage/sanitizer_site.h"

#include <gtest/gtest.h>

#include <fstream>

namespace layoutfuzz {
namespace {

TEST(SanitizerSite, ComesFromAddressSanitizersSummary) {
  EXPECT_EQ(site_in_crash_log("#0 0x1 in other other.c:1\nSUMMARY: AddressSanitizer: "
                              "use-after-poison /src/k.cpp:17:9 in ops::neg<float>(float*)\n"),
            (Site{"/src/k.cpp", 17, "ops::neg"}));
}

TEST(SanitizerSite, IsAbsentWithoutALineOfTheKernel) {
  for (const char* place : {"(/lib/k.so+0x12) in neg",
                            "../../src/libsanitizer/interceptors.inc:827 in __interceptor_memcpy"})
    EXPECT_FALSE(site_in_crash_log(std::string("SUMMARY: AddressSanitizer: SEGV ") + place));
  EXPECT_FALSE(site_in_crash_log("Segmentation fault"));
  EXPECT_FALSE(site_in_memcheck_report(
      "Invalid __global__ read of size 4 bytes\n    at negate(float *)+0x70\n"
      "Invalid __global__ read of size 4 bytes\n    at other(float *)+0x70 in k.cu:3\n"));
}

TEST(SanitizerSite, IsTheFirstInvalidAccessUnderMemcheck) {
  EXPECT_EQ(site_in_memcheck_report(
                "Invalid __global__ write of size 4 bytes\n"
                "    at negate(const float *, float *, long)+0xd0 in /src/k.cu:12\n"
                "    by thread (1,0,0) in block (0,0,0)\n"
                "Invalid __global__ read of size 4 bytes\n    at other()+0x70 in /src/k.cu:30\n"),
            (Site{"/src/k.cu", 12, "negate"}));
}

TEST(SanitizerSite, AnIntrinsicBelongsToTheLineThatCallsIt) {
  const std::string toolkit = testing::TempDir() + "layoutfuzz-toolkit";
  std::filesystem::create_directories(toolkit);
  std::ofstream(toolkit + "/cuda_runtime_api.h").close();
  EXPECT_EQ(site_in_memcheck_report("Invalid __global__ read of size 4 bytes\n"
                                    "    at __ldg(const float *)+0x90 in " +
                                    toolkit +
                                    "/sm_32_intrinsics.hpp:134\n"
                                    "    Device Frame: negate(float *)+0x80 in /src/k.cu:9\n"),
            (Site{"/src/k.cu", 9, "negate"}));
  std::filesystem::remove_all(toolkit);
}

}  // namespace
}  // namespace layoutfuzz
