#include "spec/suite_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/origin.h"
#include "base/suggest.h"
#include "core/plan/command.h"
#include "core/plan/selector.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "spec/benchmark_text.h"
#include "spec/yaml_file.h"
#include "system/files.h"

namespace regatta {
namespace {

using Field = YamlFile::Field;

class SuiteReader {
 public:
  SuiteReader(YamlFile& file, SuiteScale scale) : file_(file), scale_(scale) {}

  Suite Read(const std::vector<Field>& fields, const std::string& origin) {
    Suite suite;
    v1::Benchmark defaults;
    for (const Field& field : fields) {
      if (field.key == "name") {
        suite.spec.set_suite(Text(field));
      } else if (field.key == "description") {
        suite.description = field.value.IsNull() ? "" : Text(field);
      } else if (field.key == "on") {
        suite.spec.set_selector(Text(field));
        At(field.origin, [&] { return Selector(suite.spec.selector()); });
      } else if (field.key == "tags") {
        Tags& tags = *suite.spec.mutable_annotations()->mutable_tags();
        for (const Field& tag : Fields(field.value, "tags, such as `team: vision`"))
          tags[tag.key] = Text(tag);
        At(field.origin, [&] { CheckTags(tags); });
      } else if (field.key != "benchmarks") {
        ReadSetting(field, defaults, {"name", "description", "on", "tags", "benchmarks"});
      }
    }
    const auto benchmarks = std::ranges::find(fields, "benchmarks", &Field::key);
    if (benchmarks == fields.end() || !benchmarks->value.IsSequence() || benchmarks->value.size() == 0) {
      throw Invalid("{}: expected `benchmarks:` and a list, each item starting with `- workload:`",
                    benchmarks == fields.end() ? origin : benchmarks->origin);
    }
    for (const YAML::Node& item : benchmarks->value) {
      v1::Benchmark& benchmark = *suite.spec.add_benchmarks() = defaults;
      const bool starts_a_server =
          item.IsMap() && item["workload"] && absl::EqualsIgnoreCase(item["workload"].Scalar(), kServing);
      // A command runs until it exits, whatever the others do.
      if (item.IsMap() && item["command"] && !starts_a_server) {
        benchmark.clear_profile();
        benchmark.clear_stopping();
        if (defaults.stopping().has_timeout())
          *benchmark.mutable_stopping()->mutable_timeout() = defaults.stopping().timeout();
      }
      ReadBenchmark(item, benchmark);
    }
    return suite;
  }

 private:
  void ReadBenchmark(const YAML::Node& item, v1::Benchmark& benchmark) {
    benchmark.set_origin(Origin(item));
    if (item.IsScalar()) {
      benchmark.set_workload(Text({"workload", item, Origin(item)}));
      return;
    }
    const std::vector<Field> fields = Fields(item, "a benchmark, such as `workload: gemm`");
    for (const Field& field : fields) {
      if (field.key == "workload") {
        benchmark.set_workload(Text(field));
      } else if (field.key == "devices") {
        *benchmark.mutable_devices() = ReadAxis(field).values();
      } else if (field.key == "params") {
        ReadParams(field, benchmark);
      } else if (field.key != "smoke" && !ReadCommandKey(field, benchmark)) {
        ReadSetting(field, benchmark,
                    {"workload", "params", "devices", "smoke", "command", "metrics", "parse", "upload",
                     "image", "as", "env", "secrets", "setup", "keep", kWithin});
      }
    }
    const auto smoke = std::ranges::find(fields, "smoke", &Field::key);
    if (smoke != fields.end() && scale_ == SuiteScale::kSmoke) ReadParams(*smoke, benchmark);
    if (benchmark.workload().empty() && benchmark.has_command()) benchmark.set_workload(kCommand);
    if (benchmark.workload().empty()) throw Invalid("{}: this benchmark names no `workload`", Origin(item));
  }

  // Returns false if the key is not one of those that go with a user's command or with a load.
  bool ReadCommandKey(const Field& field, v1::Benchmark& benchmark) {
    if (field.key == "command" && field.value.IsSequence()) {
      *benchmark.mutable_command()->mutable_argv() = ReadAxis(field).values();
    } else if (field.key == "command") {
      for (const std::string& word : SplitCommand(Text(field))) benchmark.mutable_command()->add_argv(word);
    } else if (field.key == "metrics") {
      for (const Field& each : Fields(field.value, "metrics, such as `throughput: 'images/sec: ([0-9.]+)'`"))
        AddPattern(benchmark, each.spelt, Text(each));
    } else if (field.key == "parse") {
      benchmark.mutable_command()->set_parse(absl::AsciiStrToLower(Text(field)));
    } else if (field.key == "upload") {
      benchmark.mutable_upload()->set_folder(Text(field));
    } else if (field.key == kWithin) {
      const v1::Axis limits = ReadAxis(field);
      AddLimits(benchmark, std::vector(limits.values().begin(), limits.values().end()));
    } else if (field.key == kImage) {
      *benchmark.add_sweep() = ReadAxis(field);
    } else {
      return ReadCommandExtra(field, benchmark);
    }
    return true;
  }

  bool ReadCommandExtra(const Field& field, v1::Benchmark& benchmark) {
    if (field.key == "as") {
      benchmark.mutable_command()->set_name(absl::AsciiStrToLower(Text(field)));
    } else if (field.key == "env") {
      for (const Field& each : Fields(field.value, "variables, such as `OMP_NUM_THREADS: 4`"))
        (*benchmark.mutable_command()->mutable_variables())[each.spelt] = Text(each);
    } else if (field.key == "secrets") {
      for (const std::string& name : TrimmedValues(field))
        At(field.origin, [&] { AddSecret(benchmark, name); });
    } else if (field.key == "setup") {
      benchmark.mutable_command()->set_setup(
          field.value.IsSequence() ? absl::StrJoin(TrimmedValues(field), "\n") : Text(field));
    } else if (field.key == "keep") {
      for (const std::string& pattern : TrimmedValues(field)) benchmark.mutable_command()->add_keep(pattern);
    } else {
      return false;
    }
    return true;
  }

  std::vector<std::string> TrimmedValues(const Field& field) {
    const v1::Axis axis = ReadAxis(field);
    std::vector<std::string> values;
    for (const std::string& value : axis.values()) values.emplace_back(absl::StripAsciiWhitespace(value));
    return values;
  }

  // They replace any of the same name.
  void ReadParams(const Field& field, v1::Benchmark& benchmark) {
    if (field.value.IsNull()) return;
    for (const Field& param : Fields(field.value, "parameters, such as `n: [256, 768]`")) {
      const auto earlier = std::ranges::find(*benchmark.mutable_sweep(), param.key, &v1::Axis::name);
      (earlier != benchmark.mutable_sweep()->end() ? *earlier : *benchmark.add_sweep()) = ReadAxis(param);
    }
  }

  v1::Axis ReadAxis(const Field& field) {
    v1::Axis axis;
    axis.set_name(field.key);
    axis.set_origin(field.origin);
    if (field.value.IsSequence()) {
      for (const YAML::Node& value : field.value) axis.add_values(Text({field.key, value, field.origin}));
    } else {
      AddValues(axis, Text(field));
    }
    return axis;
  }

  void ReadSetting(const Field& field, v1::Benchmark& benchmark, std::vector<std::string> other_keys) {
    if (std::ranges::count(kSettings, field.key) == 0) {
      other_keys.insert(other_keys.end(), kSettings.begin(), kSettings.end());
      throw Invalid("{}: unknown key '{}'; {}", field.origin, field.key, Suggest(field.key, other_keys));
    }
    const std::string text = Text(field);
    At(field.origin, [&] { ApplySetting(benchmark, field.key, text); });
  }

  std::vector<Field> Fields(const YAML::Node& node, std::string_view expected) {
    return file_.Fields(node, expected);
  }
  std::string Text(const Field& field) { return file_.Text(field); }
  std::string Origin(const YAML::Node& node) const { return file_.Origin(node); }

  YamlFile& file_;
  SuiteScale scale_;
};

}  // namespace

Suite ReadSuite(YamlFile& file, const std::vector<YamlFile::Field>& fields, const std::string& origin) {
  return SuiteReader(file, SuiteScale::kFull).Read(fields, origin);
}

Suite ParseSuite(const std::string& text, const std::filesystem::path& file, SuiteScale scale) {
  YamlFile yaml(text, file.string(), "suite");
  Suite suite = SuiteReader(yaml, scale)
                    .Read(yaml.Fields(yaml.root(), "a suite, which has a list of `benchmarks`"),
                          yaml.Origin(yaml.root()));
  if (suite.spec.suite().empty()) suite.spec.set_suite(file.stem().string());
  if (scale == SuiteScale::kSmoke) {
    for (v1::Benchmark& benchmark : *suite.spec.mutable_benchmarks()) {
      benchmark.mutable_stopping()->clear_until();
      if (!benchmark.has_command() || absl::EqualsIgnoreCase(benchmark.workload(), kServing))
        ApplySetting(benchmark, "duration", "1s");
      ApplySetting(benchmark, "repeat", "1");
    }
  }
  suite.folder = std::filesystem::absolute(file).parent_path();
  return suite;
}

Suite LoadSuite(const std::string& name, SuiteScale scale) {
  std::vector<std::string> names;
  for (const EmbeddedFile& suite : BuiltInSuites()) {
    if (absl::EqualsIgnoreCase(suite.name, name))
      return ParseSuite(std::string(suite.text), suite.name, scale);
    names.emplace_back(suite.name);
  }
  const std::optional<std::string> text = ReadFile(name, limits::kSuiteBytes + 1);
  if (!text)
    throw Invalid("{}. For a built-in suite, {}", SystemError("read " + name).what(), Suggest(name, names));
  if (text->size() > limits::kSuiteBytes)
    throw Invalid("{} has more than the {} bytes that a suite may", name, limits::kSuiteBytes);
  return ParseSuite(*text, name, scale);
}

}  // namespace regatta
