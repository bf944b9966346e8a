#pragma once

#include <stop_token>

#include "server/store/webhooks/outbox.h"

namespace regatta {

// Signs a message and posts it. It blocks for up to kDeliveryTimeout, and follows no redirect.
store::DeliveryResult PostToWebhook(const store::Delivery& delivery, const std::stop_token& stop = {});

}  // namespace regatta
