// Nodes for tests that care about the graph and not about what it computes.
#pragma once

#include "core/node.h"

namespace brazen {

inline NodeRef leaf() { return make_node(Op::iota, DType::int64, {4}, {}); }

inline NodeRef reader_of(const NodeRef& node) {
  return make_node(Op::negative, node->dtype, node->shape, {node.get()});
}

}  // namespace brazen
