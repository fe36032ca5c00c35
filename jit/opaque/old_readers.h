// Lets a put write in place while pending nodes still read small parts of the old version, as the
// spare row of a swap does: those parts are stored first.
#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/fuse/graph.h"

namespace brazen::jit {

// For one evaluation. Nodes do not know their readers, so it looks down from the roots and the live
// arrays, for all puts at once, and only if that costs less than the copies that it may spare.
class OldReaders {
 public:
  OldReaders(Graph& graph, std::span<const NodeRef> roots) : graph_(graph), roots_(roots) {}

  // Slices and takes of the put's stored first operand; once they are stored, ask again. None if
  // there are other readers, or if storing these would cost about as much as a copy.
  std::vector<NodeRef> of(const Node& put, std::size_t puts_waiting);

 private:
  void search(std::size_t array_count);

  Graph& graph_;
  std::span<const NodeRef> roots_;
  int searches_ = 0;
  std::unordered_map<const Node*, std::vector<NodeRef>> found_;  // by put
};

}  // namespace brazen::jit
