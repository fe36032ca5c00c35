// The fuser: decides which values are stored and which kernel computes each of the others.
//
// It visits each node once, readers first. By then it knows every place where the node is read, as
// (group, coordinates), and either computes the node at each of them or stores it.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "jit/fuse/coordinates.h"
#include "jit/fuse/factors.h"
#include "jit/ir/loop_order.h"

namespace brazen::jit {

// One node at one place in one group.
struct Use {
  int node;
  int group;
  const Coordinates* coordinates;  // interned by the group, so equal ones are one pointer
  AxisSet axes;                    // those that the coordinates depend on
  AxisSet context;                 // the loops in which its readers run
  int part = 0;                    // of a complex node: 1 for the imaginary one
  bool is_loaded = false;          // from memory, and not computed here
  int reduced_axis = kNone;
  bool forwards = false;        // it reads one operand, and is that
  std::vector<int> operands{};  // uses
};

struct Output {
  int use;
  int node;  // the use's own, or a concat that it is a piece of
  Index address;
};

// What becomes one kernel.
struct Group {
  IndexSpace space;
  SymbolicShape domain;  // the extents of the first axes, over which the first output runs
  LoopOrder order{};
  std::set<Coordinates> coordinates{};
  std::vector<Output> outputs{};
  AxisSet reduced_axes = 0;
  int cost = 0;
  int array_count = 0;
  // A product is a group of its own, with no outputs or loops.
  int product = kNone;
  std::vector<StridedOperand> operands{};
};

struct Refusal {
  int node;
  std::string_view reason;
};

struct Fusion {
  // A group reads only what later ones store, so they run from last to first.
  std::deque<Group> groups;
  std::vector<Use> uses;
  std::vector<std::vector<int>> uses_of_node;
  std::vector<Refusal> refusals;
};

Fusion fuse(const GraphShapes& shapes);

}  // namespace brazen::jit
