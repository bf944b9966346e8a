#include <gmock/gmock.h>

#include "agent/link/spool.h"
#include "core/types/limits.h"
#include "system/files.h"
#include "tests/support/messages.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

class SpoolTest : public testing::Test {
 protected:
  SpoolTest() { spool.Begin(report.attempt()); }

  std::optional<Spool::Report> AfterRestart() const { return Spool(folder.path()).Recover(); }

  Scratch folder;
  Spool spool{folder.path()};
  Spool::Report report =
      FromText<Spool::Report>("attempt { run_id: 7 number: 2 } outcome { state: RUN_STATE_SUCCEEDED }");
};

TEST_F(SpoolTest, RecoversAnUnfinishedAttemptAsLostWithItsLog) {
  spool.AppendLog("last words");
  EXPECT_EQ(AfterRestart()->outcome().reason(), "agent-lost");
  EXPECT_EQ(AfterRestart()->attempt().number(), 2);
  Spool restarted(folder.path());
  restarted.Recover();
  EXPECT_EQ(restarted.ReadLog(5, 100), "words");
}

TEST_F(SpoolTest, KeepsAResultUntilItIsCleared) {
  spool.Finish(report);
  EXPECT_EQ(AfterRestart()->outcome().state(), v1::RUN_STATE_SUCCEEDED);
  spool.Clear();
  EXPECT_FALSE(AfterRestart());
}

TEST_F(SpoolTest, DropsAReportThatIsCutShortOrChangedAnywhere) {
  spool.Finish(report);
  const std::string whole = ReadFile(folder.path() / "report").value();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] + 1);
    for (const std::string& damaged : {whole.substr(0, at), changed}) {
      folder.Write("report", damaged);
      EXPECT_FALSE(AfterRestart()) << at;
    }
  }
}

TEST_F(SpoolTest, KeepsBothEndsOfAnEndlessLog) {
  spool.AppendLog("first");
  for (int i = 0; i < 100; ++i) spool.AppendLog(std::string(100'000, '.'));
  spool.AppendLog("last");
  spool.Finish(report);
  const std::string log = spool.ReadLog(0, SIZE_MAX);
  const std::string gap = "\n[regatta dropped " +
                          std::to_string(10'000'009 - limits::kLogHeadBytes - limits::kLogTailBytes) +
                          " bytes here]\n";
  EXPECT_TRUE(log.starts_with("first") && log.ends_with("last"));
  EXPECT_EQ(log.find(gap), limits::kLogHeadBytes);
  EXPECT_EQ(log.size(), limits::kLogHeadBytes + gap.size() + limits::kLogTailBytes);
}

}  // namespace
}  // namespace regatta
