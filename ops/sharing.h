// Internal: arrays whose memory another library can change. ops/foreign.h makes them.
//
// The base of such an array always has a *version* for its node: a stored `buffer` node whose value
// is the memory itself. No other node has that value. Before the memory changes, its readers are
// stored and the array gets a new version. Whatever still needs the old one, such as history or a
// copy, finds that it has been given values of its own, so to them a node still never changes.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "core/array.h"

namespace brazen {

// From here on the array's values are `memory`, whose sharing is set. A gradient that would pass
// from it to `origin`, if there is one, raises.
void start_sharing(const Array& base, BufferRef memory, const NodeRef& origin = {});

// Whether a gradient could pass from the node to another.
bool has_history(const Node& node);

// Whether any array or history has shared memory.
bool shares_memory();

// What the array is without stop_grad.
NodeRef unstopped_node(const Array& base);

// The node of `x`, but never one that was stored before shared memory last changed.
NodeRef current_node(const Array& x);

// Whether a stored node is a version, or was one. Only unshared_values may then take its values.
inline bool may_be_shared(const Node& node) { return node.op == Op::buffer && node.was_cut_point; }
BufferRef unshared_values(const Node& node, DeviceId device);

// Prepares for a change to some shared memory, or with null to all of it.
class MemoryChange {
 public:
  explicit MemoryChange(BufferRef memory);

  // The live pending arrays that read it, which the caller evaluates.
  std::vector<NodeRef> take_readers() { return std::move(readers_); }
  // Whether one of them reads more than a small part of an array of this size.
  bool reads_much_of(const Node& version) const;
  // The next version of this array comes from a write, and not from the memory's other owner.
  void note_write(const Array& base, NodeRef written, bool keeps_old_values);
  // After this, nothing that has been recorded reads the memory.
  void finish();

 private:
  bool affects(const Buffer& memory) const;
  void find_readers(std::int64_t shared_bytes);
  void renew(const Array& base);

  BufferRef memory_;
  std::vector<Array> arrays_;
  std::unordered_set<std::uint64_t> versions_;  // by birth
  std::unordered_set<std::uint64_t> unwanted_;  // those whose values history can do without
  std::vector<NodeRef> readers_;
  std::int64_t most_elements_read_ = 0;
  const Array* written_base_ = nullptr;
  NodeRef written_;
};

// Gives a shared array the values of `written`, in place and now.
void write_through(const Array& base, NodeRef written);

}  // namespace brazen
