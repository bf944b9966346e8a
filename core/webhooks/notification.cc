#include "core/webhooks/notification.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <map>

#include "base/printable.h"
#include "core/metrics/quantity.h"
#include "core/types/page_paths.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

using MessageJson = nlohmann::ordered_json;

constexpr std::size_t kLinesInAMessage = 10;
constexpr std::size_t kItemsInAMessage = 100;
constexpr int kWidestMessageLine = 300;

std::string DumpMessage(const MessageJson& json) {
  return json.dump(-1, ' ', false, MessageJson::error_handler_t::replace);
}

MessageJson ParamsJson(const Params& params) {
  return std::map<std::string, std::string>(params.begin(), params.end());
}

std::string DescribeWork(const std::string& machine, const std::string& workload, const Params& params) {
  return fmt::format("{}: {}{}{}", machine, workload, params.empty() ? "" : " ",
                     Shorten(Printable(FormatParams(params)), 120));
}

std::string DescribeChange(const v1::Change& change, bool recovered) {
  const std::string work = DescribeWork(change.machine(), change.workload(), change.params());
  if (recovered) return fmt::format("{}: {}", work, change.metric());
  if (!change.failure().empty())
    return fmt::format("{}: {} has no result, since {}", work, change.metric(), change.failure());
  return fmt::format("{}: {} went from {} to {}", work, change.metric(),
                     FormatQuantity(change.before(), change.unit()),
                     FormatQuantity(change.after(), change.unit()));
}

// Ends a list of `total` items, of which the notification has the first few as lines.
void EndList(Notification& notification, std::size_t total, std::string advice) {
  if (notification.lines.size() > kLinesInAMessage) notification.lines.resize(kLinesInAMessage);
  if (total > notification.lines.size())
    notification.lines.push_back(fmt::format("… and {} more", total - notification.lines.size()));
  notification.lines.push_back(std::move(advice));
}

}  // namespace

std::string Notification::Body(std::string_view format, absl::Time time) const {
  std::string text = Shorten(Printable(title), kWidestMessageLine);
  for (const std::string& line : lines) text += "\n" + Shorten(Printable(line), kWidestMessageLine);
  if (format == "slack") {
    // Slack reads <…> as a mention or a link even without `mrkdwn`.
    return DumpMessage({{"text", absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}})},
                        {"mrkdwn", false},
                        {"unfurl_links", false},
                        {"unfurl_media", false}});
  }
  MessageJson json = {{"event", event},
                      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone())},
                      {"text", text}};
  json.update(MessageJson::parse(data));
  return DumpMessage(json);
}

std::string AddLinkToBody(const std::string& body, const std::string& url) {
  MessageJson json = MessageJson::parse(body);
  json["text"] = json["text"].get<std::string>() + "\n" + url;
  if (json.contains("event")) json["url"] = url;
  return DumpMessage(json);
}

Notification NotifyOfFinding(const v1::Finding& finding, bool recovered) {
  Notification notification{.event = recovered ? "recovery" : "finding",
                            .title = fmt::format("Regatta: finding {} {}", finding.id(),
                                                 recovered ? "has recovered" : "is a regression")};
  MessageJson changes = MessageJson::array();
  for (const v1::Change& change : finding.changes()) {
    if (changes.size() == kItemsInAMessage) break;
    notification.lines.push_back(DescribeChange(change, recovered));
    const bool has_result = change.failure().empty();
    changes.push_back({{"machine", change.machine()},
                       {"device", change.device()},
                       {"workload", change.workload()},
                       {"params", ParamsJson(change.params())},
                       {"metric", change.metric()},
                       {"unit", change.unit()},
                       {"before", change.before()},
                       {"after", has_result ? MessageJson(change.after()) : MessageJson()},
                       {"failure", has_result ? MessageJson() : MessageJson(change.failure())}});
  }
  EndList(notification, finding.changes_size(), fmt::format("Details: regatta explain {}", finding.id()));
  notification.page = FindingPage(finding.id());
  notification.data = DumpMessage({{"finding", std::to_string(finding.id())}, {"changes", changes}});
  return notification;
}

Notification NotifyOfFailedJob(const std::string& schedule, std::int64_t job, std::span<const v1::Run> runs,
                               std::size_t total) {
  Notification notification{.event = "failure",
                            .title = fmt::format("Regatta: job {} of the schedule {} has {} without a result",
                                                 job, schedule, Count(total, "run"))};
  MessageJson listed = MessageJson::array();
  for (const v1::Run& run : runs) {
    notification.lines.push_back(fmt::format(
        "{}: {} as {}{}{}", DescribeWork(run.machine(), run.task().workload(), run.task().params()),
        StateName(run.state()), run.reason(), run.message().empty() ? "" : ": ", run.message()));
    listed.push_back({{"run", std::to_string(run.id())},
                      {"machine", run.machine()},
                      {"workload", run.task().workload()},
                      {"params", ParamsJson(run.task().params())},
                      {"state", StateName(run.state())},
                      {"reason", run.reason()},
                      {"message", run.message().substr(0, 1000)}});
  }
  EndList(notification, total, fmt::format("Details: regatta show {}", job));
  notification.page = JobPage(job);
  notification.data = DumpMessage({{"schedule", schedule}, {"job", std::to_string(job)}, {"runs", listed}});
  return notification;
}

Notification NotifyOfFailedTick(const std::string& schedule, const std::string& why) {
  return {.event = "failure",
          .title = fmt::format("Regatta: the schedule {} could not make its job", schedule),
          .lines = {why, "Details: regatta schedule show " + schedule},
          .data = DumpMessage({{"schedule", schedule}, {"job", nullptr}, {"runs", MessageJson::array()}})};
}

Notification NotifyOfLostAgents(std::span<const std::string> names) {
  Notification notification{
      .event = "lost-agent",
      .title = fmt::format("Regatta: {} stopped answering", Count(names.size(), "agent")),
      .lines = {names.begin(), names.end()}};
  notification.page = "/";
  notification.data = DumpMessage({{"agents", notification.lines}});
  EndList(notification, names.size(), "Details: regatta agents");
  return notification;
}

Notification NotifyOfOverdueRental(const v1::Rental& rental) {
  Notification notification{
      .event = "overdue-rental",
      .title = fmt::format("Regatta: {} has not said that rental {} has ended, so it may still be billed",
                           rental.provider(), rental.id()),
      .lines = {fmt::format("Its name there is {}.", rental.launch_name())},
      .data = DumpMessage({{"rental", std::to_string(rental.id())},
                           {"provider", rental.provider()},
                           {"launch_name", rental.launch_name()},
                           {"error", rental.error()}})};
  if (!rental.error().empty()) notification.lines.push_back(rental.error());
  notification.lines.push_back(fmt::format("Details: regatta rentals show {}", rental.id()));
  return notification;
}

Notification NotifyOfTest(const std::string& webhook) {
  return {.event = "test", .title = fmt::format("Regatta: a test of the webhook {}", webhook)};
}

}  // namespace regatta
