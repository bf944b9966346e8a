#include "core/schedule/schedule.h"

#include "base/durations.h"
#include "base/error.h"
#include "base/origin.h"
#include "core/plan/plan.h"
#include "core/plan/selector.h"
#include "core/plan/stopping.h"
#include "core/schedule/cron.h"
#include "core/types/annotations.h"
#include "core/types/labels.h"

namespace regatta {

void CheckSchedule(const v1::Schedule& schedule, std::span<const v1::Agent> fleet) {
  if (!IsLabelWord(schedule.name()))
    throw Invalid("a schedule's name takes up to 63 letters, digits, '-', '_', '.' and '/', unlike '{}'",
                  schedule.name());
  At(schedule.name(), [&] {
    const Cron cron(schedule.cron(), schedule.zone());
    CheckAnnotations(schedule.spec().annotations());
    if (!schedule.spec().annotations().name().empty())
      throw Invalid("a schedule makes many jobs, so they take tags and a note, and no name");
    if (schedule.has_deadline()) CheckDuration("deadline", schedule.deadline());
    if (!IsShare(MinChangeOf(schedule))) throw Invalid("the smallest change must lie between 0 and 1");
    v1::JobSpec spec = SpecOf(schedule);
    if (spec.selector().empty()) return;  // It only rents.
    const Selector selector(spec.selector());
    if (std::ranges::none_of(fleet, [&](const v1::Agent& agent) { return selector.Matches(agent.labels()); }))
      spec.set_selector("all");
    if (!fleet.empty() || spec.benchmarks().empty()) PlanJob(spec, fleet);
  });
}

v1::JobSpec SpecOf(const v1::Schedule& schedule) {
  v1::JobSpec spec = schedule.spec();
  if (spec.selector().empty() && !spec.has_rent()) spec.set_selector("all");
  return spec;
}

std::chrono::milliseconds DeadlineOf(const v1::Schedule& schedule) {
  return schedule.has_deadline()
             ? std::chrono::ceil<std::chrono::milliseconds>(FromProto(schedule.deadline()))
             : std::chrono::hours(12);
}

double MinChangeOf(const v1::Schedule& schedule) {
  return schedule.has_min_change() ? schedule.min_change() : 0.02;
}

std::string ZoneOf(const v1::Schedule& schedule) { return schedule.zone().empty() ? "UTC" : schedule.zone(); }

}  // namespace regatta
