// The Sizes that a plan needs, and its guards, as straight-line code to run on each sync.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/fuse/graph.h"
#include "jit/ir/size.h"

namespace brazen::jit {

class SizeProgram {
 public:
  SizeProgram() = default;
  // Keeps what the guards and `needed` depend on. Size ids stay as they were.
  SizeProgram(const Sizes& sizes, const std::vector<int>& needed);

  // Computes the sizes for a graph that has the plan's key, and says whether the guards hold.
  bool bind(const Graph& graph);
  std::int64_t operator[](int id) const { return values_[id]; }

  // A digest of the bound graph's extents, in which all those past `longest` are alike.
  std::uint64_t digest_of_extents(std::int64_t longest) const;

 private:
  struct Assignment {
    int id;
    SizeOp op;
    int first;
    int second;
  };

  std::vector<std::int64_t> values_;
  std::vector<Assignment> parameters_;
  std::vector<Assignment> operations_;
  std::vector<Guard> guards_;
  bool guards_hold_ = true;
};

}  // namespace brazen::jit
