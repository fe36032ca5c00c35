#include "jit/evaluate.h"

#include <pthread.h>

#include <mutex>

#include "core/stats.h"
#include "jit/fuse/burden.h"
#include "jit/plan/executor.h"
#include "jit/plan/plan_cache.h"

namespace brazen::jit {
namespace {

// One evaluation runs at a time. It has every core, and it alone changes nodes.
class Evaluator {
 public:
  std::mutex mutex;
  Graph graph;
  PlanCache plans;
  Executor executor;

  // A reshape at the top of a graph needs no kernel: it shares its operand's buffer.
  static Node* without_reshapes(Node* node) {
    while (!node->is_stored() && node->op == Op::reshape) node = node->operands()[0];
    return node;
  }

  // Says whether anything is pending.
  bool walk(std::span<const NodeRef> roots, bool crosses_devices = false) {
    pending_.clear();
    for (const NodeRef& root : roots) {
      Node* node = without_reshapes(root.get());
      if (!node->is_stored()) pending_.push_back(node);
    }
    graph.walk(pending_, crosses_devices);
    return !pending_.empty();
  }

  Plan& find_plan() {
    Plan* plan = plans.find(graph);
    const bool is_new = plan == nullptr;
    if (is_new) plan = &plans.insert(graph, make_plan(graph, target_of(graph.device()), false));
    const bool is_hot = becomes_hot(*plan);
    if (is_hot) plan = &plans.insert(graph, make_plan(graph, target_of(graph.device()), true));
    (is_new || is_hot ? counters.plan_misses : counters.plan_hits)
        .fetch_add(1, std::memory_order_relaxed);
    return *plan;
  }

  // Stores the roots, after whatever they need from other devices.
  void evaluate(std::span<const NodeRef> roots) {
    std::vector<std::vector<NodeRef>> needed_first;
    while (true) {
      const std::span<const NodeRef> next = needed_first.empty() ? roots : needed_first.back();
      if (walk(next)) {
        if (!graph.foreign().empty()) {
          needed_first.emplace_back(graph.foreign().begin(), graph.foreign().end());
          continue;
        }
        if (const Node* check = graph.failed_check()) throw_bad_index(*check);
        executor.run(find_plan(), graph);
      }
      for (const NodeRef& root : next) {
        if (!root->is_stored()) store(*root, without_reshapes(root.get())->value);
      }
      if (needed_first.empty()) return;
      needed_first.pop_back();
    }
  }

 private:
  std::vector<Node*> pending_;
};

// Never destroyed, since arrays may be evaluated while the process exits.
Evaluator& evaluator() {
  static Evaluator* const instance = [] {
    const auto unlock = [] { evaluator().mutex.unlock(); };
    pthread_atfork([] { evaluator().mutex.lock(); }, unlock, unlock);
    return new Evaluator;
  }();
  return *instance;
}

}  // namespace

void evaluate(std::span<const NodeRef> roots) {
  Evaluator& state = evaluator();
  const std::lock_guard lock(state.mutex);
  state.evaluate(roots);
}

bool has_failed(std::span<const NodeRef> roots) {
  Evaluator& state = evaluator();
  const std::lock_guard lock(state.mutex);
  return state.walk(roots, /*crosses_devices=*/true) && state.graph.failed_check() != nullptr;
}

std::vector<NodeRef> find_burdened(std::span<const NodeRef> roots) {
  Evaluator& state = evaluator();
  const std::lock_guard lock(state.mutex);
  state.walk(roots, /*crosses_devices=*/true);
  return burdened_nodes(state.graph);
}

Explanation explain(std::span<const NodeRef> roots) {
  Evaluator& state = evaluator();
  const std::lock_guard lock(state.mutex);
  Explanation explanation;
  if (!state.walk(roots)) return explanation;
  if (const std::span<Node* const> foreign = state.graph.foreign(); !foreign.empty()) {
    state.evaluate(std::vector<NodeRef>(foreign.begin(), foreign.end()));
    if (!state.walk(roots)) return explanation;
  }
  const Target target = target_of(state.graph.device());
  const Plan* cached = state.plans.find(state.graph);
  const bool is_hot = cached != nullptr && cached->is_hot;
  if (becomes_hot(*make_plan(state.graph, target, is_hot, &explanation))) {
    explanation = {};
    make_plan(state.graph, target, true, &explanation);
  }
  return explanation;
}

void clear_plans() {
  Evaluator& state = evaluator();
  const std::lock_guard lock(state.mutex);
  state.plans.clear();
  state.executor.free_scratch();
}

}  // namespace brazen::jit
