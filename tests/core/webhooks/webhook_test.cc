#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/webhooks/notification.h"
#include "core/webhooks/webhook.h"

namespace regatta {
namespace {

TEST(WebhookTest, ShowsOnlyTheSchemeAndHostOfAUrl) {
  EXPECT_EQ(PublicPartOfUrl("https://ada:password@Hooks.example.com:8443/T0/secret?key=1"),
            "https://hooks.example.com:8443");
  EXPECT_EQ(PublicPartOfUrl("http://[::1]/x"), "http://[::1]");
  for (const char* url :
       {"file:///etc/passwd", "example.com/hook", "https://a b/", "https://a/b\r\nX: y", "https://"})
    EXPECT_EQ(PublicPartOfUrl(url), "") << url;
}

TEST(WebhookTest, UsersTextCannotMentionAnybodyInSlackOrAddALine) {
  const std::string body =
      NotifyOfFailedTick("nightly", "<!channel> & <https://x|y>\nmore\x1b[0m").Body("slack", {});
  EXPECT_THAT(body, testing::HasSubstr("&lt;!channel&gt; &amp; &lt;https://x|y&gt;"));
  EXPECT_THAT(body,
              testing::Not(testing::AnyOf(testing::HasSubstr("\\nmore"), testing::HasSubstr("\\u001b"))));
}

}  // namespace
}  // namespace regatta
