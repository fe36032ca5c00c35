// Internal: finds the index expressions that views can express.
//
// An axis that is divided by a constant is cut into digits: with i = 4 * high + low, both i / 4 and
// i % 4 are affine.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ops/meta/expression.h"

namespace brazen::meta {

// offset + the sum of step * digit. A digit of extent 1 has a step of 0.
struct AffineIndex {
  std::int64_t offset = 0;
  Shape steps;

  std::int64_t lowest(const Shape& digits) const;
  std::int64_t highest(const Shape& digits) const;
};

struct AffineMap {
  Shape x;
  Shape y;
  Shape rounded;                     // y, with each axis rounded up to whole digits
  Shape digits;                      // the extents of `rounded` once it is cut
  std::vector<AffineIndex> indexes;  // no two depend on one digit

  bool stays_in_range() const;
};

// Neither shape is empty. Nothing also if views would need too many axes or too wide a border.
std::optional<AffineMap> find_affine_map(std::span<const Expression> indexes, const Shape& x,
                                         const Shape& y);

}  // namespace brazen::meta
