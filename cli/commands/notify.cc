#include <fmt/ranges.h>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
namespace {

struct NotifyFlags {
  v1::Webhook webhook;
  std::vector<std::string> events;
};

std::string RenderWebhooks(const std::vector<v1::Webhook>& webhooks) {
  const auto unless_zero = [](int count) { return count > 0 ? std::to_string(count) : ""; };
  Table table;
  for (const v1::Webhook& webhook : webhooks) {
    table.StartRow();
    table.Set("name", {webhook.name()});
    table.Set("state", webhook.paused() ? Cell{"paused", Tone::kWarning} : Cell{"active", Tone::kGood});
    table.Set("to", {webhook.url()});
    table.Set("format", {webhook.format()});
    table.Set("events", {fmt::to_string(fmt::join(webhook.events(), ","))});
    table.Set("last delivery", {webhook.has_delivered_at() ? FormatTime(webhook.delivered_at()) : ""});
    table.SetNumber("waiting", unless_zero(webhook.waiting()));
    table.SetNumber("given up", unless_zero(webhook.dropped()));
    table.Set("error", {webhook.error(), Tone::kBad});
  }
  return table.Render(StandardOutput());
}

int RunNotify(const std::string& verb, const NotifyFlags& options, const Globals& globals) {
  Client client = globals.Connect();
  const std::string& name = options.webhook.name();
  std::string secret;
  if (verb == "add") {
    v1::Webhook webhook = options.webhook;
    webhook.mutable_events()->Assign(options.events.begin(), options.events.end());
    secret = client.AddWebhook(webhook);
  } else if (verb == "test") {
    client.TestWebhook(name);
    PrintMessage(fmt::format("{} took the test message.", name));
  } else if (verb == "remove") {
    client.RemoveWebhook(name);
  } else if (verb != "list") {
    client.PauseWebhook(name, verb == "pause");
  }

  const std::vector<v1::Webhook> webhooks = client.ListWebhooks();
  if (webhooks.empty()) PrintMessage("There are no webhooks.");
  if (globals.json) {
    Print(WebhooksJson(webhooks, secret));
  } else if (!secret.empty()) {
    PrintMessage(fmt::format(
        "Added {}. Its receiver can check signatures with this secret, which is not shown again:", name));
    Print(secret + "\n");
  } else if (verb != "test") {
    Print(RenderWebhooks(webhooks));
  }
  return 0;
}

Action DeclareNotify(CLI::App& command) {
  command.description(
      "Tell Slack or another service of findings, recoveries, failed scheduled jobs, lost agents and overdue "
      "rentals");
  command.footer(R"(Examples:
  regatta notify add team https://hooks.slack.com/services/T000/B000/XXXX
  regatta notify add pager https://ops.example.com/regatta --events failure,lost-agent
  regatta notify test team)");
  command.require_subcommand(1);
  const auto options = std::make_shared<NotifyFlags>();
  const auto verb = [&](const char* name, const char* help) -> CLI::App& {
    CLI::App& inner = *command.add_subcommand(name, help);
    inner.add_option("NAME", *options->webhook.mutable_name(), "")->type_name("")->required();
    return inner;
  };
  CLI::App& add = verb("add", "Add a webhook, and print the secret of its signatures");
  add.add_option("URL", *options->webhook.mutable_url(), "Where to post")->type_name("")->required();
  add.add_option("--events", options->events,
                 "Any of finding, recovery, failure, lost-agent and overdue-rental (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false);
  add.add_option("--format", *options->webhook.mutable_format(),
                 "The messages' shape (default: slack for Slack's host, else json)")
      ->transform(CLI::IsMember({"json", "slack"}, CLI::ignore_case));
  command.add_subcommand("list", "List them, with what waits for each");
  verb("test", "Send one a test message now");
  verb("pause", "Send it nothing, and queue nothing new for it");
  verb("resume", "Send it messages again");
  verb("remove", "Remove one, with the messages that wait for it");
  return [options, &command](const Globals& globals) {
    return RunNotify(command.get_subcommands()[0]->get_name(), *options, globals);
  };
}

const Registration<Command> kNotifyCommand({.name = "notify",
                                            .order = {CommandGroup::kWatching, 60},
                                            .declare = DeclareNotify});

}  // namespace
}  // namespace regatta
