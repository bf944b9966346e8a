#pragma once

#include <span>
#include <string>

#include "present/text/screen.h"
#include "regatta/v1/schedule.pb.h"

namespace regatta {

std::string RenderSchedules(std::span<const v1::ScheduleState> schedules, const Screen& screen);
// With its settings and its latest ticks.
std::string RenderSchedule(const v1::ScheduleState& state, const Screen& screen);

}  // namespace regatta
