#include "present/text/schedule_view.h"

#include <fmt/format.h>

#include <utility>

#include "base/durations.h"
#include "core/schedule/schedule.h"
#include "core/types/params.h"
#include "present/text/table.h"
#include "present/text/units.h"
#include "spec/benchmark_text.h"

namespace regatta {
namespace {

Cell OutcomeOf(const v1::Tick& tick) {
  return tick.outcome() == "fired" ? Cell{fmt::format("job {}", tick.job_id())}
                                   : Cell{tick.outcome(), Tone::kWarning};
}

std::string RenderUnwatched(const v1::ScheduleState& state, const Screen& screen) {
  std::string text =
      state.unwatched().empty() ? "" : "\n" + screen.Paint("Not watched", Tone::kWarning) + "\n";
  std::string last;
  for (const v1::Unwatched& each : state.unwatched()) {
    const std::string point = fmt::format("  {} {} {} {}", each.machine(), each.device(), each.workload(),
                                          FormatParams(each.params()));
    if (std::exchange(last, point) != point) text += screen.Paint(point, Tone::kFaint) + "\n";
    text += "    " + screen.Paint(each.why()) + "\n";
  }
  return text;
}

}  // namespace

std::string RenderSchedules(std::span<const v1::ScheduleState> schedules, const Screen& screen) {
  constexpr int kWidestDescription = 80;
  Table table;
  for (const v1::ScheduleState& state : schedules) {
    table.StartRow();
    table.Set("name", {state.schedule().name()});
    table.Set("cron", {state.schedule().cron()});
    table.Set("zone", {ZoneOf(state.schedule())});
    table.Set("next, in your zone",
              state.paused() ? Cell{"paused", Tone::kWarning} : Cell{FormatTime(state.next_at())});
    table.Set("last", state.ticks().empty() ? Cell() : OutcomeOf(state.ticks(0)));
    table.Set("what", {Shorten(Printable(DescribeSpec(SpecOf(state.schedule()))), kWidestDescription)});
  }
  return table.Render(screen);
}

std::string RenderSchedule(const v1::ScheduleState& state, const Screen& screen) {
  const v1::Schedule& schedule = state.schedule();
  Table settings;
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string>>{
           {"owner", state.owner()},
           {"deadline", FormatDuration(DeadlineOf(schedule))},
           {"overlap", schedule.allow_overlap() ? "allow" : "skip"},
           {"smallest change", fmt::format("{:g}%", 100 * MinChangeOf(schedule))},
           {"series", fmt::format("{} watched, {} without a baseline yet", state.series_watched(),
                                  state.series_learning())}}) {
    settings.StartRow();
    settings.Set("#name", {name});
    settings.Set("#value", {text});
  }
  Table ticks;
  for (const v1::Tick& tick : state.ticks()) {
    ticks.StartRow();
    ticks.Set("tick", {FormatTime(tick.at())});
    ticks.Set("made", OutcomeOf(tick));
    ticks.SetNumber("missed before it", tick.missed() > 0 ? std::to_string(tick.missed()) : "");
    ticks.Set("#message", {tick.message(), Tone::kFaint});
  }
  return fmt::format("{}\n{}{}{}{}", RenderSchedules({&state, 1}, screen), settings.Render(screen, 2),
                     state.ticks().empty() ? "" : "\n", ticks.Render(screen, 2),
                     RenderUnwatched(state, screen));
}

}  // namespace regatta
