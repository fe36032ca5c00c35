// How a view was made from its base, so that it can see a write to the base and be written through.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/node.h"

namespace brazen {

// What one reshape, permute, broadcast, slice, real or imag node did, or a take of one position.
struct ViewStep {
  ViewStep(const Node& node, std::shared_ptr<const ViewStep> previous);
  ~ViewStep();
  ViewStep(const ViewStep&) = delete;
  ViewStep& operator=(const ViewStep&) = delete;

  Op op;
  bool no_grad;
  Attributes attributes;
  Site site;
  Shape shape;
  NodeRef position;  // of a take
  mutable std::shared_ptr<const ViewStep> previous;
};

// The last step of a view, which leads to the others. Null if there are none.
using ViewSteps = std::shared_ptr<const ViewStep>;

std::vector<const ViewStep*> first_to_last(const ViewSteps& steps);

// Adds the steps from `source` up to `view`, which has just been recorded. Nothing, if NumPy would
// make a copy.
std::optional<ViewSteps> extend(ViewSteps steps, const Shape& base, const Node& source,
                                const Node& view);

// The same view of another version of the base.
NodeRef replay(const ViewSteps& steps, NodeRef base);

// In elements of the row-major base, for each axis of the view. Nothing if no strides can say it.
Shape dense_strides(const Shape& shape);
std::optional<Shape> strides_after(const ViewStep& step, const Shape& shape, const Shape& strides);

}  // namespace brazen
