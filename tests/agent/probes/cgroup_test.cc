#include <gtest/gtest.h>

#include "agent/probes/support/cgroup.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

class CgroupV2 : public testing::Test {
 protected:
  CgroupV2() {
    root.Write("proc/self/mountinfo",
               "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
               "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    root.Write("proc/self/cgroup", "0::/pod/job\n");
  }

  int UsableOf96(const std::string& cpu_max) const {
    root.Write("sys/fs/cgroup/pod/job/cpu.max", cpu_max);
    return Cgroup(root.path()).UsableCpus(96);
  }

  Scratch root;
};

TEST_F(CgroupV2, SizesThreadsToTheQuotaAndNotTheHost) {
  EXPECT_EQ(UsableOf96("765000 100000\n"), 7);
  EXPECT_EQ(UsableOf96("max 100000\n"), 96);
  EXPECT_EQ(UsableOf96("50000 100000\n"), 1);
  EXPECT_EQ(UsableOf96("20000000 100000\n"), 96);
}

TEST_F(CgroupV2, IsBoundByAnAncestorsQuota) {
  root.Write("sys/fs/cgroup/pod/cpu.max", "400000 100000\n");
  EXPECT_EQ(UsableOf96("max 100000\n"), 4);
}

TEST_F(CgroupV2, LeavesTheMemoryThatItsLimitDoesNotCountAsTaken) {
  root.Write("sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT_EQ(Cgroup(root.path()).UsableMemory(9000), 9000);
  root.Write("sys/fs/cgroup/pod/memory.max", "4000\n");
  root.Write("sys/fs/cgroup/pod/memory.stat", "anon 500\nfile 3000\n");
  EXPECT_EQ(Cgroup(root.path()).UsableMemory(9000), 3500);
}

TEST_F(CgroupV2, SeesThrottlingGrow) {
  const Cgroup cgroup(root.path());
  root.Write("sys/fs/cgroup/pod/job/cpu.stat",
             "usage_usec 5\nnr_periods 40\nnr_throttled 3\nthrottled_usec 9\n");
  const std::int64_t before = cgroup.ThrottledPeriods();
  root.Write("sys/fs/cgroup/pod/job/cpu.stat",
             "usage_usec 8\nnr_periods 90\nnr_throttled 20\nthrottled_usec 70\n");
  EXPECT_EQ(cgroup.ThrottledPeriods() - before, 17);
}

TEST(CgroupV1, FindsItsQuotaInAContainerThatMountsOnlyItsOwnGroup) {
  const Scratch root;
  root.Write("proc/self/mountinfo",
             "40 30 0:31 /docker/abc /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "41 30 0:32 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n");
  root.Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "250000\n");
  EXPECT_EQ(Cgroup(root.path()).UsableCpus(96), 2);
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(Cgroup(root.path()).UsableCpus(96), 96);
}

TEST(Cgroup, WithoutAnyThereIsNoLimit) { EXPECT_EQ(Cgroup(Scratch().path()).UsableCpus(8), 8); }

}  // namespace
}  // namespace regatta
