// Internal: one pass from an output to some targets, which records their gradients.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/ancestry.h"
#include "ops/operand.h"

namespace brazen {

// These throw as grad does.
void check_differentiable(const Operand& y);
void check_target(const Array& target, const Node& y, std::size_t number);

// It holds every node that it has passed, so it should end before any of them is evaluated.
class BackwardPass {
 public:
  BackwardPass(const NodeRef& y, std::span<const Array> targets);

  bool reaches(const Node& target) const { return static_cast<bool>(gradients_.at(&target)); }
  // A node of its own, since it may become a target, and where the target is.
  NodeRef gradient(const Node& target) const;
  // The nodes that depend on a target, and on which the output depends.
  std::vector<Node*> path() const;

 private:
  struct State {
    bool is_needed = false;
    std::optional<Array> sum;      // of what its readers have passed back
    std::map<int, Array> results;  // the same for a custom_call or a code, by result
  };

  bool may_hide_target(const Ancestry::Entry& entry) const;
  bool may_lead_to_target(int position) const;
  void pass_back(int position, const std::optional<Array>& part);
  void pass_to_call(int position, int number, const Array& gradient);
  void visit_custom_call(int position);
  void visit_code(int position);
  void visit(int position);

  std::uint64_t oldest_birth_;
  Ancestry ancestry_;
  std::vector<State> states_;
  std::unordered_map<const Node*, NodeRef> gradients_;  // by target
};

}  // namespace brazen
