#include "server/store/prices.h"

#include "core/price.h"
#include "regatta/v1/agent.pb.h"
#include "server/store/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kSetPrice = R"(
  INSERT INTO prices SELECT * FROM jsonb_populate_record(NULL::prices, $1)
  ON CONFLICT (lower(subject), plan, date) DO UPDATE SET usd_per_hour = excluded.usd_per_hour, source = excluded.source)";

constexpr std::string_view kPricesOf =
    "SELECT to_jsonb(prices) FROM prices WHERE lower(subject) IN (lower($1), lower($2))";

absl::CivilDay Today(Transaction& tx) {
  return absl::CivilDay(1970) +
         tx.Exec("SELECT (now() AT TIME ZONE 'UTC')::date - '1970-01-01'").one_field().as<int>();
}

}  // namespace

absl::CivilDay Today(Database& database) {
  return Transact(database, [](Transaction& tx) { return Today(tx); });
}

void SetPrices(Database& database, std::span<const v1::Price> prices) {
  database.Transact([&](Transaction& tx) {
    for (const v1::Price& price : prices) tx.Exec(kSetPrice, price);
  });
}

std::vector<v1::Price> ListPrices(Database& database) {
  return Transact(database, [](Transaction& tx) {
    return tx.Query<v1::Price>("SELECT to_jsonb(prices) FROM prices ORDER BY lower(subject), plan, date");
  });
}

std::optional<v1::Price> PriceOf(Transaction& tx, const std::vector<AgentId>& agents) {
  std::optional<v1::Price> sum;
  for (const AgentId& agent : agents) {
    const v1::Agent machine =
        tx.Query<v1::Agent>("SELECT description - 'runtimes' FROM agents WHERE id = $1", agent).at(0);
    const auto prices = tx.Query<v1::Price>(kPricesOf, machine.name(), Lookup(machine.labels(), "instance"));
    const v1::Price* price =
        prices.empty() ? nullptr : FindPrice(prices, machine.name(), machine.labels(), "", Today(tx));
    if (price == nullptr) return std::nullopt;
    if (!sum) {
      sum = *price;
      continue;
    }
    sum->set_subject(fmt::format("{} nodes", agents.size()));
    sum->set_source("the sum of the nodes' prices");
    sum->set_usd_per_hour(sum->usd_per_hour() + price->usd_per_hour());
    sum->set_date(std::max(sum->date(), price->date()));
    if (sum->plan() != price->plan()) sum->clear_plan();
  }
  return sum;
}

}  // namespace regatta::store
