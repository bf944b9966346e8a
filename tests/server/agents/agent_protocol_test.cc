#include "base/durations.h"
#include "server/agents/agent_protocol.h"
#include "tests/server/fleet_fixture.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

// The test plays an agent named `b`. Time stands still, except for `now` and for leases that a test ends.
class AgentProtocolTest : public store::FleetTest {
 protected:
  AgentProtocolTest() { agent.set_id(RandomUuid()); }

  // Opens a new stream.
  void Open() {
    v1::Credential credential;
    credential.set_agent_id(agent.id());
    protocol = std::make_unique<AgentProtocol>(
        AgentProtocol::Server{database, metrics, server_id, store::kLease, [this] { return now; }},
        credential, [this](v1::ConnectResponse response) { sent.push_back(std::move(response)); });
  }

  void Hello(const std::string& attempts = "") {
    Open();
    auto request = FromText<v1::ConnectRequest>("hello { " + attempts + " }");
    *request.mutable_hello()->mutable_agent() = agent;
    protocol->Handle(request);
  }

  void Receive(const std::string& message) { protocol->Handle(FromText<v1::ConnectRequest>(message)); }

  JobId StartRun() {
    Hello();
    const JobId job = Submit("selector: 'name=b'");
    Receive("ready {}");
    return job;
  }

  static std::string Reading(int value) {
    return fmt::format("heartbeat {{ state {{ readings {{ value: {} }} }} }}", value);
  }
  static std::string StoredReading() {
    return Sql("SELECT state #>> '{readings,0,value}' FROM agents WHERE name = 'b'");
  }

  v1::Agent agent = ExampleAgent("b");
  ServerMetrics metrics{database, server_id};
  AgentProtocol::Clock::time_point now;
  std::vector<v1::ConnectResponse> sent;
  std::unique_ptr<AgentProtocol> protocol;
};

constexpr const char* kFirstAttempt = "attempts { run_id: 1 number: 1 }";

TEST_F(AgentProtocolTest, AStreamStartsWithOneHelloFromTheCredentialsOwnAgent) {
  Open();
  EXPECT_REFUSED(Receive("ready {}"), "opens with Hello");
  EXPECT_REFUSED(Receive("hello { agent { id: 'other' } }"), "another agent's");
  Hello();
  EXPECT_EQ(sent.at(0).welcome().heartbeat_interval().seconds(), 100);
  EXPECT_REFUSED(Receive("hello {}"), "only one");
}

TEST_F(AgentProtocolTest, WorkGoesOnlyToAnAgentThatIsReadyAndHasNone) {
  Hello();
  Submit("selector: 'name=b'", /*repeat=*/2);
  protocol->Wake();
  EXPECT_EQ(sent.size(), 1U);
  Receive("ready {}");
  EXPECT_EQ(sent.at(1).assignment().attempt().run_id(), 1);
  Receive("ready {}");
  protocol->Wake();
  EXPECT_EQ(sent.size(), 2U);
}

TEST_F(AgentProtocolTest, HoldingBackWithdrawsReady) {
  Hello();
  Receive("ready {}");
  Receive("heartbeat { state { holding_back: 'on battery' } }");
  Receive("heartbeat { state {} }");
  Submit("selector: 'name=b'");
  protocol->Wake();
  EXPECT_EQ(sent.size(), 1U);
}

TEST_F(AgentProtocolTest, StoresEverySecondHeartbeatOfAnIdleAgentAndEachOfABusyOne) {
  Hello();
  std::string stored;
  for (int beat = 1; beat <= 6; ++beat, now += FromProto(sent.front().welcome().heartbeat_interval())) {
    if (beat == 5) {
      Submit("selector: 'name=b'");
      Receive("ready {}");
    }
    Receive(Reading(beat));
    stored += StoredReading();
  }
  EXPECT_EQ(stored, "113356");
}

TEST_F(AgentProtocolTest, AReconnectKeepsAnAttemptThatIsListedAndRequeuesOneThatIsNot) {
  const JobId job = StartRun();
  Receive("output { attempt { run_id: 1 number: 1 } data: 'abc' }");
  Hello(kFirstAttempt);
  EXPECT_TRUE(sent.back().welcome().verdicts(0).keep());
  EXPECT_EQ(sent.back().welcome().verdicts(0).log_size(), 3);
  Hello();
  EXPECT_EQ(FirstRun(job).state(), v1::RUN_STATE_QUEUED);
  EXPECT_EQ(FirstRun(job).attempts(0).reason(), "agent-lost");
}

TEST_F(AgentProtocolTest, ACancelledRunIsAbandonedAtTheNextWake) {
  store::CancelJob(database, StartRun());
  protocol->Wake();
  EXPECT_EQ(sent.back().abandon().run_id(), 1);
}

TEST_F(AgentProtocolTest, AReportThatCannotBeStoredFailsTheRunAndIsSettledEachTimeItComes) {
  const JobId job = StartRun();
  for (int sending = 0; sending < 2; ++sending) {
    sent.clear();
    Receive("report { attempt { run_id: 1 number: 1 } outcome { state: RUN_STATE_RUNNING } }");
    EXPECT_EQ(sent.at(0).settled().run_id(), 1);
  }
  EXPECT_EQ(FirstRun(job).reason(), "bad-result");
}

TEST_F(AgentProtocolTest, ClosingAnOldStreamLeavesTheAgentOnlineOnItsNewOne) {
  Hello();
  const std::unique_ptr<AgentProtocol> old = std::move(protocol);
  Hello();
  const std::string online = "SELECT online_until > now() FROM agents WHERE name = 'b'";
  old->Close();
  EXPECT_EQ(Sql(online), "t");
  protocol->Close();
  EXPECT_EQ(Sql(online), "f");
}

TEST_F(AgentProtocolTest, AnAttemptWhoseLeaseRanOutGoesOnWhenItsAgentIsHeardAgain) {
  const JobId job = StartRun();
  LetLeasesRunOut();
  protocol->Wake();
  EXPECT_EQ(FirstRun(job).state(), v1::RUN_STATE_QUEUED);
  Receive("heartbeat {}");
  EXPECT_EQ(FirstRun(job).state(), v1::RUN_STATE_RUNNING);

  LetLeasesRunOut();
  Hello(kFirstAttempt);
  EXPECT_TRUE(sent.back().welcome().verdicts(0).keep());

  LetLeasesRunOut();
  Receive(
      "report { attempt { run_id: 1 number: 1 } outcome { state: RUN_STATE_SUCCEEDED result { metrics { key: "
      "'x' value { value: 1 } } } } }");
  EXPECT_EQ(FirstRun(job).state(), v1::RUN_STATE_SUCCEEDED);
  EXPECT_EQ(FirstRun(job).attempts_size(), 1);
  EXPECT_TRUE(std::ranges::none_of(sent, &v1::ConnectResponse::has_abandon));
}

TEST_F(AgentProtocolTest, AnAttemptIsAbandonedOnceAnotherAgentHasTakenItsRun) {
  Hello();
  Submit("any: true");
  Receive("ready {}");
  LetLeasesRunOut();
  Sql("UPDATE agents SET last_seen_at = now() - interval '1 hour' WHERE name = 'b'");
  store::ExpireLeases(database, store::kLease);
  EXPECT_EQ(Claim(a).number(), 2);
  Receive("heartbeat {}");
  EXPECT_EQ(sent.back().abandon().number(), 1);
}

TEST_F(AgentProtocolTest, OfTwoCopiesOfAnAgentTheOlderKeepsItsIdentity) {
  Hello("installation: 'original' uptime { seconds: 5000 }");
  EXPECT_REFUSED(Hello("installation: 'copy' uptime { seconds: 1 }"), "state folder was copied");
  Hello("installation: 'original' uptime { seconds: 0 }");
  Hello("installation: 'older' uptime { seconds: 60 }");
  EXPECT_EQ(Sql("SELECT installation FROM agents WHERE name = 'b'"), "older");
}

TEST_F(AgentProtocolTest, SpendEndsWhenTheAttemptEndsOnItsAgent) {
  Sql("INSERT INTO prices VALUES ('b', 'on-demand', '2020-01-01', 36, '')");
  const JobId job = StartRun();
  Sql("UPDATE attempts SET started_at = now() - interval '1 hour'");
  Receive(
      "report { attempt { run_id: 1 number: 1 } outcome { state: RUN_STATE_FAILED reason: 'error' duration { "
      "seconds: 100 } } }");
  EXPECT_DOUBLE_EQ(FirstRun(job).attempts(0).spend(), 1);
}

}  // namespace
}  // namespace regatta
