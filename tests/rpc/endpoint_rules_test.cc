#include <gmock/gmock.h>

#include "rpc/endpoint_rules.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

std::string WhyNot(const EndpointRules& rules, const std::string& url) {
  v1::Task task;
  task.set_workload("llm-serve");
  (*task.mutable_params())["url"] = url;
  return WhyRequestsAreForbidden(rules, task);
}

TEST(EndpointRules, AllowLoopbackOnlyWhileNothingIsListed) {
  EXPECT_EQ(WhyNot({}, "http://127.0.0.1:8000/v1"), "");
  EXPECT_THAT(WhyNot({}, "http://box.invalid:8000"), testing::HasSubstr("--endpoint box.invalid:8000"));

  const EndpointRules listed = EndpointRules::Parse({"Box.invalid:8000", "https://api.invalid/v1"}, {});
  EXPECT_EQ(WhyNot(listed, "http://box.invalid:8000/v1"), "");
  EXPECT_EQ(WhyNot(listed, "https://api.invalid"), "");
  EXPECT_NE(WhyNot(listed, "http://box.invalid:8001"), "");
  EXPECT_NE(WhyNot(listed, "http://127.0.0.1:8000"), "");
  EXPECT_REFUSED(EndpointRules::Parse({"box.invalid"}, {}), "HOST:PORT");
}

TEST(EndpointRules, SendAKeyInTheClearOnlyIfItsOwnerSaidSo) {
  const Scratch scratch;
  const std::string key = "box.invalid:8000=" + scratch.Write("key", "secret\r\n").string();
  const EndpointRules rules = EndpointRules::Parse({"box.invalid:8000"}, {key});
  EXPECT_EQ(WhyNot(rules, "https://box.invalid:8000"), "");
  EXPECT_THAT(WhyNot(rules, "http://box.invalid:8000"), testing::HasSubstr("only over https"));
  EXPECT_EQ(WhyNot(EndpointRules::Parse({"box.invalid:8000"}, {"http://" + key}), "http://box.invalid:8000"),
            "");

  EXPECT_REFUSED(EndpointRules::Parse({}, {key}), "add --endpoint box.invalid:8000");
  EXPECT_REFUSED(EndpointRules::Parse({}, {"localhost:1=" + scratch.Write("two", "a\nb").string()}),
                 "nothing else");
}

}  // namespace
}  // namespace regatta
