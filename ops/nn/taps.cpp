#include "ops/nn/taps.h"

#include <algorithm>
#include <utility>

#include "ops/custom.h"
#include "ops/host.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::nn {

Taps Taps::adaptive(std::int64_t source_extent, std::int64_t result_extent) {
  Taps taps(source_extent, result_extent);
  for (std::int64_t result = 0; result < result_extent; ++result) {
    const std::int64_t first = result * source_extent / result_extent;
    const std::int64_t end = ((result + 1) * source_extent - 1) / result_extent + 1;
    for (std::int64_t source = first; source < end; ++source) {
      taps.add(result, source, 1 / static_cast<double>(end - first));
    }
  }
  return taps;
}

Taps Taps::transposed() const {
  Taps other = *this;
  std::swap(other.source_extent_, other.result_extent_);
  for (Entry& entry : other.entries_) std::swap(entry.result, entry.source);
  return other;
}

// One field of the entries as (results, taps), to broadcast over the later axes.
template <class T, class Field>
Array Taps::column(Field Entry::* field, T absent, int later_axes) const {
  std::vector<std::int64_t> counts(result_extent_);
  std::int64_t width = 1;
  for (const Entry& entry : entries_) width = std::max(width, ++counts[entry.result]);
  std::vector<T> values(result_extent_ * width, absent);
  std::ranges::fill(counts, 0);
  for (const Entry& entry : entries_) {
    values[entry.result * width + counts[entry.result]++] = static_cast<T>(entry.*field);
  }
  Shape shape = {result_extent_, width};
  for (int axis = 0; axis < later_axes; ++axis) shape.push_back(1);
  return from_bytes(std::as_bytes(std::span(values)), dtype_of<T>, shape);
}

Array Taps::read(const Array& x, int axis, const Scalar& absent) const {
  const int later_axes = x.ndim() - axis - 1;
  // -1 is in range, since it counts from the end.
  const Array sources = std::in_range<std::int32_t>(source_extent_)
                            ? column<std::int32_t>(&Entry::source, -1, later_axes)
                            : column<std::int64_t>(&Entry::source, -1, later_axes);
  const Array table = reshape(sources, {result_extent_, sources.shape()[1]});
  const Array taken(nodes::take(x.share_node(), table.share_node(), axis, 1));
  return table.size() == std::ssize(entries_) ? taken : where(sources < 0, absent, taken);
}

Array Taps::apply(const Array& x, int axis) const {
  const int later_axes = x.ndim() - axis - 1;
  Array terms = read(x, axis, 0);
  if (std::ranges::any_of(entries_, [](const Entry& entry) { return entry.weight != 1; })) {
    terms = terms * (x.dtype() == DType::float64 ? column<double>(&Entry::weight, 0, later_axes)
                                                 : column<float>(&Entry::weight, 0, later_axes));
  }
  const Array result = sum(terms, axis + 1, false, x.dtype());
  const auto rule = [taps = *this, axis](std::span<const Array> gradients, std::span<const Array>) {
    const Array wide = astype(gradients[0], widen_half(gradients[0].dtype()));
    return std::vector<std::optional<Array>>{taps.transposed().apply(wide, axis)};
  };
  return with_gradient({&result, 1}, {&x, 1}, {}, rule, Site())[0];
}

}  // namespace brazen::nn
