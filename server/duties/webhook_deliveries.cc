#include <spdlog/spdlog.h>

#include <future>
#include <list>

#include "server/backend/webhook_client.h"
#include "server/duties/duties.h"
#include "server/store/watch/announcements.h"
#include "server/store/webhooks/outbox.h"

namespace regatta {
namespace {

// The requests that are under way. Each has a thread of its own, so a slow receiver delays no other, and
// holds no connection to the database.
class WebhookSender {
 public:
  WebhookSender(store::Database& database, std::string web_url)
      : database_(database), web_url_(std::move(web_url)) {}
  WebhookSender(const WebhookSender&) = delete;
  WebhookSender& operator=(const WebhookSender&) = delete;
  ~WebhookSender() { stopping_.request_stop(); }

  // Returns whether to call it again at once.
  bool Step() {
    store::AnnounceResults(database_);
    for (const store::Delivery& delivery : store::ClaimDeliveries(database_, web_url_))
      requests_.emplace_back(delivery,
                             std::async(std::launch::async, PostToWebhook, delivery, stopping_.get_token()));
    if (requests_.empty()) return false;

    requests_.back().second.wait_for(std::chrono::milliseconds(250));
    for (auto request = requests_.begin(); request != requests_.end();) {
      if (request->second.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        ++request;
        continue;
      }
      auto [delivery, answer] = std::move(*request);
      request = requests_.erase(request);
      const store::DeliveryResult result = answer.get();
      if (!result.error.empty())
        spdlog::warn("the webhook {} took no message: {}", delivery.webhook, result.error);
      store::FinishDelivery(database_, delivery, result);
    }
    return true;
  }

 private:
  store::Database& database_;
  std::string web_url_;
  std::stop_source stopping_;
  std::list<std::pair<store::Delivery, std::future<store::DeliveryResult>>> requests_;
};

}  // namespace

Duty StartWebhookDeliveries(store::Database& database, const std::string& web_url) {
  return {"notify webhooks", std::chrono::seconds(1),
          [sender = std::make_shared<WebhookSender>(database, web_url)] { return sender->Step(); }};
}

}  // namespace regatta
