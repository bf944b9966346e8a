#include "server/backend/webhook_client.h"

#include <absl/time/clock.h>
#include <curl/curl.h>

#include <cstdlib>
#include <memory>

#include "core/webhooks/webhook.h"

namespace regatta {
namespace {

std::size_t DiscardReply(char* /*data*/, std::size_t size, std::size_t count, void* /*unused*/) {
  return size * count;
}

int AbortIfStopping(const std::stop_token* stop, curl_off_t /*unused*/, curl_off_t /*unused*/,
                    curl_off_t /*unused*/, curl_off_t /*unused*/) {
  return stop->stop_requested() ? 1 : 0;
}

}  // namespace

store::DeliveryResult PostToWebhook(const store::Delivery& delivery, const std::stop_token& stop) {
  const std::int64_t now = absl::ToUnixSeconds(absl::Now());
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& line :
       {std::string("Content-Type: application/json"), std::string("Expect:"),
        "webhook-id: " + delivery.message_id, "webhook-timestamp: " + std::to_string(now),
        "webhook-signature: " + SignMessage(delivery.secret, delivery.message_id, now, delivery.body)})
    headers.reset(curl_slist_append(headers.release(), line.c_str()));

  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
  set(CURLOPT_URL, delivery.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "regatta/" REGATTA_VERSION);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDS, delivery.body.c_str());
  set(CURLOPT_TIMEOUT, static_cast<long>(store::kDeliveryTimeout.count()));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, DiscardReply);
  set(CURLOPT_XFERINFOFUNCTION, AbortIfStopping);
  set(CURLOPT_XFERINFODATA, &stop);
  set(CURLOPT_NOPROGRESS, 0L);
  if (const char* certificates = std::getenv("CURL_CA_BUNDLE")) set(CURLOPT_CAINFO, certificates);

  if (const CURLcode code = curl_easy_perform(handle.get()); code != CURLE_OK)
    return {.error = curl_easy_strerror(code)};
  long status = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  return {.error = "the receiver answered with status " + std::to_string(status),
          .is_final = status == 400 || status == 413 || status == 422};
}

}  // namespace regatta
