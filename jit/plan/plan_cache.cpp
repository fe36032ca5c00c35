#include "jit/plan/plan_cache.h"

#include <algorithm>

namespace brazen::jit {
namespace {

constexpr std::size_t kMaxPlansPerKey = 32;
// A plan's memory grows with its key, and each holds loaded modules. This admits 1,024 small plans,
// or a few for graphs of a hundred thousand nodes.
constexpr std::size_t kSmallestPlanWeight = 8 << 10;
constexpr std::size_t kMaxWeight = 8 << 20;

}  // namespace

std::size_t PlanCache::weight(const Entry& entry) {
  return (entry.hot.size() + entry.general.size()) *
         std::max(entry.key.size(), kSmallestPlanWeight);
}

Plan* PlanCache::find(const Graph& graph) {
  if (entries_.empty() || entries_.front().key != graph.key()) {
    const auto known = by_key_.find(graph.key());
    if (known == by_key_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, known->second);
  }
  for (auto* plans : {&entries_.front().hot, &entries_.front().general}) {
    for (auto plan = plans->begin(); plan != plans->end(); ++plan) {
      if (!(*plan)->sizes.bind(graph)) continue;
      plans->splice(plans->begin(), *plans, plan);
      return plans->front().get();
    }
  }
  return nullptr;
}

Plan& PlanCache::insert(const Graph& graph, std::unique_ptr<Plan> plan) {
  if (const auto known = by_key_.find(graph.key()); known != by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, known->second);
  } else {
    Entries added(1);
    added.front().key = graph.key();
    by_key_[added.front().key] = added.begin();
    entries_.splice(entries_.begin(), added);
  }
  Entry& entry = entries_.front();
  auto& plans = plan->is_hot ? entry.hot : entry.general;
  const std::size_t old_weight = weight(entry);
  plans.push_front(std::move(plan));
  if (plans.size() > kMaxPlansPerKey) plans.pop_back();
  total_weight_ += weight(entry) - old_weight;
  while (total_weight_ > kMaxWeight && entries_.size() > 1) {
    total_weight_ -= weight(entries_.back());
    by_key_.erase(entries_.back().key);
    entries_.pop_back();
  }
  return *plans.front();
}

void PlanCache::clear() {
  by_key_.clear();
  entries_.clear();
  total_weight_ = 0;
}

}  // namespace brazen::jit
