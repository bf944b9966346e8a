#include "core/advice/options.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/partition.h"
#include "core/metrics/derived.h"

namespace regatta {
namespace {

// These say what the work is. Any other parameter, such as `batch`, only says how it is done.
constexpr std::array kParametersOfTheWork = {
    "model",  "weights", "hub",  "file",   "command", "adapter", "prompt", "output", "shared_prefix",
    "length", "input",   "size", "window", "data",    "n",       "op",     "mib",    "epoch_size"};
constexpr std::array kParametersOfATraining = {"until", "target", "epochs"};

struct RatedPoint {
  const ComparisonRow* row;
  v1::Metric rate;
  double parts = 1;  // How many times the measured devices the whole machine has.
};

void RequireSameWork(const std::vector<RatedPoint>& points, const Demand& demand,
                     const v1::AdviceOptions& options) {
  std::set<std::string> workloads;
  for (const RatedPoint& point : points) workloads.insert(point.row->summary.workload());
  if (workloads.size() > 1)
    throw Invalid("{} all count {}; choose one with --workload", fmt::join(workloads, ", "), demand.unit());
  std::vector<std::string> names(kParametersOfTheWork.begin(), kParametersOfTheWork.end());
  if (demand.unit() == "runs")
    names.insert(names.end(), kParametersOfATraining.begin(), kParametersOfATraining.end());
  for (const std::string& allowed : options.across()) {
    const std::string name = absl::AsciiStrToLower(allowed);
    const auto has_it = [&](const RatedPoint& point) { return point.row->summary.params().contains(name); };
    if (std::erase(names, name) == 0 && std::ranges::none_of(points, has_it))
      throw Invalid("no result has the parameter '{}'", allowed);
  }
  for (const std::string& name : names) {
    std::set<std::string> values;
    for (const RatedPoint& point : points) values.insert(Lookup(point.row->summary.params(), name));
    values.erase("");
    if (values.size() > 1)
      throw Invalid(
          "the results differ in {0} ({1}), so they are not of the same work; choose one with {0}=VALUE, "
          "or let it differ with --across {0}",
          name, fmt::join(values, "; "));
  }
}

std::string WhyNoRate(const RowGroup& rows, const Demand& demand) {
  std::set<std::string> units;
  for (const ComparisonRow& row : rows) {
    if (const v1::Metric* rate = row.Find("throughput"); rate != nullptr && rate->unit().ends_with("/s"))
      units.insert(rate->unit().substr(0, rate->unit().size() - 2));
    if (row.Find("request_rate") != nullptr) units.insert("requests");
    if (row.Find("epoch_time") != nullptr) units.insert("epochs");
    if (row.Find("time_to_target") != nullptr || row.Find("total_time") != nullptr) units.insert("runs");
  }
  if (demand.unit() == "tokens" && units.contains("tokens"))
    return "no result has a token_throughput, which counts the time of the prompts too";
  return fmt::format("no result counts {}{}{}", demand.unit(), units.empty() ? "" : "; give the demand in ",
                     fmt::join(units, " or "));
}

// The fastest first.
std::vector<RatedPoint> RatePoints(const RowGroup& rows, const Demand& demand, bool prorate) {
  // A training that missed its target has a total time too, and must not count as a run.
  const bool has_target =
      demand.unit() == "runs" && std::ranges::any_of(rows, [](const ComparisonRow& row) {
        return row.Find("time_to_target") != nullptr || row.summary.params().contains("until");
      });
  std::vector<RatedPoint> points;
  for (const ComparisonRow& row : rows) {
    const std::optional<v1::Metric> rate = demand.RateIn(row.summary.metrics());
    if (!rate || (has_target && row.Find("time_to_target") == nullptr)) continue;
    const v1::Portion& portion = row.summary.portion();
    const double parts =
        prorate && portion.used() > 0 ? static_cast<double>(portion.total()) / portion.used() : 1;
    points.push_back({.row = &row, .rate = Scale(*rate, parts, rate->unit()), .parts = parts});
  }
  if (points.empty())
    throw Invalid("{}", has_target ? "no training reached its target" : WhyNoRate(rows, demand));
  std::ranges::stable_sort(points, std::greater(), [](const RatedPoint& each) { return each.rate.value(); });
  return points;
}

std::string PlanOf(const v1::Price& price) { return price.plan().empty() ? "on-demand" : price.plan(); }

// A price that came with an imported result is the user's own, and yields only to one that was set since.
bool IsSupersededBy(const v1::Run& run, const v1::Price& kept, const v1::Price& listed,
                    absl::CivilDay today) {
  if (!kept.plan().empty()) return true;
  const absl::CivilDay day =
      run.attempts().empty()
          ? today
          : absl::ToCivilDay(absl::FromUnixSeconds(run.attempts(0).finished_at().seconds()),
                             absl::UTCTimeZone());
  return listed.date() >= absl::FormatCivilTime(day);
}

// Returns whether the power is known, or costs nothing.
bool SetPower(const RatedPoint& point, v1::Advice::Option& option) {
  const v1::Ownership& owned = option.price().owned();
  if (const std::optional<v1::Metric> power = MetricIn(point.row->summary.metrics(), "power", "W")) {
    const std::string scope = Lookup(point.row->runs[0]->result().environment(), "energy_scope");
    option.set_watts(power->value() * point.parts);
    option.set_energy_scope(scope.empty() ? "not stated" : scope);
  } else if (owned.has_watts()) {
    option.set_watts(owned.watts());
    option.set_energy_scope("given");
  }
  option.mutable_price()->set_usd_per_hour((WriteOffPerMonth(owned) / kHoursInAMonth) +
                                           ElectricityPerHour(owned, option.watts()));
  return option.has_watts() || owned.usd_per_kwh() == 0;
}

// Absent for an owned machine whose power is not known.
std::optional<v1::Advice::Option> MakeOption(const RatedPoint& point, const v1::Price& price,
                                             const Sizing& sizing) {
  v1::Advice::Option option;
  *option.mutable_price() = price;
  if (price.has_owned() && !SetPower(point, option)) return std::nullopt;
  const v1::Comparison::Row& row = point.row->summary;
  const Sizing::Size size = sizing.SizeAt(point.rate.value());
  option.set_machine(row.machine());
  option.set_device(row.device());
  option.set_plan(PlanOf(price));
  option.set_count(size.count);
  option.set_utilisation(size.utilisation());
  option.set_seconds(size.seconds);
  option.set_job_id(row.job_id());
  option.set_workload(row.workload());
  *option.mutable_params() = row.params();
  *option.mutable_flags() = row.flags();
  *option.mutable_rate() = point.rate;
  v1::Metric& cost = *option.mutable_cost_per_month();
  cost.set_unit("USD");
  cost.set_value(sizing.CostPerMonth(point.rate.value(), price, option.watts()));
  if (point.rate.has_low()) {
    cost.set_low(sizing.CostPerMonth(point.rate.high(), price, option.watts()));
    cost.set_high(sizing.CostPerMonth(point.rate.low(), price, option.watts()));
  }
  option.set_total_cost(cost.value() * sizing.months());
  return option;
}

// The points of one machine that keep the limits and the deadline. Without any, the machine is excluded.
std::vector<RatedPoint> AdmittedPoints(const std::vector<RatedPoint>& points, const Sizing& sizing,
                                       const PointLimits& limits, v1::Advice& advice) {
  std::vector<RatedPoint> admitted;
  std::string nearest_miss;
  std::string too_slow;
  for (const RatedPoint& point : points) {
    // The slowest point has the lightest load, and so comes nearest to a latency limit.
    if (const std::string why = limits.WhyMissed(*point.row); !why.empty()) {
      nearest_miss = points.size() > 1
                         ? fmt::format("none of its {} points keeps the limits; at the lowest rate, {}",
                                       points.size(), why)
                         : why;
    } else if (const std::string slow = sizing.WhyTooSlow(point.rate.value() / point.parts); !slow.empty()) {
      if (too_slow.empty()) too_slow = slow;
    } else {
      admitted.push_back(point);
    }
  }
  if (admitted.empty())
    Exclude(advice, points[0].row->summary.machine(), too_slow.empty() ? nearest_miss : too_slow);
  return admitted;
}

std::vector<MeasuredOption> OptionsOfMachine(const std::vector<RatedPoint>& points, const Sizing& sizing,
                                             const PriceList& list, const std::set<std::string>& plans,
                                             v1::Advice& advice) {
  const std::string& machine = points[0].row->summary.machine();
  std::map<std::string, MeasuredOption> by_plan;
  bool lacks_power = false;
  for (const RatedPoint& point : points) {
    for (const v1::Price& price : PricesOf(*point.row, list)) {
      if (!plans.empty() && !plans.contains(PlanOf(price))) continue;
      const std::optional<v1::Advice::Option> option = MakeOption(point, price, sizing);
      lacks_power |= !option;
      if (!option) continue;
      MeasuredOption& best =
          by_plan.try_emplace(option->plan(), MeasuredOption{*option, point.row}).first->second;
      if (option->cost_per_month().value() < best.option.cost_per_month().value())
        best = {*option, point.row};
    }
  }
  if (lacks_power && !by_plan.contains("owned")) {
    Exclude(advice, machine,
            "as owned, it has no cost of electricity: no power was measured, and its price has no --watts");
  } else if (by_plan.empty()) {
    Exclude(advice, machine,
            points[0].row->runs[0]->result().environment().contains(kRemoteServer)
                ? "it only sent requests to a server elsewhere, whose price is not known"
                : fmt::format("it has no {}{}price; `regatta price set` gives it one",
                              fmt::join(plans, " or "), plans.empty() ? "" : " "));
  }
  std::vector<MeasuredOption> options;
  options.reserve(by_plan.size());
  for (auto& [plan, each] : by_plan) options.push_back(std::move(each));
  return options;
}

}  // namespace

void Exclude(v1::Advice& advice, const std::string& machine, const std::string& reason) {
  v1::Advice::Exclusion& exclusion = *advice.add_excluded();
  exclusion.set_machine(machine);
  exclusion.set_reason(reason);
}

std::vector<v1::Price> PricesOf(const ComparisonRow& row, const PriceList& list) {
  const v1::Run& run = *row.runs[0];
  std::vector<v1::Price> prices;
  if (run.result().environment().contains(kRemoteServer)) return prices;
  const Params facts = PriceFactsOf(run);
  const v1::Price& kept = row.summary.price();
  for (const std::string_view plan : kPlans) {
    // A gang's price is a sum over its nodes, and cannot be looked up.
    const v1::Price* listed =
        run.gang() > 0 ? nullptr
                       : FindPrice(list.prices, run.machine(), facts, std::string(plan), list.today);
    const bool has_kept = row.summary.has_price() && plan == PlanOf(kept) && plan != "owned";
    if (listed != nullptr && (!has_kept || IsSupersededBy(run, kept, *listed, list.today))) {
      prices.push_back(*listed);
    } else if (has_kept) {
      prices.push_back(kept);
      prices.back().clear_owned();
    }
  }
  return prices;
}

std::vector<MeasuredOption> FindOptions(const RowGroup& rows, const Sizing& sizing, const PointLimits& limits,
                                        const v1::AdviceOptions& options, const PriceList& list,
                                        v1::Advice& advice) {
  const std::vector<RatedPoint> points = RatePoints(rows, sizing.demand(), options.prorate());
  RequireSameWork(points, sizing.demand(), options);
  std::set<std::string> unrated;
  for (const ComparisonRow& row : rows) unrated.insert(row.summary.machine());

  std::set<std::string> plans;
  for (const std::string& plan : options.plans()) plans.insert(ParsePlan(plan));

  std::vector<MeasuredOption> found;
  for (const auto& of_machine :
       Partition(points, [](const RatedPoint& each) { return each.row->summary.machine(); })) {
    unrated.erase(of_machine[0].row->summary.machine());
    const std::vector<RatedPoint> admitted = AdmittedPoints(of_machine, sizing, limits, advice);
    if (!admitted.empty())
      std::ranges::move(OptionsOfMachine(admitted, sizing, list, plans, advice), std::back_inserter(found));
  }
  for (const std::string& machine : unrated)
    Exclude(advice, machine,
            fmt::format("none of its results says how long {} would take", sizing.demand().Describe()));
  for (auto& [option, row] : found) {
    if (absl::CivilDay date; absl::ParseCivilTime(option.price().date(), &date))
      option.set_price_age_days(static_cast<int>(list.today - date));
    for (const auto& [name, metric] : row->summary.metrics()) {
      if (limits.Bounds(name)) (*option.mutable_limited())[name] = metric;
    }
  }
  std::ranges::stable_sort(found, {},
                           [](const MeasuredOption& each) { return each.option.cost_per_month().value(); });
  return found;
}

}  // namespace regatta
