// simulated_fleet TOKEN_FILE GROUP
//
// Copies of the server's first agent, which report the result of its first job. Each line of standard input
// is a command, and gets one line of JSON:
//
//   join N         Adds N agents, named GROUP-0 and so on, with the labels `group` and `number`.
//   submit N SPEC  Submits a JobSpec in JSON, and gives the seconds until N more runs have started.
//   samples N      Gives each report from now on N samples of telemetry.
//   tally 0        Counts welcomes, starts, runs that started again, and settled reports.

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <google/protobuf/util/json_util.h>

#include <condition_variable>
#include <iostream>
#include <list>
#include <random>
#include <thread>

#include "base/durations.h"
#include "bench/simulated_agent.h"
#include "cli/client/client.h"
#include "core/access/access.h"
#include "core/telemetry/curve.h"
#include "regatta/v1/access_service.grpc.pb.h"
#include "rpc/connection.h"
#include "system/program.h"

namespace regatta {
namespace {

using Clock = std::chrono::steady_clock;

v1::Telemetry MakeTelemetry(int samples) {
  constexpr int kSeries = 20;
  std::minstd_rand random{std::random_device()()};
  v1::Telemetry telemetry;
  for (int number = 0; samples > 0 && number < kSeries; ++number) {
    TelemetryCurve& curve = *telemetry.add_series();
    curve.set_device(fmt::format("cuda:{}", number));
    curve.set_metric("power");
    curve.set_unit("W");
    for (int i = 0; i < samples / kSeries; ++i) {
      curve.add_seconds((static_cast<float>(i) / 10) + std::uniform_real_distribution(0.F, .001F)(random));
      curve.add_samples(std::uniform_real_distribution(50.F, 400.F)(random));
    }
  }
  return telemetry;
}

class SimulatedFleet {
 public:
  SimulatedFleet(const Endpoint& admin, std::string group) : client_(admin), group_(std::move(group)) {
    const v1::Run run = client_.ListRuns({1}).at(0);
    model_ = client_.ListAgents("name=" + run.machine()).at(0);
    for (const v1::Workload& workload : client_.ListWorkloads(""))
      *model_.mutable_runtimes(0)->add_workloads() = workload;
    behaviour_.state = model_.state();
    behaviour_.outcome.set_state(v1::RUN_STATE_SUCCEEDED);
    *behaviour_.outcome.mutable_result() = run.result();
    behaviour_.on_welcome = [this] { Count(welcomes_); };
    behaviour_.on_settled = [this] { Count(settled_); };
    behaviour_.on_start = [this](const v1::AttemptId& attempt) {
      if (attempt.number() > 1) Count(repeats_);
      Count(starts_);
    };
    model_.clear_state();
    model_.clear_last_seen_at();
  }

  std::string Obey(const std::string& command, int number, const std::string& rest) {
    if (command == "join") Join(number);
    if (command == "submit") return Submit(number, rest);
    if (command == "samples")
      boost::asio::post(io_,
                        [this, number] { *behaviour_.outcome.mutable_telemetry() = MakeTelemetry(number); });
    const std::scoped_lock lock(mutex_);
    return fmt::format(R"({{"welcomes": {}, "starts": {}, "repeats": {}, "settled": {}}})", welcomes_,
                       starts_, repeats_, settled_);
  }

 private:
  void Join(int count) {
    v1::CreateTokenRequest invitation;
    invitation.mutable_credential()->set_role("agent");
    invitation.mutable_credential()->set_uses_left(count);
    Connection joining(Endpoint::Parse(client_.CreateToken(invitation).token()));
    for (int number = 0; number < count; ++number) {
      v1::RedeemTokenRequest request;
      request.set_identity(RandomSecret());
      request.set_name(fmt::format("{}-{}", group_, number));
      const std::string secret = joining.Call(&v1::AccessService::Stub::RedeemToken, request).secret();
      Endpoint own = joining.endpoint();
      own.secret = secret;
      v1::Agent agent = model_;
      agent.set_id(AgentIdOf(request.identity()).value);
      agent.set_name(request.name());
      (*agent.mutable_labels())["name"] = request.name();
      (*agent.mutable_labels())["group"] = group_;
      (*agent.mutable_labels())["number"] = std::to_string(number);
      boost::asio::post(io_, [this, own, agent] { agents_.emplace_back(io_, own, agent, behaviour_); });
    }
    Await(welcomes_, count);
  }

  std::string Submit(int starts, const std::string& json) {
    v1::JobSpec spec;
    if (!google::protobuf::util::JsonStringToMessage(json, &spec).ok())
      throw Invalid("that is no JobSpec: {}", json);
    const std::int64_t goal = Await(starts_, 0) + starts;
    const Clock::time_point start = Clock::now();
    const std::int64_t job = client_.SubmitJob(spec).id();
    Await(starts_, goal);
    return fmt::format(R"({{"job": {}, "seconds": {}}})", job, Seconds(Clock::now() - start).count());
  }

  void Count(std::int64_t& counter) {
    const std::scoped_lock lock(mutex_);
    if (++counter == goal_) reached_.notify_one();
  }

  std::int64_t Await(const std::int64_t& counter, std::int64_t goal) {
    std::unique_lock lock(mutex_);
    goal_ = goal;
    if (!reached_.wait_for(lock, std::chrono::minutes(5), [&] { return counter >= goal; }))
      throw Failed("the count stopped at {} of {}", counter, goal);
    return counter;
  }

  Client client_;
  std::string group_;
  v1::Agent model_;
  SimulatedAgent::SharedBehaviour behaviour_;

  std::mutex mutex_;
  std::condition_variable reached_;
  std::int64_t goal_ = 0;
  std::int64_t welcomes_ = 0;
  std::int64_t starts_ = 0;
  std::int64_t repeats_ = 0;
  std::int64_t settled_ = 0;

  boost::asio::io_context io_;
  std::list<SimulatedAgent> agents_;
  std::jthread thread_{[this, work = boost::asio::make_work_guard(io_)] { io_.run(); }};
};

// It exits without destructors, so that its agents disconnect as abruptly as a machine that loses power.
[[noreturn]] void Simulate(const Endpoint& admin, const std::string& group) {
  SimulatedFleet fleet(admin, group);
  const auto obey = [&] {
    int number = 0;
    for (std::string command, rest; std::cin >> command >> number && std::getline(std::cin, rest);)
      std::cout << fleet.Obey(command, number, rest) << '\n' << std::flush;
    return 0;
  };
  std::_Exit(RunProgram(obey, [](std::string_view message) { fmt::println(stderr, "{}", message); }));
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  return regatta::RunProgram(
      [&]() -> int {
        const auto admin = argc == 3 ? regatta::Endpoint::Load(argv[1]) : std::nullopt;
        if (!admin) throw regatta::Invalid("usage: simulated_fleet TOKEN_FILE GROUP");
        regatta::Simulate(*admin, argv[2]);
      },
      [](std::string_view message) { fmt::println(stderr, "{}", message); });
}
