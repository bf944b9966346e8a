#include "core/advice/advice.h"

#include <algorithm>

#include "base/error.h"
#include "core/advice/assumptions.h"
#include "core/advice/options.h"
#include "core/advice/recommendation.h"
#include "core/advice/scores.h"

namespace regatta {

v1::Advice Advise(std::vector<v1::Run> runs, const v1::AdviseRequest& request, const PriceList& list) {
  const v1::AdviceOptions& options = request.options();
  const PointLimits limits(options);
  Notes notes;
  const AdvicePoints points(std::move(runs), request, notes);
  v1::Advice advice;
  if (!options.demand().empty()) {
    const Sizing sizing(Demand(options.demand()), options, limits.on_latency());
    advice.set_months(sizing.months());
    advice.set_once(!sizing.demand().period_seconds());
    const std::vector<MeasuredOption> found =
        FindOptions(points.rows(), sizing, limits, options, list, advice);
    for (const MeasuredOption& each : found) *advice.add_options() = each.option;
    Recommend(sizing, advice);
    for (std::string& note : ListAssumptions(found, sizing, options.prorate()))
      advice.add_notes(std::move(note));
  } else if (!options.deadline().empty() || options.has_months() || options.has_max_utilisation() ||
             options.prorate() || !options.plans().empty()) {
    throw Invalid("a deadline, a horizon, a highest utilisation, --plan and --prorate each need a demand");
  }
  if (options.demand().empty() || !options.baseline().empty() || !options.weights().empty())
    AddScores(points.rows(), limits, options, list, advice, notes);
  for (const auto& [machine, reason] : points.missing()) Exclude(advice, machine, reason);
  for (const std::string& note : notes) {
    if (std::ranges::count(advice.notes(), note) == 0) advice.add_notes(note);
  }
  return advice;
}

}  // namespace regatta
