#include "server/api/webhook_service.h"

#include "base/error.h"
#include "core/webhooks/webhook.h"
#include "server/backend/webhook_client.h"
#include "server/store/webhooks/webhooks.h"

namespace regatta {

std::unique_ptr<UnaryService> MakeWebhookService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::AddWebhookRequest, v1::AddWebhookResponse>(
      Permission::kAdminister, [&backend](const Caller& caller, const v1::AddWebhookRequest& request,
                                          v1::AddWebhookResponse& response) {
        const v1::Webhook webhook = CompleteWebhook(request.webhook());
        response.set_secret(NewWebhookSecret());
        store::AddWebhook(backend.database, webhook, response.secret());
        caller.Record("add-webhook", fmt::format("{} to {}", webhook.name(), PublicPartOfUrl(webhook.url())));
      });

  service->Add<v1::ListWebhooksRequest, v1::ListWebhooksResponse>(
      Permission::kAdminister,
      [&backend](const Caller&, const v1::ListWebhooksRequest&, v1::ListWebhooksResponse& response) {
        const std::vector<v1::Webhook> webhooks = store::ListWebhooks(backend.database);
        response.mutable_webhooks()->Assign(webhooks.begin(), webhooks.end());
      });

  service->Add<v1::TestWebhookRequest, v1::TestWebhookResponse>(
      Permission::kAdminister,
      [&backend](const Caller&, const v1::TestWebhookRequest& request, v1::TestWebhookResponse&) {
        const store::DeliveryResult result =
            PostToWebhook(store::TestDelivery(backend.database, request.name()));
        if (!result.error.empty()) throw Failed("{} took no message: {}", request.name(), result.error);
      },
      CallLength::kLong);

  service->Add<v1::PauseWebhookRequest, v1::PauseWebhookResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::PauseWebhookRequest& request, v1::PauseWebhookResponse&) {
        store::PauseWebhook(backend.database, request.name(), request.paused());
        caller.Record(request.paused() ? "pause-webhook" : "resume-webhook", request.name());
      });

  service->Add<v1::RemoveWebhookRequest, v1::RemoveWebhookResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::RemoveWebhookRequest& request, v1::RemoveWebhookResponse&) {
        store::RemoveWebhook(backend.database, request.name());
        caller.Record("remove-webhook", request.name());
      });
  return service;
}

}  // namespace regatta
