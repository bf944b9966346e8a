#include "spec/schedule_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/durations.h"
#include "base/origin.h"
#include "base/suggest.h"
#include "core/plan/stopping.h"
#include "core/schedule/cron.h"
#include "core/types/limits.h"
#include "spec/benchmark_text.h"
#include "spec/rent_options.h"
#include "spec/yaml_file.h"
#include "system/files.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;
using Field = YamlFile::Field;

// A built-in one, or a file beside the schedules'.
Suite NamedSuite(const std::string& name, const fs::path& folder) {
  return LoadSuite(fs::is_regular_file(folder / name) ? (folder / name).string() : name);
}

// Takes the keys that say how to spread the job, and those of a suite.
Suite ReadJob(YamlFile& yaml, const std::vector<Field>& fields, const std::string& origin,
              const fs::path& folder) {
  const auto named = std::ranges::find(fields, "suite", &Field::key);
  if (named == fields.end()) {
    Suite suite = ReadSuite(yaml, fields, origin);
    suite.folder = folder;
    return suite;
  }
  const std::string name = yaml.Text(*named);
  Suite suite = At(named->origin, [&] { return NamedSuite(name, folder); });
  for (const Field& field : fields) {
    if (field.key == "on") {
      suite.spec.set_selector(yaml.Text(field));
    } else if (std::ranges::count(kSettings, field.key) > 0) {
      const std::string text = yaml.Text(field);
      for (v1::Benchmark& benchmark : *suite.spec.mutable_benchmarks())
        At(field.origin, [&] { ApplySetting(benchmark, field.key, text); });
    } else if (field.key != "suite" && field.key != "description") {
      std::vector<std::string> keys = {"name", "on", "any", "per_device", "rent", "max_cost"};
      keys.insert(keys.end(), kScheduleSettings.begin(), kScheduleSettings.end());
      keys.insert(keys.end(), kSettings.begin(), kSettings.end());
      throw Invalid("{}: a schedule with a `suite` has no key '{}'; {}", field.origin, field.key,
                    Suggest(field.key, keys));
    }
  }
  return suite;
}

FiledSchedule ReadSchedule(YamlFile& yaml, const YAML::Node& item, const fs::path& folder) {
  v1::Schedule schedule;
  std::map<std::string, bool> switches = {{"any", false}, {"per_device", false}};
  RentOptions rent;
  std::vector<Field> rest;
  for (const Field& field : yaml.Fields(item, "a schedule, with a `name` and a `cron`")) {
    const std::string key = absl::StrReplaceAll(field.key, {{"-", "_"}});
    if (key == "name") {
      schedule.set_name(yaml.Text(field));
    } else if (key == "rent") {
      if (!field.value.IsSequence()) rent.machines = {yaml.Text(field)};
      for (const YAML::Node& each : field.value.IsSequence() ? field.value : YAML::Node())
        rent.machines.push_back(yaml.Text({.key = key, .value = each, .origin = field.origin}));
    } else if (key == "max_cost") {
      rent.max_cost = yaml.Text(field);
    } else if (switches.contains(key)) {
      if (!absl::SimpleAtob(yaml.Text(field), &switches[key]))
        throw Invalid("{}: {} takes true or false", field.origin, key);
    } else if (std::ranges::count(kScheduleSettings, key) > 0) {
      const std::string text = yaml.Text(field);
      At(field.origin, [&] { ApplyScheduleSetting(schedule, key, text); });
    } else {
      rest.push_back(field);
    }
  }
  const Suite suite = ReadJob(yaml, rest, yaml.Origin(item), folder);
  if (schedule.name().empty() || schedule.cron().empty())
    throw Invalid("{}: a schedule needs a `name` and a `cron`", yaml.Origin(item));
  *schedule.mutable_spec() = suite.spec;
  schedule.mutable_spec()->set_any(switches["any"]);
  schedule.mutable_spec()->set_per_device(switches["per_device"]);
  At(yaml.Origin(item), [&] { rent.Apply(*schedule.mutable_spec()); });
  return {schedule, suite.folder};
}

}  // namespace

void ApplyScheduleSetting(v1::Schedule& schedule, std::string_view name, const std::string& text) {
  if (name == "cron") {
    std::ignore = Cron(text, "");
    schedule.set_cron(text);
  } else if (name == "tz") {
    std::ignore = Cron("@daily", text);
    schedule.set_zone(text);
  } else if (name == "deadline") {
    *schedule.mutable_deadline() = ToProto(ParseDuration(text));
  } else if (name == "min_change") {
    schedule.set_min_change(ParseShare("smallest change", text));
  } else {
    schedule.set_allow_overlap(absl::EqualsIgnoreCase(text, "allow"));
    if (!schedule.allow_overlap() && !absl::EqualsIgnoreCase(text, "skip"))
      throw Invalid("overlap takes skip or allow, not '{}'", text);
  }
}

std::vector<FiledSchedule> LoadSchedules(const fs::path& file) {
  const std::optional<std::string> text = ReadFile(file, limits::kSuiteBytes + 1);
  if (!text) throw Invalid("{}", SystemError("read " + file.string()).what());
  if (text->size() > limits::kSuiteBytes)
    throw Invalid("{} has more than {} bytes", file.string(), limits::kSuiteBytes);
  YamlFile yaml(*text, file.string(), "list of schedules");
  const std::vector<Field> fields = yaml.Fields(yaml.root(), "`schedules:` and a list");
  if (fields.size() != 1 || fields[0].key != "schedules" || !fields[0].value.IsSequence())
    throw Invalid("{}: expected only `schedules:` and a list, each item starting with `- name:`",
                  yaml.Origin(yaml.root()));
  std::vector<FiledSchedule> schedules;
  for (const YAML::Node& item : fields[0].value)
    schedules.push_back(ReadSchedule(yaml, item, fs::absolute(file).parent_path()));
  return schedules;
}

}  // namespace regatta
