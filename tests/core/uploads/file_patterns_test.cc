#include <gtest/gtest.h>

#include "base/error.h"
#include "core/uploads/file_patterns.h"

namespace regatta {
namespace {

TEST(FilePatternTest, MatchesAsAShellDoesAndTakesFoldersWhole) {
  using enum FilePattern::Match;
  EXPECT_EQ(FilePattern("out/*").Test("out/a.txt"), kYes);
  EXPECT_EQ(FilePattern("./out/").Test("out/deep/a.txt"), kYes);
  EXPECT_EQ(FilePattern("out/*").Test("out"), kPerhapsBelow);
  EXPECT_EQ(FilePattern("out/*").Test("out/.env"), kNo);
  EXPECT_EQ(FilePattern("*.png").Test("venv"), kNo);
  EXPECT_EQ(FilePattern("**/*.png").Test("a.png"), kYes);
  EXPECT_EQ(FilePattern("**/*.png").Test("a/b/c.png"), kYes);
  EXPECT_EQ(FilePattern("**/*.png").Test("a/b/c.txt"), kPerhapsBelow);
}

TEST(FilePatternTest, RefusesWhatLeavesTheFolder) {
  for (const char* text : {"", "/etc/passwd", "../x", "out/../../x", "~/.ssh"})
    EXPECT_THROW(FilePattern{text}, Error) << text;
}

}  // namespace
}  // namespace regatta
