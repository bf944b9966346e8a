#include <boost/asio/post.hpp>

#include "agent/link/agent.h"
#include "tests/agent/attempt_fixture.h"

namespace regatta {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The test plays the server.
class AgentTest : public AttemptTest {
 protected:
  void Start() {
    agent.reset();
    const auto open = [this](boost::asio::io_context&, Endpoint&, Stream::Handlers handlers) {
      stream = std::move(handlers);
      return std::make_unique<FakeStream>(*this);
    };
    agent.emplace(io, settings, Endpoint{.address = "127.0.0.1:1"}, monitor,
                  Agent::Dependencies{clock, open, Starter()});
  }

  void Receive(const std::string& message) {
    stream.on_message(FromText<v1::ConnectResponse>(message));
    clock.Advance();
  }
  void Welcome(const std::string& verdicts = "") {
    Receive("welcome { heartbeat_interval { seconds: 5 } " + verdicts + " }");
  }
  void Assign() {
    Receive("assignment { attempt { run_id: 7 number: 1 } task { workload: 'command' device: 'cpu' } }");
  }
  void Close(const Error& why = Unavailable("cut")) {
    std::exchange(stream, {}).on_closed(why);
    clock.Advance();
  }

  void StartRunning() {
    Start();
    Welcome();
    Assign();
    Sent();
  }

  // The kinds of message since the last call. `last` keeps the newest of each kind.
  std::vector<std::string> Sent() { return std::exchange(kinds_, {}); }

  Stream::Handlers stream;
  bool cancelled = false;
  std::map<std::string, v1::ConnectRequest> last;
  std::optional<Agent> agent;

 private:
  class FakeStream final : public Stream {
   public:
    explicit FakeStream(AgentTest& test) : test_(test) {}

    bool writable() const override { return true; }
    void Write(v1::ConnectRequest request) override {
      const std::string kind(
          v1::ConnectRequest::descriptor()->FindFieldByNumber(request.message_case())->name());
      test_.kinds_.push_back(kind);
      test_.last[kind] = std::move(request);
      boost::asio::post(test_.io, [&test = test_] {
        if (test.stream.on_writable) test.stream.on_writable();
      });
    }
    void Cancel() override { test_.cancelled = true; }

   private:
    AgentTest& test_;
  };

  std::vector<std::string> kinds_;
};

TEST_F(AgentTest, AsksForWorkOnceAndSendsAHeartbeatAtEachInterval) {
  Start();
  clock.Advance(1min);
  EXPECT_THAT(Sent(), ElementsAre("hello"));
  Welcome();
  EXPECT_THAT(Sent(), ElementsAre("heartbeat", "ready"));
  clock.Advance(14s);
  EXPECT_THAT(Sent(), ElementsAre("heartbeat", "heartbeat"));
}

TEST_F(AgentTest, ReportsAfterTheWholeLogAndTakesNoWorkUntilTheReportIsSettled) {
  StartRunning();
  processes.back().handlers.on_output("one ");
  processes.back().handlers.on_output("two");
  clock.Advance(199ms);
  EXPECT_THAT(Sent(), IsEmpty());
  End(processes.back(), Succeeded(3));
  EXPECT_THAT(Sent(), ElementsAre("output", "report"));
  EXPECT_EQ(last["output"].output().data(), "one two");

  Receive("settled { run_id: 7 number: 2 }");
  EXPECT_THAT(Sent(), IsEmpty());
  Receive("settled { run_id: 7 number: 1 }");
  EXPECT_THAT(Sent(), ElementsAre("ready"));
}

TEST_F(AgentTest, ARunGoesOnThroughAnOutageAndItsLogResumesWhereTheServerSays) {
  StartRunning();
  Close();
  processes.back().handlers.on_output("abcdef");
  clock.Advance(1s);
  EXPECT_FALSE(processes.back().stopped_with);
  End(processes.back(), Succeeded(3));
  EXPECT_EQ(last["hello"].hello().attempts(0).run_id(), 7);
  Welcome("verdicts { attempt { run_id: 7 number: 1 } keep: true log_size: 4 }");
  EXPECT_THAT(Sent(), ElementsAre("hello", "heartbeat", "output", "report"));
  EXPECT_EQ(last["output"].output().data(), "ef");
}

TEST_F(AgentTest, RetriesBackOffButStayWithinAHeartbeat) {
  Start();
  for (int outage = 0; outage < 10; ++outage) {
    Close();
    clock.Advance(5s);
    ASSERT_TRUE(stream.on_closed) << "it has not reconnected";
  }
  Close();
  clock.Advance(2499ms);
  EXPECT_FALSE(stream.on_closed);
}

TEST_F(AgentTest, AnAttemptThatTheServerGaveUpIsStopped) {
  StartRunning();
  Receive("abandon { run_id: 8 number: 1 }");
  EXPECT_FALSE(processes.back().stopped_with);
  Close();
  clock.Advance(1s);
  Welcome("verdicts { attempt { run_id: 7 number: 1 } keep: false }");
  End(processes.back(), Succeeded(3));
  EXPECT_EQ(last["report"].report().outcome().state(), v1::RUN_STATE_CANCELLED);
}

TEST_F(AgentTest, AfterARestartItReportsAFinishedRunsResultAndARunningOneAsLost) {
  for (const bool finished : {true, false}) {
    StartRunning();
    if (finished) End(processes.back(), Succeeded(3));
    last.clear();
    Start();
    Welcome();
    EXPECT_EQ(last["report"].report().outcome().has_result(), finished);
    EXPECT_EQ(last["report"].report().outcome().reason(), finished ? "" : "agent-lost");
    Receive("settled { run_id: 7 number: 1 }");
  }
}

TEST_F(AgentTest, ShuttingDownHandsTheRunBackAndWaitsThreeSecondsForTheServer) {
  StartRunning();
  agent->Shutdown();
  End(processes.back());
  EXPECT_EQ(last["report"].report().outcome().state(), v1::RUN_STATE_QUEUED);
  clock.Advance(2999ms);
  EXPECT_FALSE(cancelled);
  clock.Advance(1ms);
  EXPECT_TRUE(cancelled);
  Close();
  EXPECT_TRUE(io.stopped());
}

TEST_F(AgentTest, ARefusalStopsItInsteadOfARetry) {
  Start();
  Close(Forbidden("revoked"));
  EXPECT_TRUE(io.stopped());
  EXPECT_STREQ(agent->refusal().value().what(), "revoked");
}

TEST_F(AgentTest, AnEphemeralAgentLeavesOnlyOnceItHasBeenIdleForTheWholeTime) {
  settings.ephemeral = true;
  settings.longest_idle = 1min;
  StartRunning();
  clock.Advance(5min);
  End(processes.back(), Succeeded(3));
  Receive("settled { run_id: 7 number: 1 }");
  clock.Advance(59s);
  EXPECT_FALSE(last.contains("leave"));
  clock.Advance(1s);
  EXPECT_TRUE(last.contains("leave"));
}

TEST_F(AgentTest, ReportsHowLongAnAttemptTookByItsOwnClock) {
  StartRunning();
  clock.Advance(90s);
  End(processes.back(), Succeeded(1));
  EXPECT_EQ(last["report"].report().outcome().duration().seconds(), 90);
}

TEST_F(AgentTest, HandsARunBackAndTakesNoneWhileItCannotWrite) {
  Start();
  Welcome();
  std::filesystem::remove_all(settings.state / "scratch");
  const std::filesystem::path obstacle = scratch.Write("scratch", "");
  Assign();
  EXPECT_TRUE(processes.empty());
  EXPECT_EQ(last["report"].report().outcome().reason(), "agent-unfit");
  EXPECT_THAT(last["heartbeat"].heartbeat().state().holding_back(), testing::HasSubstr("takes no writes"));
  Sent();
  Receive("settled { run_id: 7 number: 1 }");
  EXPECT_THAT(Sent(), IsEmpty());
  std::filesystem::remove(obstacle);
  clock.Advance(5s);
  EXPECT_THAT(Sent(), ElementsAre("heartbeat", "ready"));
}

}  // namespace
}  // namespace regatta
