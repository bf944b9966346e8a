#include <gtest/gtest.h>

#include "rpc/no_proxy.h"

namespace regatta {
namespace {

TEST(NoProxyTest, ADomainIncludesItsSubdomainsAndNoOtherNameThatEndsAlike) {
  for (const char* list : {"lab.example", ".lab.example", "*.lab.example", "other, LAB.example", "*"}) {
    EXPECT_TRUE(InNoProxyList(Address("lab.example:7470"), list)) << list;
    EXPECT_TRUE(InNoProxyList(Address("bench.lab.example:7470"), list)) << list;
  }
  for (const char* list : {"", ",", ".", "ab.example", "bench.lab.example", "lab", "10.0.0.0/0"})
    EXPECT_FALSE(InNoProxyList(Address("lab.example:7470"), list)) << list;
}

TEST(NoProxyTest, AnAddressIsNamedByItselfOrByARange) {
  for (const char* list : {"10.1.2.3", "10.0.0.0/8", "10.1.2.2/31", "0.0.0.0/0"})
    EXPECT_TRUE(InNoProxyList(Address("10.1.2.3:7470"), list)) << list;
  for (const char* list : {"1.2.3", "10.1.2.30", "10.1.2.0/31", "::/0", "10.0.0.0/x", "10.0.0.0/99", "/8"})
    EXPECT_FALSE(InNoProxyList(Address("10.1.2.3:7470"), list)) << list;
  for (const char* list : {"fd00::7470", "[fd00:0::7470]", "fd00::/8"})
    EXPECT_TRUE(InNoProxyList(Address("[fd00::7470]:7470"), list)) << list;
  EXPECT_FALSE(InNoProxyList(Address("[fd00::7470]:7470"), "fe00::/8"));
}

TEST(NoProxyTest, AnEntryWithAPortNamesOnlyThatPort) {
  for (const std::string host : {"lab.example", "10.1.2.3", "[fd00::1]"}) {
    EXPECT_TRUE(InNoProxyList(Address(host + ":7470"), host + ":7470")) << host;
    EXPECT_FALSE(InNoProxyList(Address(host + ":7470"), host + ":443")) << host;
  }
}

}  // namespace
}  // namespace regatta
