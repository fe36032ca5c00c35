#include "jit/plan/survivors.h"

#include "core/history.h"

namespace brazen::jit {

std::uint8_t Survivors::fate(int position) {
  if (!fates_.empty()) return fates_[position];
  const Graph& graph = *graph_;
  fates_.resize(graph.size());
  for (int at = graph.size() - 1; at >= 0; --at) {
    const Node& node = graph.node(at);
    std::uint8_t& fate = fates_[at];
    const bool is_held = graph.is_held(at);
    const int buffer = plan_->buffer_of_node[at];
    if (is_held) fate |= kNeeded;
    if (node.references.is_remembered()) fate |= kRemembered;
    if (buffer != kNone && (graph[at].must_store || is_held ||
                            ((fate & kNeeded) != 0 && plan_->buffers[buffer].follows_product))) {
      fate |= kStored;
    }
    // What was not requested stays pending if a later kernel fails.
    const bool lets_go = graph[at].must_store && !needs_history(node);
    const int passed = (fate & kStored) == 0 ? fate : lets_go ? 0 : kRemembered;
    if (passed == 0) continue;
    for (const Node* operand : node.operands()) fates_[Graph::position(operand)] |= passed;
  }
  return fates_[position];
}

bool Survivors::is_wanted(int buffer) {
  const PlannedBuffer& planned = plan_->buffers[buffer];
  if (planned.node == kNone) return false;
  return planned.follows_product || !fates_.empty() ? (fate(planned.node) & kStored) != 0
                                                    : graph_->is_held(planned.node);
}

bool Survivors::is_last_use(int input) {
  const BufferRef& value = graph_->node(input).value;
  return !graph_->is_held(input) && value.use_count() == 1 && value->sharing() == Sharing::none &&
         value->device() == graph_->device() && fate(input) == 0;
}

}  // namespace brazen::jit
