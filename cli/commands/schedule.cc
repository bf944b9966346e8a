#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/commands/support/renting.h"
#include "cli/files/local_files.h"
#include "cli/terminal/terminal.h"
#include "core/schedule/cron.h"
#include "core/types/annotations.h"
#include "present/json/json.h"
#include "present/text/schedule_view.h"
#include "spec/rent_options.h"
#include "spec/run_options.h"
#include "spec/schedule_file.h"

namespace regatta {
namespace {

struct ScheduleFlags {
  std::string name;
  RunOptions what;
  std::map<std::string, std::string> settings;
  std::optional<std::string> selector;
  RentOptions rent;
  bool yes = false;
  bool any = false;
  bool per_device = false;
  bool replace = false;
  bool prune = false;
  bool detach = false;
  bool fail_if_skipped = false;
  std::string after;
  int count = 5;
};

// A schedule keeps running the files of one commit while its branch moves on. If its jobs had the branch's
// tag, they would make that old code the baseline of every later change.
void ResolveScheduledFiles(Client& client, v1::JobSpec& spec, const std::filesystem::path& folder) {
  const bool names_a_branch = spec.annotations().tags().contains(kBranchTag);
  ResolveLocalFiles(client, spec, folder);
  if (!names_a_branch && spec.has_annotations())
    spec.mutable_annotations()->mutable_tags()->erase(kBranchTag);
}

void AgreeToRentAtEachTick(Client& client, const v1::Schedule& schedule, bool yes) {
  if (!schedule.spec().has_rent()) return;
  PrintMessage(fmt::format("At each tick of {}:", schedule.name()));
  AgreeToRent(client, schedule.spec(), yes, "Rent at each tick?");
}

void Add(Client& client, const ScheduleFlags& options, const Globals& globals) {
  v1::SetSchedulesRequest request;
  request.set_replace(options.replace);
  v1::Schedule& schedule = *request.add_schedules();
  schedule.set_name(options.name);
  for (const auto& [name, text] : options.settings) ApplyScheduleSetting(schedule, name, text);
  const Suite suite = options.what.MakeSuite(globals.command);
  v1::JobSpec& spec = *schedule.mutable_spec() = suite.spec;
  if (options.selector) spec.set_selector(*options.selector);
  spec.set_any(options.any);
  spec.set_per_device(options.per_device);
  options.rent.Apply(spec);
  ResolveScheduledFiles(client, spec, suite.folder);
  AgreeToRentAtEachTick(client, schedule, options.yes);
  client.SetSchedules(request);
}

void Apply(Client& client, const ScheduleFlags& options) {
  v1::SetSchedulesRequest request;
  request.set_replace(true);
  for (const FiledSchedule& each : LoadSchedules(options.name))
    ResolveScheduledFiles(client, *(*request.add_schedules() = each.schedule).mutable_spec(), each.folder);
  for (const v1::Schedule& schedule : request.schedules())
    AgreeToRentAtEachTick(client, schedule, options.yes);
  request.set_prune(options.prune);
  const v1::SetSchedulesResponse response = client.SetSchedules(request);
  for (const std::string& name : response.removed()) PrintMessage("Removed " + name + ".");
}

int Trigger(Client& client, const ScheduleFlags& options, const Globals& globals) {
  const v1::Tick tick = client.TriggerSchedule(options.name);
  if (tick.job_id() == 0) throw Failed("{} made no job: {}", options.name, tick.message());
  if (!tick.message().empty()) PrintMessage(tick.message() + ".");
  if (!options.detach)
    return FollowJob(client, {tick.job_id()}, globals, OnInterrupt::kCancel, options.fail_if_skipped);
  globals.json ? PrintJob(client, {tick.job_id()}, globals) : Print(std::to_string(tick.job_id()) + "\n");
  return 0;
}

int PrintNext(const ScheduleFlags& options, const Globals& globals) {
  v1::Schedule schedule;
  schedule.set_cron(options.name);
  if (options.name.find_first_of(" @*") == std::string::npos && !options.name.empty())
    schedule = globals.Connect().ListSchedules(options.name)[0].schedule();
  const Cron cron(schedule.cron(),
                  options.settings.contains("tz") ? options.settings.at("tz") : schedule.zone());
  absl::Time time = absl::Now();
  if (!options.after.empty() && !absl::ParseTime("%E4Y-%m-%dT%H:%M:%E*S%Ez", options.after, &time, nullptr) &&
      !absl::ParseTime("%E4Y-%m-%d", options.after, &time, nullptr))
    throw Invalid("bad time '{}'; write it like 2026-03-01T02:00:00Z", options.after);
  if (time == absl::InfiniteFuture() || time == absl::InfinitePast()) throw Invalid("--after takes a date");
  std::vector<std::string> times(options.count);
  for (std::string& text : times)
    text = absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time = cron.Next(time), absl::UTCTimeZone());
  Print(globals.json ? TimesJson(times) : fmt::format("{}\n", fmt::join(times, "\n")));
  return 0;
}

int Run(const std::string& verb, const ScheduleFlags& options, const Globals& globals) {
  if (verb == "next") return PrintNext(options, globals);
  Client client = globals.Connect();
  if (verb == "trigger") return Trigger(client, options, globals);
  if (verb == "add") Add(client, options, globals);
  if (verb == "apply") Apply(client, options);
  if (verb == "pause" || verb == "resume") client.PauseSchedule(options.name, verb == "pause");
  if (verb == "remove") client.RemoveSchedule(options.name);
  const std::vector<v1::ScheduleState> schedules =
      client.ListSchedules(verb == "apply" || verb == "remove" ? "" : options.name);
  if (schedules.empty()) PrintMessage("There are no schedules.");
  if (globals.json) {
    Print(SchedulesJson(schedules));
  } else {
    Print(verb == "show" ? RenderSchedule(schedules.at(0), StandardOutput())
                         : RenderSchedules(schedules, StandardOutput()));
  }
  return 0;
}

CLI::Option* AddSetting(CLI::App& command, ScheduleFlags& options, const std::string& name, const char* type,
                        const char* help) {
  const auto take = [&options, name](const std::string& text) { options.settings[name] = text; };
  return command.add_option_function<std::string>("--" + absl::StrReplaceAll(name, {{"_", "-"}}), take, help)
      ->type_name(type);
}

Action DeclareSchedule(CLI::App& command) {
  command.description("Run jobs at set times, and watch their results for regressions");
  command.footer(R"(Examples:
  regatta schedule add nightly --cron '0 2 * * *' --tz Europe/Berlin --suite core --on all
  regatta schedule add hourly gemm n=2048 --cron @hourly --per-device --on accelerator
  regatta schedule apply schedules.yaml --prune
  regatta schedule next '30 2 * * *' --tz America/New_York --count 3)");
  command.require_subcommand(1);
  const auto options = std::make_shared<ScheduleFlags>();
  const auto verb = [&](const char* name, const char* help, const char* argument = "NAME") -> CLI::App& {
    CLI::App& inner = *command.add_subcommand(name, help);
    inner.add_option(argument, options->name, "")->type_name("")->required();
    return inner;
  };
  CLI::App& add = verb("add", "Add one, for a workload or a suite as `run` takes them");
  AddSetting(add, *options, "cron", "CRON",
             "Minute, hour, day, month and weekday, or @hourly, @daily or the like")
      ->required();
  AddSetting(add, *options, "tz", "ZONE", "An IANA time zone (default: UTC)");
  AddSetting(add, *options, "deadline", "TIME",
             "How long runs wait for an agent that is away or busy (default: 12h)");
  AddSetting(add, *options, "overlap", "skip|allow",
             "For an agent that still has the last tick's work (default: skip)");
  AddSetting(add, *options, "min_change", "SHARE", "The smallest change that can be a finding (default: 2%)");
  AddSelectorOption(add, options->selector, "A label selector, resolved at each tick (default: all)");
  options->rent.Declare(add);
  AddYesFlag(add, options->yes);
  add.add_flag("--any", options->any, "Use the first matching agent that is free, not every one");
  add.add_flag("--per-device", options->per_device, "Make each run on every accelerator of an agent in turn");
  add.add_flag("--replace", options->replace, "Take the place of any with that name");
  options->what.Declare(add);
  CLI::App& apply = verb("apply", "Add or replace those of a YAML file: all of them, or none", "FILE");
  apply.add_flag("--prune", options->prune, "Also remove every schedule that is not in it");
  AddYesFlag(apply, options->yes);
  command.add_subcommand("list", "List them");
  verb("show", "Show one, with its latest ticks");
  verb("pause", "Stop its ticks");
  verb("resume", "Start them again, from now");
  CLI::App& trigger = verb("trigger", "Make an extra tick now, and wait for its job");
  trigger.add_flag("--detach", options->detach, "Print the job's number, and do not wait");
  AddFailIfSkippedFlag(trigger, options->fail_if_skipped);
  verb("remove", "Remove one. Its jobs and findings stay");
  CLI::App& next =
      verb("next", "Print when a cron expression, or the schedule of that name, is due, in UTC", "CRON");
  AddSetting(next, *options, "tz", "ZONE", "An IANA time zone (default: UTC)");
  next.add_option("--after", options->after, "From when (default: now)")->type_name("TIME");
  next.add_option("--count", options->count, "How many")->check(CLI::Range(1, 10'000))->capture_default_str();

  return [options, &command](const Globals& globals) {
    return Run(command.get_subcommands()[0]->get_name(), *options, globals);
  };
}

const Registration<Command> kScheduleCommand({.name = "schedule",
                                              .order = {CommandGroup::kWatching, 10},
                                              .declare = DeclareSchedule,
                                              .takes_program = true});

}  // namespace
}  // namespace regatta
