// Plans by graph key. One key can have several, for sizes that pass different guards.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "jit/plan/plan.h"

namespace brazen::jit {

class PlanCache {
 public:
  // A plan that is bound to the graph, or null.
  Plan* find(const Graph& graph);
  // A hot plan is tried before the general ones that it refines. May drop any other plan.
  Plan& insert(const Graph& graph, std::unique_ptr<Plan> plan);
  void clear();

 private:
  struct Entry {
    std::string key;
    std::list<std::unique_ptr<Plan>> hot;
    std::list<std::unique_ptr<Plan>> general;
  };
  using Entries = std::list<Entry>;

  static std::size_t weight(const Entry& entry);

  Entries entries_;  // the most recently used first
  std::unordered_map<std::string_view, Entries::iterator> by_key_;
  std::size_t total_weight_ = 0;
};

}  // namespace brazen::jit
