#include "core/prices/price_sheet.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <map>

#include "base/error.h"
#include "core/formats/text/sheet.h"
#include "core/prices/price.h"

namespace regatta {

std::vector<v1::Price> ReadPriceSheet(const TextFile& file, const Currency& currency) {
  const std::vector<Sheet::Synonyms> required = {
      {"instance", "instance_type", "machine", "agent", "subject", "instance_or_agent"},
      {"price_per_hour", "usd_per_hour", "price", "usd", "usd/h"}};
  const std::vector<Sheet::Synonyms> optional = {{"plan"}, {"date", "from"}, {"source"}, {"currency"}};
  Sheet sheet(file, required, optional);
  std::vector<v1::Price> prices;
  std::map<std::tuple<std::string, std::string, std::string>, double> seen;
  sheet.ForEachRow([&] {
    v1::Price& price = prices.emplace_back();
    price.set_subject(sheet.Text(sheet.Find("instance")));
    const std::string code = absl::AsciiStrToUpper(sheet.Text(sheet.Find("currency")));
    const Currency used = code == "USD" || code == "$" ? Currency() : currency;
    if (!used.Strip(code).empty())
      throw Invalid("this price is in {}, and not in {}; --currency and --rate say how to convert it", code,
                    used.code());
    const std::optional<double> dollars = sheet.Dollars(sheet.Find("price_per_hour"), used);
    if (price.subject().empty() || !dollars) throw Invalid("a row needs an instance and a price_per_hour");
    if (absl::EqualsIgnoreCase(price.subject(), "total"))
      throw Invalid("this looks like a spreadsheet's total; delete the row");
    price.set_usd_per_hour(*dollars);
    price.set_source(used.AddRateTo(sheet.Text(sheet.Find("source"))));
    const std::string plan = sheet.Text(sheet.Find("plan"));
    price.set_plan(ParsePlan(plan.empty() ? "on-demand" : plan));
    if (price.plan() == "owned")
      throw Invalid("an owned machine has no hourly price; use `regatta price set`");
    if (const std::string date = sheet.Text(sheet.Find("date")); !date.empty())
      price.set_date(absl::FormatCivilTime(ParseDate(date)));
    const double first =
        seen.try_emplace({absl::AsciiStrToLower(price.subject()), price.plan(), price.date()}, *dollars)
            .first->second;
    if (first != *dollars)
      throw Invalid("{} already has the price {} for this plan and date", price.subject(), first);
  });
  return prices;
}

}  // namespace regatta
