#include "cli/commands/support/command.h"

#include <charconv>
#include <fstream>

#include "base/error.h"
#include "cli/stack/servers.h"
#include "cli/terminal/terminal.h"
#include "core/types/annotations.h"
#include "system/files.h"

namespace regatta {

Client Globals::Connect() const { return Client(ChooseServer(server)); }

JobArgument AddJobArgument(CLI::App& command) {
  const auto text = std::make_shared<std::string>();
  command.add_option("JOB", *text, "A job's number or name, or `last` for your newest")
      ->type_name("")
      ->required();
  return [text](Client& client) { return ResolveJob(client, *text); };
}

std::shared_ptr<std::int64_t> AddFindingArgument(CLI::App& command) {
  auto id = std::make_shared<std::int64_t>();
  command.add_option("ID", *id, "As `regatta regressions` shows it")->type_name("")->required();
  return id;
}

void AddSelectorOption(CLI::App& command, std::optional<std::string>& selector, const std::string& help) {
  const auto take = [&selector](const std::string& text) {
    // Most likely an unset variable in a script, which should not turn into the whole fleet.
    if (text.empty()) throw Invalid("--on is empty; give a selector, or `all`");
    selector = text;
  };
  command.add_option_function<std::string>("--on", take, help)->type_name("SELECTOR");
}

void WriteOutput(const std::string& file, std::string_view text) {
  if (file.empty() || file == "-") {
    Print(text);
  } else if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) {
    throw Invalid("{}", SystemError("write " + file).what());
  }
}

JobId ResolveJob(Client& client, const std::string& text) {
  if (!text.empty() && !LooksLikeNumber(text)) return client.FindJob(text);
  JobId job;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), job.value);
  if (error != std::errc() || end != text.data() + text.size() || job.value <= 0) {
    throw Invalid("'{}' is not a job's number; `regatta jobs` lists them", text);
  }
  return job;
}

}  // namespace regatta
