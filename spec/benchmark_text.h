#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/workload.pb.h"

// The spelling of a benchmark that the command line and suite files share.
namespace regatta {

// Adds the comma-separated values. `\,` is a comma within one.
void AddValues(v1::Axis& axis, std::string_view text);

// Reads NAME=VALUE.
v1::Axis ParseAxis(std::string_view word);

// Reads a workload and its parameters, and whatever followed `--`.
v1::Benchmark ParseBenchmark(std::span<const std::string> words, std::span<const std::string> command);

// Splits a command line at spaces, heeding quotes and no other syntax of a shell.
std::vector<std::string> SplitCommand(const std::string& text);

// `name` is NAME, NAME:UNIT or NAME:UNIT:DIRECTION.
void AddPattern(v1::Benchmark& benchmark, std::string_view name, std::string_view regex);

// Throws if it is given with a value, before that can leave this machine.
void AddSecret(v1::Benchmark& benchmark, const std::string& name);

// Sets the parameter `within`. Its commas separate limits that must all hold, and sweep nothing.
void AddLimits(v1::Benchmark& benchmark, std::span<const std::string> limits);

// Each is an option of `run` and a key of a suite.
inline constexpr std::array<const char*, 6> kSettings = {"repeat", "duration", "precision",
                                                         "until",  "timeout",  "profile"};
void ApplySetting(v1::Benchmark& benchmark, std::string_view name, std::string_view text);

// Makes a path absolute if it starts with `.` or `~`, or exists on this machine, because an agent's working
// folder is not the user's. The paths of a benchmark with an upload are relative to the upload, and stay as
// they are.
void ResolvePaths(v1::JobSpec& spec, std::span<const v1::Workload> workloads,
                  const std::filesystem::path& base);

// As it would be typed after `regatta run`.
std::string DescribeSpec(const v1::JobSpec& spec);

}  // namespace regatta
