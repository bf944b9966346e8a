#include "base/durations.h"
#include "core/schedule/schedule.h"
#include "present/json/json.h"
#include "present/json/json_parts.h"
#include "spec/benchmark_text.h"

namespace regatta {
namespace {

Json TickJson(const v1::Tick& tick) {
  return {{"at", TimeJson(tick.at())},
          {"outcome", tick.outcome()},
          {"job", IdJson(tick.job_id())},
          {"missed", tick.missed()},
          {"message", tick.message()}};
}

Json UnwatchedJson(const v1::Unwatched& each) {
  return {{"machine", each.machine()},
          {"device", each.device()},
          {"workload", each.workload()},
          {"params", Object(each.params())},
          {"why", each.why()}};
}

Json StateJson(const v1::ScheduleState& state) {
  const v1::Schedule& schedule = state.schedule();
  return {{"name", schedule.name()},
          {"cron", schedule.cron()},
          {"tz", ZoneOf(schedule)},
          {"description", DescribeSpec(SpecOf(schedule))},
          {"deadline_seconds", Seconds(DeadlineOf(schedule)).count()},
          {"overlap", schedule.allow_overlap() ? "allow" : "skip"},
          {"min_change", MinChangeOf(schedule)},
          {"owner", state.owner()},
          {"paused", state.paused()},
          {"next_at", TimeJson(state.next_at())},
          {"series", {{"watched", state.series_watched()}, {"learning", state.series_learning()}}},
          {"unwatched", Array(state.unwatched(), UnwatchedJson)},
          {"ticks", Array(state.ticks(), TickJson)}};
}

}  // namespace

std::string SchedulesJson(std::span<const v1::ScheduleState> schedules) {
  return Dump({{"schedules", Array(schedules, StateJson)}});
}

std::string TimesJson(std::span<const std::string> times) { return Dump({{"times", Array(times)}}); }

}  // namespace regatta
