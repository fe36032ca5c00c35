// Internal: keeps a program that never syncs in bounded memory.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/node.h"
#include "core/site.h"
#include "core/stats.h"

namespace brazen {

// Stores nodes that nobody has asked for, so it throws none of their errors.
void flush(std::vector<NodeRef> nodes);

// Now and then, it stores the pending arrays that keep most alive. One for each thread.
class Flusher {
 public:
  // After each op that the user calls.
  void count(std::string_view op_name, Site site) {
    if (--ops_left_ <= 0 || counters.bytes_in_use.load(std::memory_order_relaxed) > byte_limit_)
        [[unlikely]] {
      consider(op_name, site);
    }
  }
  // After a sync. A program that repeats is then flushed at the same ops each time, and so
  // compiles nothing new.
  void restart_if_idle() {
    if (live_node_count() < node_limit_ / 4) ops_left_ = kOpsBetweenLooks;
  }

 private:
  static constexpr std::int64_t kOpsBetweenLooks = 1 << 11;
  static constexpr std::int64_t kNodeBudget = 1 << 13;
  static constexpr std::int64_t kByteBudget = 256 << 20;

  void consider(std::string_view op_name, Site site);

  std::int64_t ops_left_ = kOpsBetweenLooks;
  std::int64_t node_limit_ = kNodeBudget;
  std::int64_t byte_limit_ = kByteBudget;
  // The op after which it last looked.
  std::string_view op_name_;
  Site site_;
};

inline constinit thread_local Flusher flusher;

}  // namespace brazen
