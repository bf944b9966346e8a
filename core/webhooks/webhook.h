#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "regatta/v1/webhook.pb.h"

namespace regatta {

// Checks a new webhook, and fills in its format and its events. No message quotes its URL.
v1::Webhook CompleteWebhook(v1::Webhook webhook);

// The scheme and the host. The rest of a webhook's URL is often its only protection.
std::string PublicPartOfUrl(std::string_view url);

// These two follow the Standard Webhooks specification, whose libraries can check a message.
std::string NewWebhookSecret();
std::string SignMessage(std::string_view secret, std::string_view id, std::int64_t timestamp,
                        std::string_view body);

}  // namespace regatta
