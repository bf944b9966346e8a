#include "spec/advice_text.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/text/numbers.h"

namespace regatta {

v1::AdviceOptions ParseAdviceOptions(const AdviceText& typed) {
  v1::AdviceOptions options;
  options.set_demand(typed.demand);
  options.mutable_limits()->Assign(typed.limits.begin(), typed.limits.end());
  options.set_deadline(typed.deadline);
  options.set_prorate(typed.prorate);
  options.mutable_across()->Assign(typed.across.begin(), typed.across.end());
  options.mutable_plans()->Assign(typed.plans.begin(), typed.plans.end());
  options.set_baseline(typed.baseline);
  if (!typed.months.empty()) options.set_months(At("months", [&] { return ParseTypedNumber(typed.months); }));
  if (std::string_view share = typed.max_utilisation; !share.empty()) {
    const double whole = absl::ConsumeSuffix(&share, "%") ? 100 : 1;
    options.set_max_utilisation(At("max-utilisation", [&] { return ParseTypedNumber(share); }) / whole);
  }
  for (const std::string& weight : typed.weights) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(weight, absl::MaxSplits('=', 1));
    if (parts.second.empty()) throw Invalid("bad weight '{}'; write it like gemm=2", weight);
    (*options.mutable_weights())[parts.first] = At("weight", [&] { return ParseTypedNumber(parts.second); });
  }
  return options;
}

}  // namespace regatta
