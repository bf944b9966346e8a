#include <gtest/gtest.h>

#include "agent/process/secret_mask.h"

namespace regatta {
namespace {

TEST(SecretMaskTest, MasksTheSameWhereverThePiecesEnd) {
  const std::string text = "a hf_abcdefgh b hf_abcdefghijklmn c pa\\\"ssword1 d hf_abc";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    SecretMask mask({{"A", "hf_abcdefgh"}, {"OVERLAPS", "efghijklmn"}, {"QUOTED", "pa\"ssword1"}});
    std::string masked;
    for (std::size_t start = 0; start < text.size(); start += size)
      masked += mask.Add(text.substr(start, size));
    EXPECT_EQ(masked + mask.Finish(), "a *** b *** c *** d hf_abc") << size;
  }
}

TEST(SecretMaskTest, MasksEachLineOfAKeyAndHoldsNoOtherTextBack) {
  SecretMask mask({{"KEY", "first line of it\r\nsecond line of it"}});
  EXPECT_EQ(mask.Add("> second line of it\n50%"), "> ***\n50%");
}

TEST(SecretMaskTest, MasksAsPythonPrintsIt) {
  SecretMask mask({{"KEY", R"(ab"cd\efgh)"}});
  EXPECT_EQ(mask.Add(R"(['ab"cd\\efgh'])"), "['***']");
}

}  // namespace
}  // namespace regatta
