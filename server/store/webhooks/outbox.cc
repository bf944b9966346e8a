#include "server/store/webhooks/outbox.h"

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

// The lock keeps a webhook from being removed under the insert.
constexpr std::string_view kEnqueue = R"(
  INSERT INTO outbox (webhook, body, page)
  SELECT name, CASE format WHEN 'slack' THEN $2 ELSE $3 END, $4 FROM webhooks WHERE events ? $1 AND NOT paused FOR KEY SHARE)";

constexpr std::string_view kClaimDeliveries = R"(
  UPDATE outbox SET tries = tries + 1, next_try_at = now() + $1::interval FROM webhooks
  WHERE id = ANY (ARRAY(SELECT (SELECT min(id) FROM outbox WHERE webhook = name) FROM webhooks WHERE NOT paused))
    AND next_try_at <= now() AND name = webhook
  RETURNING id, webhook, url, secret, message_id, body, page)";

constexpr std::string_view kMarkDelivered = R"(
  WITH sent AS (DELETE FROM outbox WHERE id = $1)
  UPDATE webhooks SET delivered_at = now(), error = '' WHERE name = $2)";

constexpr std::string_view kMarkUndelivered = R"(
  WITH given_up AS (
    DELETE FROM outbox WHERE webhook = $2 AND (created_at < now() - interval '3 days' OR (id = $1 AND $4 = 1)) RETURNING id)
  UPDATE webhooks SET error = $3, dropped = dropped + (SELECT count(*) FROM given_up) WHERE name = $2)";

constexpr std::string_view kSetNextTry = R"(
  UPDATE outbox SET next_try_at = now() + make_interval(secs => least(2 ^ least(tries - 1, 10), 600)) WHERE id = $1)";

}  // namespace

void Enqueue(Transaction& tx, const Notification& notification) {
  const absl::Time now = tx.Now();
  tx.Exec(kEnqueue, notification.event, notification.Body("slack", now), notification.Body("json", now),
          notification.page);
}

std::vector<Delivery> ClaimDeliveries(Database& database, const std::string& web_url) {
  const auto claim = [&](Transaction& tx) {
    std::vector<Delivery> deliveries;
    const pqxx::result rows =
        tx.Exec(kClaimDeliveries, std::chrono::milliseconds(kDeliveryTimeout + std::chrono::seconds(5)));
    for (const auto row : rows) {
      deliveries.push_back({.id = row[0].as<std::int64_t>(),
                            .webhook = row[1].as<std::string>(),
                            .url = row[2].as<std::string>(),
                            .secret = row[3].as<std::string>(),
                            .message_id = row[4].as<std::string>(),
                            .body = row[5].as<std::string>()});
      if (const auto page = row[6].as<std::string>(); !page.empty())
        deliveries.back().body = AddLinkToBody(deliveries.back().body, web_url + page);
    }
    return deliveries;
  };
  return Transact(database, claim, Unit::kStatement);
}

void FinishDelivery(Database& database, const Delivery& delivery, const DeliveryResult& result) {
  database.Transact([&](Transaction& tx) {
    if (result.error.empty()) {
      tx.Exec(kMarkDelivered, delivery.id, delivery.webhook);
    } else {
      tx.Exec(kMarkUndelivered, delivery.id, delivery.webhook, result.error, result.is_final ? 1 : 0);
      tx.Exec(kSetNextTry, delivery.id);
    }
  });
}

}  // namespace regatta::store
