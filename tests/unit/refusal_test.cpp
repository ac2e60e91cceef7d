#include "oracles/verdict/refusal.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

using Form = Raised::Form;
using How = Ending::How;

How on_a_device(Form form, const std::string& text) {
  return ending_of({form, text, text}, false).how;
}

TEST(Refusals, SayWhatIsWrongWithTheInput) {
  for (const char* text :
       {"misaligned address", "input must be contiguous", "head_dim 48 is not supported",
        "Expected is_cuda() to be true, but got false", "the launch needs 16-byte rows",
        "\"neg_cuda\" not implemented for 'Bool'", "Unsupported dtype Double",
        "non-contiguous input: cannot launch"}) {
    EXPECT_EQ(on_a_device(Form::kCompiledCheck, text), How::kDeclined) << text;
    EXPECT_EQ(on_a_device(Form::kOwnRaise, text), How::kDeclined) << text;
  }
}

TEST(Refusals, AreNeverARuntimesErrorOrAnInternalAssert) {
  for (const char* text :
       {"CUDA error: misaligned address", "HIP error: invalid argument", "hipErrorNotSupported",
        "CUBLAS_STATUS_NOT_SUPPORTED when calling cublasSgemm", "xdnn::add returned ret = 2",
        "call aclnnAdd failed, error code is 507015", "size > 0 INTERNAL ASSERT FAILED"}) {
    for (const Form form : {Form::kRefusal, Form::kOwnRaise, Form::kCompiledCheck})
      EXPECT_EQ(on_a_device(form, text), How::kRaised) << text;
  }
}

TEST(Refusals, AreNotAssumedOfADeviceThatSpeaksInItsOwnWords) {
  for (const char* text : {"DMA engine 3 halted", "watchdog bit",
                           "failed to launch on the input tensor", "0xDEAD0042"})
    EXPECT_EQ(on_a_device(Form::kCompiledCheck, text), How::kRaised) << text;
  EXPECT_EQ(on_a_device(Form::kAccident, "input must be contiguous"), How::kRaised);
}

TEST(Refusals, AreNotABrokenInstallation) {
  EXPECT_EQ(on_a_device(Form::kAccident, "libnpu.so: cannot open shared object file"),
            How::kBroken);
  EXPECT_EQ(on_a_device(Form::kCompiledCheck, "CUDA error: no kernel image is available"),
            How::kBroken);
}

TEST(Refusals, ComeFromTheLineThatThrew) {
  const std::string text =
      "only float\nException raised from neg at /src/neg.cu:12 (most recent call first):\nfault";
  const Ending ending = ending_of({Form::kCompiledCheck, "only float", text, "neg.py:3"}, false);
  EXPECT_EQ(ending.how, How::kDeclined);
  EXPECT_EQ(ending.origin, "/src/neg.cu:12");
  EXPECT_EQ(ending_of({Form::kRefusal, "", "", "neg.py:3"}, true).origin, "neg.py:3");
}

}  // namespace
}  // namespace layoutfuzz
