#include "ops/flush.h"

#include <algorithm>

#include "core/error.h"
#include "jit/evaluate.h"
#include "ops/evaluation.h"

namespace brazen {

void Flusher::consider(std::string_view op_name, Site site) {
  // It waits a while for the same op of a loop, so that the graph is the same and its plan hits.
  const bool is_same_op = op_name == op_name_ && site.line == site_.line && site.file == site_.file;
  const bool has_room = counters.bytes_in_use <= byte_limit_;
  if (has_room && !is_same_op && ops_left_ > -kOpsBetweenLooks / 4) return;
  op_name_ = op_name;
  site_ = site;
  ops_left_ = kOpsBetweenLooks;
  const std::int64_t nodes = live_node_count();
  if (has_room && nodes < node_limit_) {
    node_limit_ = std::clamp(2 * nodes, kNodeBudget, node_limit_);
    byte_limit_ = std::clamp(2 * counters.bytes_in_use, kByteBudget, byte_limit_);
    return;
  }
  try {
    evaluate_around_errors(jit::find_burdened(Array::unread_pending_nodes()));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // This op is not at fault, and whoever syncs the array that is will get the error.
  }
  // The limits follow what the program holds, so that looking through it stays a small cost.
  node_limit_ = std::max(kNodeBudget, 2 * live_node_count());
  byte_limit_ = std::max(kByteBudget, 2 * counters.bytes_in_use);
}

}  // namespace brazen
