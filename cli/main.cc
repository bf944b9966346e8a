#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "spec/completions.h"
#include "spec/run_options.h"
#include "system/program.h"

namespace regatta {
namespace {

// By CommandGroup.
constexpr std::array kHeadings = {"The local stack", "The fleet",    "Jobs",  "Results",
                                  "Watching",        "Housekeeping", "Access"};

void AddGlobals(CLI::App& app, Globals& globals) {
  app.add_option("--server", globals.server,
                 "The server's address, if it is not the one in your token (or set REGATTA_SERVER)")
      ->type_name("HOST:PORT");
  app.add_flag_callback("--json", [&] { globals.json = true; }, "Print one JSON document");
}

Error UsageError(const CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    return Invalid("{}; see `regatta {} --help`", error.what(), app.get_subcommands()[0]->get_name());
  }
  const std::vector<std::string> rest = app.remaining();
  if (rest.empty() || rest[0].starts_with('-')) return Invalid("{}; see `regatta --help`", error.what());
  std::vector<std::string> names;
  std::ranges::transform(Registration<Command>::All(), std::back_inserter(names), &Command::name);
  return Invalid("unknown command '{}'; {}", rest[0], Suggest(rest[0], names));
}

int Main(std::span<char*> arguments, Globals& globals) {
  if (!std::ranges::all_of(arguments.subspan(1), IsUtf8) || !std::ranges::all_of(globals.command, IsUtf8))
    throw Invalid("an argument is not valid UTF-8");

  CLI::App app("Benchmarks machine-learning hardware across a fleet.", "regatta");
  app.set_version_flag("--version", REGATTA_VERSION);
  app.get_formatter()->enable_footer_formatting(false);
  app.require_subcommand(0, 1);
  app.footer("Examples:\n  regatta up\n  regatta run gemm n=256,768\n  regatta run --help");
  AddGlobals(app, globals);
  std::map<std::string, Action> actions;
  for (const Command& each : Registration<Command>::All()) {
    CLI::App& command =
        *app.add_subcommand(each.name)->group(kHeadings.at(static_cast<std::size_t>(each.order.first)));
    actions[each.name] = each.declare(command);
    AddGlobals(command, globals);
    for (CLI::App* inner : command.get_subcommands({})) AddGlobals(*inner, globals);
  }
  const CLI::App* completions = DeclareCompletions(app).group("The shell");
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw UsageError(app, error);
  }
  if (completions->parsed()) return 0;
  if (app.get_subcommands().empty()) {
    Print(app.help());
    return 2;
  }
  const std::string& name = app.get_subcommands()[0]->get_name();
  const Command& chosen = *std::ranges::find(Registration<Command>::All(), name, &Command::name);
  if (!globals.command.empty() && !chosen.takes_program)
    throw Invalid("only `run`, `ab` and `schedule add` take a command after --");
  return actions.at(name)(globals);
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  std::span<char*> arguments(argv, argc);
  regatta::Globals globals{.command = regatta::TakeCommand(arguments)};
  // Found before parsing, so that a usage error is printed as JSON too.
  globals.json = std::ranges::count(arguments, std::string_view("--json")) > 0;
  return regatta::RunProgram([&] { return regatta::Main(arguments, globals); },
                             [&](std::string_view message) {
                               regatta::PrintMessage(fmt::format("regatta: {}", message));
                               if (globals.json) regatta::Print(regatta::ErrorJson(message));
                             });
}
