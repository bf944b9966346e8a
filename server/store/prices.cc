#include "server/store/prices.h"

#include "core/cost.h"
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

void Charge(Transaction& tx, const AgentId& agent, v1::Result& result) {
  const v1::Agent machine =
      tx.Query<v1::Agent>("SELECT description - 'runtimes' FROM agents WHERE id = $1", agent).at(0);
  const auto prices = tx.Query<v1::Price>(kPricesOf, machine.name(), Lookup(machine.labels(), "instance"));
  result.clear_price();
  if (!prices.empty()) {
    if (const v1::Price* price = FindPrice(prices, machine.name(), machine.labels(), "", Today(tx)))
      *result.mutable_price() = *price;
  }
  DeriveCosts(result);
}

}  // namespace regatta::store
