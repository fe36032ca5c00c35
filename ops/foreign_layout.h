// Internal: how the elements of a foreign array lie in its memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/foreign.h"

namespace brazen {

// The memory from the lowest element of an array to its highest. The array is not empty.
struct Extent {
  explicit Extent(const ForeignArray& source);

  Shape strides;  // where an axis has one element, as if the array were dense
  std::byte* start = nullptr;
  std::int64_t origin = 0;  // the position of the first element
  std::int64_t count = 1;
  std::int64_t bytes = 0;
  bool is_dense = false;
};

// The array as a view of its extent.
class Spacing {
 public:
  // Throws ExchangeError if elements may overlap, other than by a stride of 0.
  Spacing(const Shape& shape, const Extent& extent);

  // Every element is a multiple of this from the start.
  std::int64_t step() const { return step_; }
  // The shape to give the extent, and the view of that.
  Shape base_shape() const;
  NodeRef view_of(NodeRef base) const;

 private:
  NodeRef with_gaps(NodeRef flat) const;

  Shape shape_;
  Extent extent_;
  Shape position_;  // of each axis, from the widest stride to the narrowest
  Shape counts_;    // this and the next in that order
  Shape strides_;
  std::int64_t step_ = 1;
};

}  // namespace brazen
