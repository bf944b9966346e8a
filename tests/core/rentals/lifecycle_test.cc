#include "core/rentals/lifecycle.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

// A machine on EC2 that costs a dollar a second, and was launched at second 0 for 1,000 s.
class RentalLifecycle : public testing::Test {
 protected:
  using State = ListedMachine::State;

  RentalLifecycle() { BeginLaunch(rental, absl::UnixEpoch(), waits); }

  void List(int second, std::optional<State> state) {
    std::vector<ListedMachine> machines;
    if (state) machines.push_back({.id = "i-1", .state = *state});
    ReconcileRental(rental, machines, absl::FromUnixSeconds(second), absl::FromUnixSeconds(second), waits);
  }

  RentalWaits waits{std::chrono::seconds(30)};
  v1::Rental rental =
      FromText<v1::Rental>("kind: 'ec2' number: 1 seconds: 1000 price { usd_per_hour: 3600 }");
};

TEST_F(RentalLifecycle, ALaunchWithoutAnAnswerIsGivenUpOnlyAfterMinutesOfAbsence) {
  FinishLaunch(rental, "Read timeout on endpoint URL", absl::FromUnixSeconds(60));
  List(359, std::nullopt);
  EXPECT_EQ(rental.state(), "launching");
  List(361, std::nullopt);
  EXPECT_EQ(rental.reason(), "launch-failed");
  EXPECT_TRUE(HasEnded(rental));

  List(500, State::kRunning);
  EXPECT_EQ(rental.state(), "ending");
  EXPECT_EQ(rental.spend(), 500);
}

TEST_F(RentalLifecycle, AFailedSetUpIsExplainedByTheLastLineOfItsLog) {
  NoteSetup(rental, "installing", "", absl::FromUnixSeconds(5));
  NoteSetup(rental, "failed", "See also x.log\n[2027-01-01 04:57:17.369] [agent] [critical] no PyTorch\n\n",
            absl::FromUnixSeconds(9));
  EXPECT_THAT(rental.message(), testing::HasSubstr("failed while installing: no PyTorch; "));
}

TEST_F(RentalLifecycle, AMachineIsBilledUntilItStopsAndEndedOnlyWhenTheProviderSaysSo) {
  FinishLaunch(rental, std::nullopt, absl::FromUnixSeconds(2));
  List(10, State::kRunning);
  EXPECT_EQ(rental.spend(), 60);
  AdvanceRental(rental, {.is_left = true}, absl::FromUnixSeconds(1000), waits);
  EXPECT_EQ(rental.reason(), "out-of-time");
  List(1010, State::kStopped);
  AdvanceRental(rental, {}, absl::FromUnixSeconds(1601), waits);
  EXPECT_TRUE(rental.overdue());
  List(1700, State::kEnded);
  EXPECT_EQ(rental.state(), "ended");
  EXPECT_FALSE(rental.overdue());
  EXPECT_EQ(rental.spend(), 1010);
}

TEST_F(RentalLifecycle, AnOutageOfTheServerIsNotBilledPastTheMargin) {
  List(10, State::kRunning);
  List(50000, State::kEnded);
  EXPECT_EQ(rental.spend(), 1120);
}

TEST_F(RentalLifecycle, AMachineThatIsSeenRunningPastItsMarginIsBilledInFull) {
  List(50000, State::kRunning);
  List(50010, State::kEnded);
  EXPECT_EQ(rental.spend(), 50010);
}

TEST(RentalProviders, TakeNoOtherOutputForAnEmptyList) {
  for (const char* kind : {"ec2", "skypilot", "slurm"}) {
    for (const char* output : {"", "{}", "null", "Please log in again\n", R"({"Reservations": [{"Inst)"})
      EXPECT_REFUSED(FindProviderKind(kind).read_list(output, "regatta-0"), "printed no list");
  }
}

TEST(RentalProviders, CallALaunchRefusedOnlyIfNothingCanHaveBeenLaunched) {
  const auto reason = [](const char* kind, const std::string& output) {
    return FindProviderKind(kind).read_refusal(output).value_or(Ending()).reason;
  };
  const auto ec2 = [&](const char* code) {
    return reason("ec2", fmt::format("An error occurred ({}) when calling the RunInstances operation "
                                     "(reached max retries: 2): No.\n",
                                     code));
  };
  EXPECT_EQ(ec2("InsufficientInstanceCapacity"), "no-capacity");
  EXPECT_EQ(ec2("VcpuLimitExceeded"), "quota");
  EXPECT_EQ(ec2("InvalidAMIID.NotFound"), "refused");
  EXPECT_EQ(ec2("InternalError"), "");
  EXPECT_EQ(reason("ec2", "usage: aws [options]\n\naws: [ERROR]: Unknown options: --count\n"), "refused");
  EXPECT_EQ(reason("slurm", "sbatch: error: invalid partition specified: x"), "refused");
  EXPECT_EQ(
      reason("slurm", "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation"),
      "");
}

}  // namespace
}  // namespace regatta
