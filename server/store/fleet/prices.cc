#include "server/store/fleet/prices.h"

#include <fmt/format.h>

#include "core/prices/price.h"
#include "regatta/v1/agent.pb.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kSetPrice = R"(
  INSERT INTO prices SELECT * FROM jsonb_populate_record(NULL::prices, $1)
  ON CONFLICT (lower(subject), plan, date) DO UPDATE SET usd_per_hour = excluded.usd_per_hour, source = excluded.source,
    owned = excluded.owned)";

constexpr std::string_view kPricesOf = R"(
  SELECT jsonb_build_object('name', name, 'labels', jsonb_strip_nulls(jsonb_build_object(
           'instance', description #> '{labels,instance}', 'plan', description #> '{labels,plan}'))),
         (now() AT TIME ZONE 'UTC')::date - '1970-01-01', to_jsonb(prices)
  FROM agents JOIN prices ON lower(subject) = ANY (ARRAY[lower(name), lower(description #>> '{labels,instance}')])
  WHERE id = $1)";

std::optional<v1::Price> PriceOfOne(Transaction& tx, const AgentId& agent) {
  if (auto rented =
          tx.Query<v1::Price>("SELECT price FROM rentals WHERE agent_id = $1 AND holds_agent", agent);
      !rented.empty())
    return rented[0];
  const pqxx::result rows = tx.Exec(kPricesOf, agent);
  if (rows.empty()) return std::nullopt;
  v1::Agent machine;
  FromJson(rows[0][0].view(), machine);
  std::vector<v1::Price> prices;
  for (const auto row : rows) FromJson(row[2].view(), prices.emplace_back());
  const v1::Price* price =
      FindPrice(prices, machine.name(), machine.labels(), "", absl::CivilDay(1970) + rows[0][1].as<int>());
  return price != nullptr ? std::optional(*price) : std::nullopt;
}

}  // namespace

absl::CivilDay Today(Database& database) {
  return Transact(database, [](Transaction& tx) { return absl::ToCivilDay(tx.Now(), absl::UTCTimeZone()); });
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

std::vector<v1::Price> ListPricesOf(Transaction& tx, const std::vector<std::string>& subjects) {
  return tx.Query<v1::Price>(
      "SELECT to_jsonb(prices) FROM prices WHERE lower(subject) = ANY (ARRAY(SELECT "
      "lower(unnest($1::text[]))))",
      subjects);
}

std::vector<v1::Price> ListPricesOf(Database& database, const std::vector<std::string>& subjects) {
  return Transact(database, [&](Transaction& tx) { return ListPricesOf(tx, subjects); });
}

std::optional<v1::Price> PriceOf(Transaction& tx, const std::vector<AgentId>& agents) {
  std::optional<v1::Price> sum;
  for (const AgentId& agent : agents) {
    const std::optional<v1::Price> price = PriceOfOne(tx, agent);
    if (!price) return std::nullopt;
    if (!sum) {
      sum = price;
      continue;
    }
    sum->set_subject(fmt::format("{} nodes", agents.size()));
    sum->clear_owned();
    sum->set_source("the sum of the nodes' prices");
    sum->set_usd_per_hour(sum->usd_per_hour() + price->usd_per_hour());
    sum->set_date(std::max(sum->date(), price->date()));
    if (sum->plan() != price->plan()) sum->clear_plan();
  }
  return sum;
}

}  // namespace regatta::store
