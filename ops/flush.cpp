#include "ops/flush.h"

#include <algorithm>

#include "core/error.h"
#include "core/history.h"
#include "jit/evaluate.h"
#include "ops/amp_expression.h"
#include "ops/evaluation.h"

namespace brazen {
namespace {

// Where the live arrays would have doubled.
std::int64_t next_byte_limit(std::int64_t least) {
  return std::max(least, 2 * counters.bytes_in_use - history_size().value_bytes);
}

}  // namespace

void flush(std::vector<NodeRef> nodes) try {
  evaluate_around_errors(std::move(nodes));
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  // The op being recorded is not at fault, and whoever syncs the array that is will get the error.
}

void Flusher::consider(std::string_view op_name, Site site) {
  // It waits a while for the same op of a loop, so that the graph is the same and its plan hits.
  const bool is_same_op = op_name == op_name_ && site.line == site_.line && site.file == site_.file;
  const bool has_room = counters.bytes_in_use <= byte_limit_;
  if (has_room && !is_same_op && ops_left_ > -kOpsBetweenLooks) return;
  op_name_ = op_name;
  site_ = site;
  ops_left_ = kOpsBetweenLooks;
  const std::int64_t nodes = live_node_count();
  if (has_room && nodes < node_limit_) {
    node_limit_ = std::clamp(2 * nodes, kNodeBudget, node_limit_);
    byte_limit_ = std::min(next_byte_limit(kByteBudget), byte_limit_);
    return;
  }
  flush(jit::find_burdened(amp::below_open_expressions(Array::unread_pending_nodes())));
  trim_history(history_budget());
  // The limits follow what the program holds, so that looking through it stays a small cost.
  node_limit_ = std::max(kNodeBudget, 2 * live_node_count());
  byte_limit_ = next_byte_limit(kByteBudget);
}

}  // namespace brazen
