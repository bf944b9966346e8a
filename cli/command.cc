#include "cli/command.h"

#include <charconv>

#include "core/error.h"

namespace regatta {

std::shared_ptr<JobId> AddJobArgument(CLI::App& command) {
  auto job = std::make_shared<JobId>();
  command
      .add_option_function<std::string>(
          "JOB", [job](const std::string& text) { *job = ParseJobId(text); }, "A job's number")
      ->type_name("")
      ->required();
  return job;
}

JobId ParseJobId(const std::string& text) {
  JobId job;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), job.value);
  if (error != std::errc() || end != text.data() + text.size() || job.value <= 0) {
    throw Invalid("'{}' is not a job's number; `regatta jobs` lists them", text);
  }
  return job;
}

}  // namespace regatta
