// Internal: how each primitive passes a gradient back to its operands.
#pragma once

#include <optional>

#include "core/ancestry.h"
#include "core/array.h"

namespace brazen {

// Adds each element of a take's gradient to where it was read, in `sum`.
Array untake(const Array& sum, const Array& g, const Array& indices, int axis);

class GradientRule {
 public:
  // For the node at `position`, whose own gradient has its shape and dtype.
  GradientRule(Ancestry& ancestry, int position, const Array& gradient)
      : ancestry_(ancestry),
        position_(position),
        node_(*ancestry[position].node),
        gradient_(gradient) {}

  // The position of the node that gets what apply(slot) gives: as a rule, that operand.
  int receiver(int slot) const;
  // In the receiver's shape. Half types may come back as float32. Nothing stands for zeros.
  std::optional<Array> apply(int slot);
  // `sum + apply(0)` for a take or a thin slice, at the cost of the part and not of the whole.
  std::optional<Array> add_in_place(const Array& sum);

 private:
  const Node& operand(int slot) const { return *ancestry_[receiver(slot)].node; }
  // Half types are widened.
  Array wide(int position);
  Array input(int slot) { return wide(receiver(slot)); }
  Array output() { return wide(position_); }

  std::optional<Array> of_unary(const Array& g);
  std::optional<Array> of_binary(const Array& g, int slot);
  Array of_extreme_pair(const Array& g, int slot);
  Array of_reduction(const Array& g);
  Array of_rearrangement(int slot);
  Array of_put(int slot);
  Array of_product(int slot);
  Array of_matmul(int slot);
  Array of_scaled_matmul(int slot);
  Array of_convolution(int slot);

  Ancestry& ancestry_;
  int position_;
  const Node& node_;
  const Array& gradient_;
  std::int64_t next_part_start_ = 0;  // of a concat, whose slots are applied in order
  int next_part_ = 0;
};

}  // namespace brazen
