#include "spec/completions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <memory>

namespace regatta {
namespace {

// For each command, by its words as in " token create": what may come next.
using CompletionTable = std::map<std::string, std::vector<std::string>>;

void Gather(const CLI::App& command, const std::string& path, std::vector<std::string> inherited,
            CompletionTable& table) {
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      if (std::ranges::count(inherited, "--" + name) == 0) inherited.push_back("--" + name);
    }
  }
  table[path] = inherited;
  for (const CLI::App* inner : command.get_subcommands({})) {
    table[path].push_back(inner->get_name());
    Gather(*inner, path + " " + inner->get_name(),
           inner->get_fallthrough() ? inherited : std::vector<std::string>(), table);
  }
}

std::string ForBash(const std::string& program, const CompletionTable& table) {
  std::string cases;
  for (const auto& [path, words] : table)
    cases += fmt::format("    '{}') offers='{}' ;;\n", path, fmt::join(words, " "));
  return fmt::format(R"script(_{0}_offers() {{
  case $1 in
{1}    *) return 1 ;;
  esac
}}
_{0}() {{
  local command='' offers='' word
  _{0}_offers ''
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    if _{0}_offers "$command $word"; then command="$command $word"; fi
  done
  COMPREPLY=($(compgen -W "$offers" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _{0} {0}
)script",
                     program, cases);
}

std::string ForFish(const std::string& program, const CompletionTable& table) {
  std::string script;
  for (const auto& [path, words] : table) {
    const std::string when =
        path.empty() ? "__fish_use_subcommand" : "__fish_seen_subcommand_from" + path.substr(path.rfind(' '));
    script += fmt::format("complete -c {} -n '{}' -a '{}'\n", program, when, fmt::join(words, " "));
  }
  return script;
}

}  // namespace

CLI::App& DeclareCompletions(CLI::App& program) {
  CLI::App& command = *program.add_subcommand(
      "completions", "Print a script with which a shell completes commands and options");
  command.footer(fmt::format("Examples:\n  source <({0} completions bash)\n  {0} completions fish | source",
                             program.get_name()));
  const auto print = [&program](const std::string& shell) {
    CompletionTable table;
    Gather(program, "", {}, table);
    const char* prelude = shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "";
    fmt::print("{}{}", prelude, (shell == "fish" ? ForFish : ForBash)(program.get_name(), table));
  };
  command.add_option_function<std::string>("SHELL", print, "The shell")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
  return command;
}

}  // namespace regatta
