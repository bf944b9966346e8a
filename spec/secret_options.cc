#include "spec/secret_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "base/error.h"
#include "core/plan/command_extras.h"
#include "system/files.h"
#include "system/home.h"

namespace regatta {

void DeclareAgentSecrets(CLI::App& command, std::vector<std::string>& sources) {
  command
      .add_option(
          "--secret", sources,
          "Give commands that ask for it this variable of the agent's, or this file's text; may be repeated")
      ->type_name("NAME[=FILE]")
      ->allow_extra_args(false);
}

std::map<std::string, std::string> ReadSecrets(std::span<const std::string> sources) {
  constexpr std::size_t kShortest = 8;  // Masking a shorter one would garble ordinary output.
  constexpr std::size_t kLongest = 16 << 10;
  std::map<std::string, std::string> secrets;
  for (const std::string& source : sources) {
    const std::string name = source.substr(0, source.find('='));
    CheckVariableName(name);
    const std::optional<std::string> text =
        name == source ? EnvironmentVariable(name.c_str())
                       : ReadFile(ExpandHome(source.substr(name.size() + 1)), kLongest + 1);
    if (!text) {
      throw Invalid("{}. --secret takes NAME or NAME=FILE, and never the value itself",
                    SystemError("read the file of the secret " + name).what());
    }
    const std::string_view value = absl::StripAsciiWhitespace(absl::StripPrefix(*text, "\xef\xbb\xbf"));
    if (value.empty() && name == source)
      throw Invalid("the secret {0} is not in the environment; export it, or use --secret {0}=FILE", name);
    if (value.size() < kShortest || text->size() > kLongest || absl::StrContains(value, '\0'))
      throw Invalid("the secret {} must be UTF-8 text of {} to {} bytes", name, kShortest, kLongest);
    secrets[name] = value;
  }
  return secrets;
}

}  // namespace regatta
