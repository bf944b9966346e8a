#include "core/webhooks/webhook.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <openssl/hmac.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/suggest.h"
#include "core/access/access.h"
#include "core/types/labels.h"
#include "core/types/limits.h"
#include "core/webhooks/notification.h"

namespace regatta {
namespace {

constexpr std::string_view kWebhookSecretPrefix = "whsec_";

}  // namespace

std::string PublicPartOfUrl(std::string_view url) {
  static const RE2 kUrlParts(
      R"((?i)(https?://)(?:[^/?#\s]*@)?([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(?:[/?#][!-~]*)?)");
  std::string scheme;
  std::string host;
  std::string port;
  return RE2::FullMatch(url, kUrlParts, &scheme, &host, &port) ? absl::AsciiStrToLower(scheme + host + port)
                                                               : "";
}

v1::Webhook CompleteWebhook(v1::Webhook webhook) {
  if (!IsLabelWord(webhook.name()))
    throw Invalid("a webhook's name takes up to 63 letters, digits, '-', '_', '.' and '/'");
  absl::StripAsciiWhitespace(webhook.mutable_url());
  if (webhook.url().size() > limits::kUrlBytes || PublicPartOfUrl(webhook.url()).empty()) {
    throw Invalid(
        "a webhook's URL starts with https:// or http://, and has up to {} ASCII characters and no space",
        limits::kUrlBytes);
  }
  if (webhook.format().empty())
    webhook.set_format(PublicPartOfUrl(webhook.url()) == "https://hooks.slack.com" ? "slack" : "json");
  if (webhook.format() != "slack" && webhook.format() != "json")
    throw Invalid("a webhook's format is json or slack, not '{}'", webhook.format());

  const std::vector<std::string> known(kWebhookEvents.begin(), kWebhookEvents.end());
  if (webhook.events().empty()) webhook.mutable_events()->Assign(known.begin(), known.end());
  for (std::string& event : *webhook.mutable_events()) {
    event = absl::AsciiStrToLower(absl::StripAsciiWhitespace(event));
    if (std::ranges::count(known, event) == 0)
      throw Invalid("unknown event '{}'; {}", event, Suggest(event, known));
  }
  return webhook;
}

std::string NewWebhookSecret() {
  std::string key;
  if (!absl::HexStringToBytes(RandomSecret(), &key)) throw Failed("cannot make a webhook's secret");
  return std::string(kWebhookSecretPrefix) + absl::Base64Escape(key);
}

std::string SignMessage(std::string_view secret, std::string_view id, std::int64_t timestamp,
                        std::string_view body) {
  std::string key;
  if (!absl::Base64Unescape(absl::StripPrefix(secret, kWebhookSecretPrefix), &key))
    throw Failed("the webhook's secret is damaged");
  const std::string content = fmt::format("{}.{}.{}", id, timestamp, body);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data(), &size);
  return "v1," + absl::Base64Escape(std::string_view(reinterpret_cast<const char*>(digest.data()), size));
}

}  // namespace regatta
