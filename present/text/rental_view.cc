#include "present/text/rental_view.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <map>

#include "base/durations.h"
#include "core/rentals/budget.h"
#include "core/rentals/lifecycle.h"
#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
namespace {

std::string FormatWholeSeconds(std::int64_t seconds) { return FormatDuration(std::chrono::seconds(seconds)); }

std::string HourlyPrice(const v1::Rental& rental) {
  return rental.has_price() ? FormatQuantity(rental.price().usd_per_hour(), "USD") + "/h" : "";
}

Cell StateCell(const v1::Rental& rental) {
  if (rental.overdue()) return {"overdue", Tone::kBad};
  if (!HasEnded(rental)) return {rental.state(), Tone::kAccent};
  if (rental.state() != rental_state::kEnded) return {rental.state(), Tone::kBad};
  if (rental.reason() == rental_reason::kFinished) return {"ended", Tone::kGood};
  return {"ended: " + rental.reason(), Tone::kWarning};
}

// Empty if there is nothing to add to its row.
std::string RemarkOn(const v1::Rental& rental) {
  std::vector<std::string> parts;
  if (!rental.message().empty()) parts.push_back(rental.message());
  if (rental.health() == "warn" || rental.health() == "unknown") {
    parts.push_back(fmt::format("its health was `{}`, which `regatta rentals show {}` explains",
                                rental.health(), rental.id()));
  }
  if (rental.state() == rental_state::kEnding) {
    parts.push_back(
        fmt::format("{} has not yet said that it has ended{}; it is {} there", rental.provider(),
                    rental.has_deadline() && !rental.has_stopped_at() ? ", so it may still be billed" : "",
                    rental.machine_id().empty() ? rental.launch_name() : rental.machine_id()));
  }
  if (!rental.error().empty()) parts.push_back(rental.error());
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

std::string RenderProviders(std::span<const v1::Provider> providers, const Screen& screen) {
  Table table;
  std::string details;
  for (const v1::Provider& provider : providers) {
    table.StartRow();
    table.Set("provider", {provider.name()});
    table.Set("kind", {provider.kind()});
    table.Set("state", provider.paused() ? Cell{"paused", Tone::kWarning} : Cell{"active", Tone::kGood});
    table.SetNumber("spent this month", FormatUsd(provider.spent()));
    table.SetNumber("reserved", FormatUsd(provider.reserved()));
    table.SetNumber("cap", FormatUsd(provider.monthly_cap()));
    table.Set("allows", {fmt::to_string(fmt::join(provider.allowed(), ","))});
    table.Set("types", {fmt::to_string(fmt::join(provider.types(), ","))});
    if (!provider.settings().empty())
      details +=
          screen.Paint(provider.name() + ": " + FormatParams(provider.settings()), Tone::kFaint) + "\n";
    if (provider.paused()) {
      details +=
          screen.Paint(
              fmt::format(
                  "The machines of {0} are neither launched nor ended until `regatta provider resume {0}`.",
                  provider.name()),
              Tone::kWarning) +
          "\n";
    } else if (!provider.error().empty()) {
      details += screen.Paint(fmt::format("The machines of {} cannot be listed: {}", provider.name(),
                                          provider.error()),
                              Tone::kBad) +
                 "\n";
    }
  }
  return table.Render(screen) + details;
}

std::string RenderRentalPlan(const v1::PlanRentalsResponse& plan, const Screen& screen) {
  Table table;
  double worst_case = 0;
  for (const v1::Rental& rental : plan.rentals()) {
    table.StartRow();
    table.Set("rent", {rental.provider() + ":" + rental.type()});
    table.SetNumber("price", HourlyPrice(rental));
    table.Set("plan", {rental.price().plan()});
    table.Set("priced on", {rental.price().date()});
    table.SetNumber("ends after", FormatWholeSeconds(rental.seconds()));
    table.SetNumber("at most", FormatUsd(rental.budget()));
    worst_case += rental.budget();
  }
  std::string text = table.Render(screen);
  text += screen.Paint(fmt::format("The worst case is {}.", FormatUsd(worst_case)), Tone::kStrong) +
          " A machine that finishes sooner is ended sooner.\n";
  for (const std::string& note : plan.notes()) text += screen.Paint(note, Tone::kWarning) + "\n";
  return text;
}

std::string RenderRentals(std::span<const v1::Rental> rentals, bool within_job, const Screen& screen) {
  Table table;
  std::string remarks;
  for (const v1::Rental& rental : rentals) {
    table.StartRow();
    table.SetNumber("rental", std::to_string(rental.id()));
    table.SetNumber("job", rental.job_id() > 0 && !within_job ? std::to_string(rental.job_id()) : "");
    table.Set("machine", {rental.machine().empty() ? rental.launch_name() : rental.machine()});
    table.Set("state", StateCell(rental));
    table.SetNumber("price", HourlyPrice(rental));
    table.SetNumber("billed for", rental.has_stopped_at() ? FormatWholeSeconds(rental.stopped_at().seconds() -
                                                                               rental.started_at().seconds())
                                                          : "");
    table.SetNumber("spent", rental.has_price() ? FormatUsd(rental.spend()) : "");
    table.SetNumber("at most", rental.has_price() ? FormatUsd(rental.budget()) : "");
    table.Set("deadline", {rental.has_deadline() && !IsEnding(rental) ? FormatTime(rental.deadline()) : ""});
    table.Set("requested", {within_job ? "" : FormatTime(rental.requested_at())});
    // A long list would bury those that still matter.
    if (const std::string remark = RemarkOn(rental); !remark.empty() && (within_job || !HasEnded(rental)))
      remarks +=
          fmt::format("{} {}\n", screen.Paint(fmt::format("rental {}:", rental.id()), StateCell(rental).tone),
                      screen.Paint(remark));
  }
  return table.Render(screen, within_job ? 2 : 0) + remarks;
}

std::string RenderRental(const v1::Rental& rental, const Screen& screen) {
  Table facts;
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string>>{
           {"job", rental.job_id() > 0 ? std::to_string(rental.job_id()) : ""},
           {"provider", rental.provider()},
           {"its name there", rental.launch_name()},
           {"its id there", rental.machine_id()},
           {"requested", FormatTime(rental.requested_at())},
           {"ended", rental.has_ended_at() ? FormatTime(rental.ended_at()) : ""}}) {
    if (text.empty()) continue;
    facts.StartRow();
    facts.Set("#name", {name, Tone::kFaint});
    facts.Set("#value", {text});
  }
  std::string text =
      RenderRentals({&rental, 1}, /*within_job=*/true, screen) + "\n" + facts.Render(screen, 2);
  if (!rental.log().empty()) text += "\n" + screen.Paint("The end of its set-up's log", Tone::kStrong) + "\n";
  for (const std::string_view line : absl::StrSplit(rental.log(), '\n', absl::SkipEmpty()))
    text += "  " + screen.Paint(line) + "\n";
  return text;
}

std::string DescribeStage(const v1::Rental& rental) {
  static const std::map<std::string, std::string> kStages = {{"requested", "waiting for its launch"},
                                                             {"queued", "in the cluster's queue"},
                                                             {"booting", "booting, and fetching the agent"},
                                                             {"installing", "installing its runtime"},
                                                             {"checking", "checking its health"},
                                                             {"starting", "starting its agent"},
                                                             {"running", "running the job"},
                                                             {"ending", "being ended"}};
  const auto stage = kStages.find(rental.state());
  return (stage == kStages.end() ? rental.state() : stage->second) +
         (rental.message().empty() ? "" : " (" + rental.message() + ")");
}

}  // namespace regatta
