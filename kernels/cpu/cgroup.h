// A container sees all of the host's cores and memory but may use only a part. These read that part
// from control groups, version 1 or 2, where the tightest limit of any enclosing group applies.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace brazen::cpu {

// `root` is the folder that holds proc and sys. Each gives nothing if there is no limit.

// The CPU quota in cores, rounded up.
std::optional<int> cgroup_cpu_limit(const std::string& root = "/");

std::optional<std::size_t> cgroup_memory_limit(const std::string& root = "/");

}  // namespace brazen::cpu
