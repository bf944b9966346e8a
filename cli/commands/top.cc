#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <thread>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/fleet_view.h"

namespace regatta {
namespace {

struct TopFlags {
  std::optional<std::string> selector;
  bool once = false;
};

// Draws over the previous frame. The text is cut to the window's height, or its top would scroll away.
void Draw(const std::string& text, const Screen& screen) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
  const std::size_t room = std::max(screen.rows - 2, 1);
  std::string frame = "\x1b[H";
  for (std::size_t i = 0; i < std::min(lines.size(), room); ++i) frame += fmt::format("{}\x1b[K\n", lines[i]);
  const std::string more =
      lines.size() > room ? fmt::format("{} more lines; narrow them with --on. ", lines.size() - room) : "";
  Print(frame + screen.Paint(more + "Ctrl-C ends this.", Tone::kFaint) + "\x1b[J\n");
}

Action DeclareTop(CLI::App& command) {
  command.description("Watch what each machine's devices are doing, as of its last heartbeat");
  command.footer("Examples:\n  regatta top\n  regatta top --on accelerator=nvidia --once");
  const auto options = std::make_shared<TopFlags>();
  AddSelectorOption(command, options->selector, "Only the agents that match");
  command.add_flag("--once", options->once, "Print it once, as it does without a terminal");
  return [options](const Globals& globals) {
    Client client = globals.Connect();
    const auto look = [&] { return client.ListAgents(options->selector.value_or("")); };
    if (globals.json || options->once || !StandardOutput().is_terminal()) {
      Print(globals.json ? AgentsJson(look()) : RenderTop(look(), StandardOutput()));
      return 0;
    }
    Poll([&] {
      Draw(RenderTop(look(), StandardOutput()), StandardOutput());
      std::this_thread::sleep_for(std::chrono::seconds(1));
      return false;
    });
    return 0;
  };
}

const Registration<Command> kTopCommand({.name = "top",
                                         .order = {CommandGroup::kFleet, 20},
                                         .declare = DeclareTop});

}  // namespace
}  // namespace regatta
