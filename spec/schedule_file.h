#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "regatta/v1/schedule.pb.h"

namespace regatta {

// Each is an option of `schedule add`, and with `_` for `-` a key of a file.
inline constexpr std::array<const char*, 5> kScheduleSettings = {"cron", "tz", "deadline", "overlap",
                                                                 "min_change"};
void ApplyScheduleSetting(v1::Schedule& schedule, std::string_view name, const std::string& text);

struct FiledSchedule {
  v1::Schedule schedule;
  std::filesystem::path folder;  // What its relative paths start from.
};

// Reads the YAML that docs/schedules.md describes.
std::vector<FiledSchedule> LoadSchedules(const std::filesystem::path& file);

}  // namespace regatta
