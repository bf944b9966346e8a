#include "server/rentals/reachability.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

TEST(Reachability, ACloudNeedsAPublicAddressAndAClusterAnyButLoopback) {
  const auto check = [](const char* address, const char* provider) {
    CheckReachable({.address = address}, FromText<v1::Provider>(provider));
  };
  for (const char* address : {"10.1.2.3:1", "172.31.0.1:1", "192.168.1.9:1", "100.64.0.7:1", "[fd00::1]:1",
                              "desk:1", "desk.local:1"}) {
    EXPECT_REFUSED(check(address, "kind: 'ec2'"), "network=private") << address;
    EXPECT_NO_THROW(check(address, "kind: 'ec2' settings { key: 'network' value: 'private' }")) << address;
    EXPECT_NO_THROW(check(address, "kind: 'slurm'")) << address;
  }
  EXPECT_REFUSED(check("localhost:1", "kind: 'slurm'"), "is on loopback");
  EXPECT_NO_THROW(check("10.1.2.3:1,203.0.113.5:1", "kind: 'ec2'"));
}

}  // namespace
}  // namespace regatta
