#include "ops/borders.h"

#include <vector>

#include "ops/creation.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/recording.h"

namespace brazen {
namespace {

// What continues `x` at `count` positions from `first` on, all of which lie beyond one end.
Array beyond(const Array& x, int axis, std::int64_t first, std::int64_t count, Border border) {
  const std::int64_t extent = x.shape()[axis];
  const bool is_before = first < 0;
  const auto sliced = [&](std::int64_t start, std::int64_t step, std::int64_t length) {
    return nodes::slice(x.share_node(), axis, start, step, length);
  };
  if (border == Border::edge || extent == 1) {
    Shape shape = x.shape();
    shape[axis] = count;
    return Array(nodes::broadcast(sliced(is_before ? 0 : extent - 1, 1, 1), shape));
  }
  // Positions p and `mirror - p` hold the same element, unless the border wraps.
  const std::int64_t skipped = border == Border::reflect ? 1 : 0;
  const std::int64_t period = border == Border::wrap ? extent : 2 * (extent - skipped);
  const std::int64_t mirror = period - 1 + skipped;
  if (count <= extent - skipped) {
    if (border == Border::wrap) return Array(sliced(is_before ? extent - count : 0, 1, count));
    return Array(sliced(mirror - (is_before ? first + period : first), -1, count));
  }
  const Array phase = (arange(count) + first) % period;
  const Array positions = where(phase < extent, phase, mirror - phase);
  return Array(nodes::take(x.share_node(), positions.share_node(), axis, 1));
}

}  // namespace

Array pad(const Operand& x, std::span<const Padding> widths, Border border) {
  const Recording recording("pad", x.site());
  // This checks the widths, and is the result if there is nothing to continue.
  const Array with_zeros = pad(x, widths);
  Array padded(x.node());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const auto [before, after] = widths[axis];
    if (before == 0 && after == 0) continue;
    const std::int64_t extent = x.shape()[axis];
    if (extent == 0) fail<ValueError>("axis {} is empty, so only a constant can pad it", axis);
    if (x.shape().element_count() == 0) continue;
    std::vector<Array> parts = {padded};
    if (before > 0) parts.insert(parts.begin(), beyond(padded, axis, -before, before, border));
    if (after > 0) parts.push_back(beyond(padded, axis, extent, after, border));
    padded = concat(parts, axis);
  }
  return recording.finish(with_zeros.size() == 0 ? with_zeros : padded);
}

}  // namespace brazen
