#include "kernels/cpu/cgroup.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

namespace brazen::cpu {
namespace {

namespace fs = std::filesystem;

// The folders of this process's group and of those around it. Some may not exist: a container often
// has its own group mounted as the root.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  memberships.exceptions(std::ios::badbit);  // or bad_alloc would look like the end
  std::string hierarchy, controllers, group;
  while (std::getline(memberships, hierarchy, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    fs::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {  // Version 1 has a hierarchy for each set of controllers.
      if (!("," + controllers + ",").contains("," + controller + ",")) continue;
      folder /= controller;
    }
    folders.push_back(folder);
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

// The number at `position` in a file, or 0 if the file is missing or says "max".
int64_t read_number(const fs::path& path, int position = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int index = 0; index <= position; ++index) {
    if (!(file >> number)) return 0;
  }
  return number;
}

template <class Number>
void tighten(std::optional<Number>& limit, int64_t value) {
  if (value <= 0) return;
  const auto candidate =
      static_cast<Number>(std::min<uint64_t>(value, std::numeric_limits<Number>::max()));
  limit = std::min(limit.value_or(candidate), candidate);
}

int64_t cores(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

}  // namespace

std::optional<int> cgroup_cpu_limit(const std::string& root) {
  std::optional<int> limit;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    tighten(limit, cores(read_number(folder / "cpu.max"), read_number(folder / "cpu.max", 1)));
    tighten(limit, cores(read_number(folder / "cpu.cfs_quota_us"),
                         read_number(folder / "cpu.cfs_period_us")));
  }
  return limit;
}

std::optional<std::size_t> cgroup_memory_limit(const std::string& root) {
  std::optional<std::size_t> limit;
  for (const fs::path& folder : group_folders(root, "memory")) {
    tighten(limit, read_number(folder / "memory.max"));
    tighten(limit, read_number(folder / "memory.limit_in_bytes"));
  }
  return limit;
}

}  // namespace brazen::cpu
