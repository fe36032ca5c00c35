#include "kernels/cpu/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace brazen::cpu {
namespace {

class Cgroup : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }

  const std::filesystem::path root =
      testing::TempDir() + "brazen-cgroup-" + std::to_string(getpid());
};

TEST_F(Cgroup, NoFilesMeanNoLimit) {
  EXPECT_EQ(cgroup_cpu_limit(root), std::nullopt);
  EXPECT_EQ(cgroup_memory_limit(root), std::nullopt);
}

TEST_F(Cgroup, UnlimitedGroupsMeanNoLimit) {
  write("proc/self/cgroup", "3:cpu:/\n0::/");
  write("sys/fs/cgroup/cpu.max", "max 100000");
  write("sys/fs/cgroup/memory.max", "max");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cgroup_cpu_limit(root), std::nullopt);
  EXPECT_EQ(cgroup_memory_limit(root), std::nullopt);
}

TEST_F(Cgroup, TheTightestEnclosingGroupWinsAndRoundsUp) {
  write("proc/self/cgroup", "0::/pods/pod:1/app");
  write("sys/fs/cgroup/pods/cpu.max", "800000 100000");
  write("sys/fs/cgroup/pods/pod:1/cpu.max", "250000 100000");
  write("sys/fs/cgroup/pods/pod:1/app/cpu.max", "400000 100000");
  write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  write("sys/fs/cgroup/pods/memory.max", "5000000000");
  write("sys/fs/cgroup/pods/pod:1/app/memory.max", "9000000000");
  EXPECT_EQ(cgroup_cpu_limit(root), 3);
  EXPECT_EQ(cgroup_memory_limit(root), 5000000000);
}

TEST_F(Cgroup, Version1WithTheGroupMountedAsTheRoot) {
  write("proc/self/cgroup", "5:cpuset:/pinned\n4:cpuacct,cpu:/docker/1f\n2:memory:/docker/1f");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/pinned/cpu.cfs_quota_us", "100000");
  write("sys/fs/cgroup/cpu/pinned/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1048576");
  EXPECT_EQ(cgroup_cpu_limit(root), 2);
  EXPECT_EQ(cgroup_memory_limit(root), 1048576);
}

}  // namespace
}  // namespace brazen::cpu
