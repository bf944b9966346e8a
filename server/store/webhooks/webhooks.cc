#include "server/store/webhooks/webhooks.h"

#include "base/error.h"
#include "core/types/limits.h"
#include "core/webhooks/webhook.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kAddWebhook = R"(
  INSERT INTO webhooks (name, url, format, events, secret)
  VALUES ($1::jsonb->>'name', $1::jsonb->>'url', $1::jsonb->>'format', $1::jsonb->'events', $2) ON CONFLICT DO NOTHING)";

constexpr std::string_view kListWebhooks = R"(
  SELECT to_jsonb(webhooks) - 'secret' || jsonb_build_object('waiting', (SELECT count(*) FROM outbox WHERE webhook = name))
  FROM webhooks ORDER BY name)";

Error NoSuchWebhook(const std::string& name) {
  return NotFound("there is no webhook '{}'; `regatta notify list` lists them", name);
}

}  // namespace

void AddWebhook(Database& database, const v1::Webhook& webhook, const std::string& secret) {
  database.Transact([&](Transaction& tx) {
    if (tx.Exec(kAddWebhook, webhook, secret).affected_rows() == 0)
      throw Invalid("there already is a webhook '{0}'; first use `regatta notify remove {0}`",
                    webhook.name());
    if (tx.Exec("SELECT count(*) FROM webhooks").one_field().as<int>() > limits::kWebhooks)
      throw Invalid("there may be {} webhooks", limits::kWebhooks);
  });
}

std::vector<v1::Webhook> ListWebhooks(Database& database) {
  auto webhooks = Transact(database, [](Transaction& tx) { return tx.Query<v1::Webhook>(kListWebhooks); });
  for (v1::Webhook& webhook : webhooks) webhook.set_url(PublicPartOfUrl(webhook.url()));
  return webhooks;
}

void PauseWebhook(Database& database, const std::string& name, bool paused) {
  database.Transact([&](Transaction& tx) {
    if (tx.Exec("UPDATE webhooks SET paused = $2 = 1 WHERE name = $1", name, paused ? 1 : 0)
            .affected_rows() == 0)
      throw NoSuchWebhook(name);
  });
}

void RemoveWebhook(Database& database, const std::string& name) {
  database.Transact([&](Transaction& tx) {
    if (tx.Exec("DELETE FROM webhooks WHERE name = $1", name).affected_rows() == 0) throw NoSuchWebhook(name);
  });
}

Delivery TestDelivery(Database& database, const std::string& name) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result rows =
        tx.Exec("SELECT url, secret, format, gen_random_uuid() FROM webhooks WHERE name = $1", name);
    if (rows.empty()) throw NoSuchWebhook(name);
    return Delivery{.webhook = name,
                    .url = rows[0][0].as<std::string>(),
                    .secret = rows[0][1].as<std::string>(),
                    .message_id = rows[0][3].as<std::string>(),
                    .body = NotifyOfTest(name).Body(rows[0][2].view(), tx.Now())};
  });
}

}  // namespace regatta::store
