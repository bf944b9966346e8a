#pragma once

#include <string>
#include <vector>

#include "regatta/v1/webhook.pb.h"
#include "server/store/database/database.h"
#include "server/store/webhooks/outbox.h"

namespace regatta::store {

// Throws kInvalid if its name is taken, or there are too many.
void AddWebhook(Database& database, const v1::Webhook& webhook, const std::string& secret);

// With only the public part of each URL.
std::vector<v1::Webhook> ListWebhooks(Database& database);

// These throw kNotFound.
void PauseWebhook(Database& database, const std::string& name, bool paused);
void RemoveWebhook(Database& database, const std::string& name);
Delivery TestDelivery(Database& database, const std::string& name);  // It is not in the outbox.

}  // namespace regatta::store
