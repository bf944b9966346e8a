#include "cli/commands/support/job_filter.h"

#include "base/error.h"

namespace regatta {

void AddFilterOption(CLI::App& command, const std::string& name, std::string& value, const char* type,
                     const char* help) {
  const auto take = [&value, name](const std::string& text) {
    if (text.empty()) throw Invalid("{} is empty", name);
    value = text;
  };
  command.add_option_function<std::string>(name, take, help)->type_name(type);
}

void AddTagsOption(CLI::App& command, const std::string& name, std::vector<std::string>& tags,
                   const std::string& help) {
  command.add_option(name, tags, help + "; may be repeated")->type_name("KEY=VALUE")->allow_extra_args(false);
}

}  // namespace regatta
