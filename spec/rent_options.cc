#include "spec/rent_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "base/error.h"
#include "core/formats/text/currency.h"
#include "core/formats/text/numbers.h"

namespace regatta {

void RentOptions::Declare(CLI::App& command) {
  command
      .add_option("--rent", machines,
                  "Rent these machines for the job, and use no others unless --on names some")
      ->type_name("PROVIDER:TYPE,…")
      ->allow_extra_args(false);
  command.add_option("--max-cost", max_cost, "The most that they may cost together")->type_name("USD");
}

void RentOptions::Apply(v1::JobSpec& spec) const {
  if (machines.empty() && !max_cost) return;
  if (machines.empty() || !max_cost) throw Invalid("--rent and --max-cost go together");
  v1::Rent& rent = *spec.mutable_rent();
  rent.set_max_cost(ParseUsd("--max-cost", *max_cost));
  for (const std::string& list : machines) {
    for (const std::string_view word : absl::StrSplit(list, absl::ByAnyChar(",;"), absl::SkipWhitespace())) {
      const std::pair<std::string_view, std::string_view> parts =
          absl::StrSplit(word, absl::MaxSplits(':', 1));
      v1::Rent::Machine& machine = *rent.add_machines();
      machine.set_provider(absl::StripAsciiWhitespace(parts.first));
      machine.set_type(absl::StripAsciiWhitespace(parts.second));
      if (machine.provider().empty() || machine.type().empty())
        throw Invalid(
            "write a machine to rent as PROVIDER:TYPE, unlike '{}'; `regatta provider list` has both", word);
    }
  }
}

double ParseUsd(std::string_view what, const std::string& text) {
  const std::string amount = Currency().Strip(text);
  // Currency would take `20/h` for 20.
  if (absl::StrContains(text, '/') || !PlainNumber(amount, DecimalMark::kPoint))
    throw Invalid("{} takes an amount in USD, such as 20 or 7.50, and not '{}'", what, text);
  return ParseTypedNumber(amount);
}

}  // namespace regatta
