#include "runner/tuning/tuner.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <set>

#include "base/standard/interval.h"
#include "runner/harness/child_runner.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using SteadyClock = std::chrono::steady_clock;

constexpr Seconds kShortestTunedCpuRun = 2s;
constexpr Seconds kLeastForTrials = 10s;
constexpr Seconds kLeastForCompiling = 5min;
constexpr std::size_t kLongestNote = 300;

// An accelerator gets more, since it gains more and each of its processes is slow to start.
Seconds TrialTimeLimit(const Request& request, bool on_cpu) {
  const Seconds budget = request.stopping.budget();
  if (on_cpu && budget < kShortestTunedCpuRun) return 0s;
  const Seconds wanted = on_cpu ? std::max<Seconds>(5 * budget, 30s) : std::max<Seconds>(30 * budget, 1min);
  // The agent ends a run at its timeout, and tuning must not be the cause.
  const char* timeout = std::getenv("REGATTA_TIMEOUT");
  const Seconds spare = timeout != nullptr ? Seconds(std::strtod(timeout, nullptr)) - budget : 1h;
  return std::min<Seconds>({wanted, spare / 4, 15min});
}

std::string PointOf(const Request& request, const TuningDevice& device, bool compiles) {
  const std::set<std::string> no_effect_on_speed = {"epoch_size", "epochs",   "lr",   "max_wait",
                                                    "rate",       "requests", "seed", "within"};
  std::string point = Text(request.workload, " on ", device.kind, " with ", device.identity, ":");
  for (const auto& [name, value] : request.params.all()) {
    if (!no_effect_on_speed.contains(name)) point += Text(" ", name, "=", value);
  }
  return point + (compiles ? ", with time to compile" : "");
}

// Empty for an event that is no progress.
std::string PhaseOf(const json& event) { return event.value(json::json_pointer("/progress/phase"), ""); }

std::string NoteOf(const json& failure) {
  const std::string message = failure.at("message");
  const std::string first_line = message.substr(0, std::min(message.find('\n'), kLongestNote));
  return (failure.at("reason") == kOutOfMemory || failure.at("reason") == kTooLarge ? "it does not fit: "
                                                                                    : "it failed: ") +
         first_line;
}

// Rethrows a failure that is about the input. No other strategy would fix it, and a download that was refused
// should not be retried.
void ThrowIfAboutInput(const json& failure) {
  for (const char* reason : {kBadInput, "download"}) {
    if (!failure.is_null() && failure["reason"] == reason)
      throw Failure(reason, failure["message"].get<std::string>());
  }
}

double RateOf(const json& steps) {
  const auto measured = [&](const char* field) {
    return std::vector<double>(steps.at(field).begin() + steps.at("warmup").get<int>(),
                               steps.at(field).end());
  };
  return EstimateRate(measured("work"), measured("seconds")).value;
}

struct HostedRun {
  bool reached_measuring = false;
  json failure;  // Null if there was none.
};

// Runs the Python host and passes on its events, except a failure. Until it starts measuring, only its
// progress is passed on, so that an abandoned strategy leaves nothing in the result.
HostedRun Relay(const std::vector<std::string>& arguments, Events& events) {
  ChildRunner host(HostProgram(), arguments, /*own_group=*/false);
  HostedRun run;
  std::vector<std::string> held;
  while (const std::optional<std::string> line = host.NextEvent()) {
    const json event = json::parse(*line);
    run.reached_measuring |= PhaseOf(event) == "measure" || PhaseOf(event) == "validate";
    if (event.contains("failure")) {
      if (run.failure.is_null()) run.failure = event["failure"];
    } else if (event.contains("progress")) {
      events.Forward(*line);
    } else {
      held.push_back(*line);
    }
    if (!run.reached_measuring) continue;
    for (const std::string& each : std::exchange(held, {})) events.Forward(each);
  }
  if (const std::string ending = host.Await(); !ending.empty() && run.failure.is_null())
    run.failure = {{"reason", "crashed"}, {"message", ending}};
  return run;
}

int ExitStatusOf(const HostedRun& run, Events& events) {
  if (run.failure.is_null()) return 0;
  events.Fail(run.failure.at("reason"), run.failure.at("message"));
  return 1;
}

}  // namespace

Tuner::Tuner(const Request& request, std::vector<std::string> arguments, TuningDevice device,
             SearchSpace space, Events& events, std::ostream& log)
    : request_(request),
      arguments_(std::move(arguments)),
      device_(std::move(device)),
      space_(std::move(space)),
      events_(events),
      log_(log),
      time_limit_(TrialTimeLimit(request, device_.kind == "cpu")),
      file_(std::filesystem::path(request.cache) / "tuning",
            PointOf(request, device_, time_limit_ >= kLeastForCompiling)) {
  if (HostProgram().empty()) {
    space_.has_graphs = false;
    space_.why_not_compiled = "this runtime has no Python";
  } else if (time_limit_ < kLeastForCompiling) {
    space_.why_not_compiled = Text("it needs a --duration of ", device_.kind == "cpu" ? "60s" : "10s",
                                   " or more, and a --timeout 20m beyond that");
  }
}

void Tuner::Prepare() {
  if (const auto remembered = file_.Read()) {
    candidates_ = *remembered;
    remembered_ = true;
    log_ << Text("the trials of an earlier run chose ", choice().Name(), "\n");
  } else if (time_limit_ >= kLeastForTrials && !RunnerProgram().empty()) {
    const auto start = SteadyClock::now();
    candidates_ = Search(space_, std::bind_front(&Tuner::RunTrial, this));
    events_.Progress("setup");
    if (worth_remembering_) file_.Write(candidates_);
    events_.Metric("tuning_time", Seconds(SteadyClock::now() - start).count(), "s");
    log_ << Text("the trials chose ", choice().Name(), "\n");
  } else {
    candidates_ = {{.strategy = space_.usual,
                    .note = "taken without trials, which need a longer --duration or --timeout"}};
  }
}

Trial Tuner::RunTrial(Strategy strategy) {
  Trial trial{.candidate = {.strategy = strategy}};
  Candidate& candidate = trial.candidate;
  const std::string out_of_time =
      Text("the ", std::lround(time_limit_.count()), " s for trials ran out; a longer --duration gives more");
  if (deadline_ && SteadyClock::now() >= *deadline_) {
    candidate.note = "not tried: " + out_of_time;
    return trial;
  }
  events_.Progress("tune", {}, "trying " + strategy.Name());
  const Seconds duration = std::clamp<Seconds>(request_.stopping.budget() / 10, 300ms, 1s);
  std::vector<std::string> arguments = arguments_;
  std::erase_if(arguments, [](const std::string& word) { return word.starts_with("--until="); });
  // Of two settings, the later one holds.
  arguments.insert(arguments.end(), {"--trial=yes", "--tuned-as=" + strategy.Name(), "--turns=", "--save=",
                                     "--profile=no", Text("--seconds=", duration.count())});
  ChildRunner child(strategy.captures() ? HostProgram() : RunnerProgram(), arguments, /*own_group=*/true);

  json steps;
  json failure;
  while (const std::optional<std::string> line = child.NextEvent(deadline_)) {
    const json event = json::parse(*line);
    if (event.contains("steps")) steps = event["steps"];
    if (event.contains("failure") && failure.is_null()) failure = event["failure"];
    if (event.contains("output")) {
      const json& output = event["output"];
      trial.outputs.push_back({output.at("name"), output.at("values"), output.at("tolerance")});
    }
    if (!deadline_ && event.contains("progress"))
      FollowFirstSetUp(PhaseOf(event), event["progress"].value("note", ""), *line);
  }

  if (child.timed_out()) {
    candidate.note = "not finished: " + out_of_time;
  } else if (const std::string ending = child.Await(); !ending.empty() || steps.is_null()) {
    candidate.failed = true;
    candidate.note = failure.is_null() ? "it failed: " + ending : NoteOf(failure);
    if (strategy == Strategy()) {
      ThrowIfAboutInput(failure);
      // Any other failure of `eager` will probably fail the run too and then be fixed, so it is not cached.
      worth_remembering_ = !failure.is_null() && failure["reason"] == kOutOfMemory;
    }
  } else {
    candidate.rate = RateOf(steps);
    candidate.unit = steps.at("unit");
  }
  log_ << Text("tried ", strategy.Name(), ": ",
               candidate.rate ? Text(*candidate.rate, " ", candidate.unit) : candidate.note, "\n");
  return trial;
}

// Follows the first trial's set-up. That may download data which the run needs anyway, so the time limit for
// trials starts after it.
void Tuner::FollowFirstSetUp(const std::string& phase, const std::string& note, const std::string& event) {
  if (phase == "warmup") {
    events_.Progress("tune", {}, "trying eager");
    deadline_ = SteadyClock::now() + std::chrono::duration_cast<SteadyClock::duration>(time_limit_);
  } else if (!note.empty()) {
    events_.Forward(event);
  }
}

Strategy Tuner::choice() const {
  std::vector<Candidate> usable = candidates_;
  // A profile times single operators, which a replay hides.
  std::erase_if(usable, [&](const Candidate& each) {
    return each.strategy.captures() && (request_.profile || HostProgram().empty());
  });
  return Choose(usable, space_.usual);
}

std::optional<int> Tuner::RunInHost() {
  for (Strategy strategy = choice(); strategy.captures(); strategy = choice()) {
    std::vector<std::string> arguments = arguments_;
    arguments.push_back("--tuned-as=" + strategy.Name());
    const HostedRun run = Relay(arguments, events_);
    if (run.reached_measuring || run.failure.is_null() || run.failure["reason"] == kBadInput) {
      Report();
      return ExitStatusOf(run, events_);
    }
    *std::ranges::find(candidates_, strategy, &Candidate::strategy) = {
        .strategy = strategy, .note = NoteOf(run.failure), .failed = true};
    file_.Write(candidates_);
    log_ << Text(strategy.Name(), " failed, so the run goes on as ", choice().Name(), "\n");
  }
  return std::nullopt;
}

void Tuner::Report() const {
  for (const Candidate& each : candidates_) {
    std::string note = each.note;
    if (each.rate && each.strategy == choice()) {
      note = each.strategy == space_.usual ? "the usual way, and no other is 3% faster" : "the fastest";
      if (remembered_) note += " in the trials of an earlier run, which the agent keeps in cache/tuning";
    }
    events_.Candidate(each.strategy.Name(), each.rate, each.unit, note);
  }
}

int RunInHost(const std::vector<std::string>& arguments, Events& events) {
  if (HostProgram().empty())
    throw Failure(kUnsupported, "this run needs Python, and this runtime was built without it");
  return ExitStatusOf(Relay(arguments, events), events);
}

}  // namespace regatta::runner
