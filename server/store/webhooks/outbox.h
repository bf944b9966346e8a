#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/webhooks/notification.h"
#include "server/store/database/database.h"

namespace regatta::store {

// How long one try may take. A message is offered again if its server has not reported soon after that.
inline constexpr std::chrono::seconds kDeliveryTimeout{10};

// One try at sending a message.
struct Delivery {
  std::int64_t id = 0;
  std::string webhook;
  std::string url;
  std::string secret;
  std::string message_id;  // The same in every try.
  std::string body;
};

struct DeliveryResult {
  std::string error;      // Empty if the receiver took it.
  bool is_final = false;  // The receiver refused this message, and would do so again.
};

// Queues a message for each webhook that wants the event and is not paused.
void Enqueue(Transaction& tx, const Notification& notification);

// Takes the oldest message of each webhook, if it is due. So a webhook gets its messages in order, and one at
// a time however many servers there are. Their links lead to `web_url`.
std::vector<Delivery> ClaimDeliveries(Database& database, const std::string& web_url);

// Removes the message, or sets its next try. The pauses double up to ten minutes, for three days.
void FinishDelivery(Database& database, const Delivery& delivery, const DeliveryResult& result);

}  // namespace regatta::store
