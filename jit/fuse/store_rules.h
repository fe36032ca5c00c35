// Whether a value is computed at each place where it is read, or stored. The fuser asks once it has
// visited all the readers.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "jit/fuse/fusion.h"
#include "jit/fuse/recompute_cost.h"

namespace brazen::jit {

// Whether it has reached one of the caps on a kernel.
bool is_full(const Group& group);

class StoreRules {
 public:
  StoreRules(const GraphShapes& shapes, const RecomputeCosts& costs, Fusion& fusion);

  // A take or a product reads the node from memory.
  void note_indexed(int node) { is_indexed_[node] = true; }
  void note_factor(int node) { is_factor_[node] = true; }
  bool is_indexed(int node) const { return is_indexed_[node]; }

  // One of jit/fuse/reasons.h, or nothing.
  std::string_view reason_to_store(int node);
  // By an earlier kernel than any of its readers', and not in passing.
  bool must_be_stored_first(int node) {
    return is_indexed_[node] || is_factor_[node] || is_reduced_across_seam(node);
  }

  // The only operand that the use needs, or kNone. This is what lets one plane of an array be read
  // after another has been written, with no copy of either.
  int forwarded_slot(const Use& use) const;
  // Tries to order the group's loops so that the use is evaluated once for each of its elements.
  bool hoist(int id);

 private:
  const std::vector<int>& uses_of(int node) const { return fusion_.uses_of_node[node]; }
  Group& group_of(int use) { return fusion_.groups[fusion_.uses[use].group]; }

  bool has_few_cheap_pieces(int node) const;
  bool is_tangled(int use);
  bool saves_traffic(int node) const;
  bool is_reduced_across_seam(int node);
  bool is_cheaper_repeated(int id);

  const GraphShapes& shapes_;
  const Graph& graph_;
  const RecomputeCosts& costs_;
  Fusion& fusion_;
  std::vector<std::string_view> window_reasons_;
  std::vector<std::uint32_t> across_seams_;
  std::vector<bool> is_indexed_;
  std::vector<bool> is_factor_;
};

}  // namespace brazen::jit
