#pragma once

#include <absl/time/time.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/finding.pb.h"
#include "regatta/v1/rental.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The events that a webhook may ask for.
inline constexpr std::array kWebhookEvents = {"finding", "recovery", "failure", "lost-agent",
                                              "overdue-rental"};

// What webhooks are told of one event.
struct Notification {
  // The request's body for a webhook of that format, `json` or `slack`.
  std::string Body(std::string_view format, absl::Time time) const;

  std::string event;
  std::string title;
  std::vector<std::string> lines;  // For people.
  std::string data = "{}";         // For programs: a JSON object.
  std::string page;                // The path of the page that it is about, if there is one.
};

// A body with a link at the end of its text. One in the format `json` also gets the link as `url`.
std::string AddLinkToBody(const std::string& body, const std::string& url);

// That the finding is open or, with `recovered`, that it has recovered.
Notification NotifyOfFinding(const v1::Finding& finding, bool recovered);

// `runs` are some of the job's runs that have no result, and `total` is how many of those there are.
Notification NotifyOfFailedJob(const std::string& schedule, std::int64_t job, std::span<const v1::Run> runs,
                               std::size_t total);

Notification NotifyOfFailedTick(const std::string& schedule, const std::string& why);

Notification NotifyOfLostAgents(std::span<const std::string> names);

Notification NotifyOfOverdueRental(const v1::Rental& rental);

Notification NotifyOfTest(const std::string& webhook);

}  // namespace regatta
