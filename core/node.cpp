#include "core/node.h"

#include <algorithm>
#include <memory>
#include <new>

#include "core/flags.h"
#include "core/node_storage.h"

namespace brazen {
namespace {

inline Node* allocate(Op op, DType dtype, const Shape& shape) {
  const DeviceId device = flags().device();
  Node* node = new (node_storage::take()) Node;
  node->device = device;
  node->op = op;
  node->dtype = dtype;
  node->no_fuse = flags().no_fuse;
  node->site = detail::recording_site;
  node->shape = shape;
  return node;
}

// Pushes the operands that nothing else holds onto the list `unreferenced`.
inline void drop_operands(Node& node, Node*& unreferenced) noexcept {
  for (Node* operand : node.operands()) {
    if (drop_reference(operand->references)) {
      operand->next_to_free = std::exchange(unreferenced, operand);
    }
  }
  if (node.operand_count > node.inline_operands.size()) delete[] node.many_operands;
  node.operand_count = 0;
}

}  // namespace

void destroy(Node* node) noexcept {
  while (node != nullptr) {
    Node* rest = node->next_to_free;
    drop_operands(*node, rest);
    node->~Node();
    node_storage::give_back(node);
    node = rest;
  }
}

NodeRef make_node(Op op, DType dtype, const Shape& shape, std::span<Node* const> operands,
                  const Attributes& attributes) {
  if (checked_byte_count(shape, item_size(dtype)) == 0) [[unlikely]] {
    NodeRef empty = make_stored_node(dtype, shape, std::make_shared<Buffer>());
    for (const Node* operand : operands) follow_placement(*empty, *operand);
    return empty;
  }
  NodeRef node = NodeRef::adopt(allocate(op, dtype, shape));
  node->attributes = attributes;
  Node** slot = node->inline_operands.data();
  if (operands.size() > node->inline_operands.size()) {
    slot = node->many_operands = new Node*[operands.size()];
  }
  for (Node* operand : operands) {
    operand->references.fetch_add(1, std::memory_order_relaxed);
    *slot++ = operand;
    follow_placement(*node, *operand);
  }
  node->operand_count = operands.size();
  return node;
}

NodeRef make_stored_node(DType dtype, const Shape& shape, BufferRef value) {
  NodeRef node = NodeRef::adopt(allocate(Op::buffer, dtype, shape));
  store(*node, std::move(value));
  return node;
}

void store(Node& node, BufferRef value) noexcept {
  node.value = std::move(value);
  node.stored.store(true, std::memory_order_release);
  Node* unreferenced = nullptr;
  drop_operands(node, unreferenced);
  destroy(unreferenced);
}

std::int64_t live_node_count() { return node_storage::in_use(); }

}  // namespace brazen
