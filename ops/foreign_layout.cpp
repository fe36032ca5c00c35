#include "ops/foreign_layout.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "core/view.h"
#include "ops/recording.h"

namespace brazen {

Extent::Extent(const ForeignArray& source)
    : strides(source.strides.value_or(dense_strides(source.shape))) {
  if (strides.rank() != source.shape.rank()) {
    fail<ExchangeError>("shape {} cannot have strides {}", to_string(source.shape),
                        to_string(strides));
  }
  if (source.data == nullptr) fail<ExchangeError>("the array has elements, but no address");
  const Shape dense = dense_strides(source.shape);
  for (int axis = 0; axis < strides.rank(); ++axis) {
    if (source.shape[axis] == 1) strides[axis] = dense[axis];
    const std::int64_t reach = strides[axis] * (source.shape[axis] - 1);
    count += std::abs(reach);
    origin -= std::min<std::int64_t>(reach, 0);
  }
  is_dense = strides == dense;
  start = static_cast<std::byte*>(source.data) - origin * item_size(source.dtype);
  bytes = count * item_size(source.dtype);
}

Spacing::Spacing(const Shape& shape, const Extent& extent)
    : shape_(shape), extent_(extent), position_(shape), counts_(shape), strides_(shape) {
  std::vector<int> order(shape.rank());
  std::ranges::iota(order, 0);
  const auto width = [&](int axis) { return std::abs(extent.strides[axis]); };
  std::ranges::stable_sort(order, std::greater(), width);
  std::int64_t inner_reach = 0;
  std::int64_t divisor = 0;
  for (int at = shape.rank(); at-- > 0;) {
    const int axis = order[at];
    position_[axis] = at;
    strides_[at] = width(axis);
    counts_[at] = strides_[at] == 0 ? 1 : shape[axis];
    if (counts_[at] == 1) continue;
    if (strides_[at] <= inner_reach) {
      fail<ExchangeError>("the rows of shape {} with strides {} overlap, so they must be copied",
                          to_string(shape), to_string(extent.strides));
    }
    inner_reach += strides_[at] * (counts_[at] - 1);
    divisor = std::gcd(divisor, strides_[at]);
  }
  step_ = std::max<std::int64_t>(divisor, 1);
}

Shape Spacing::base_shape() const {
  if (extent_.is_dense) return shape_;
  return counts_.element_count() == extent_.count ? counts_ : Shape{extent_.count};
}

// No reshape fits an extent whose last row ends early, but windows that do not touch do.
NodeRef Spacing::with_gaps(NodeRef flat) const {
  std::int64_t rest = extent_.count;
  Shape outer;
  for (int at = 0; at < counts_.rank(); ++at) {
    const std::int64_t count = counts_[at];
    if (count == 1) continue;
    const int axis = outer.rank();
    const std::int64_t length = rest - (count - 1) * strides_[at];
    if (length == 1) return nodes::slice(std::move(flat), axis, 0, strides_[at], count);
    outer.push_back(1);
    Shape shape = outer;
    shape.push_back(std::exchange(rest, length));
    const NodeRef row = nodes::reshape(std::move(flat), shape);
    outer[axis] = shape[axis] = count;
    shape[axis + 1] = length;
    flat =
        make_node(Op::window, row->dtype, shape, {row.get()}, {.axis = axis, .step = strides_[at]});
  }
  return flat;
}

NodeRef Spacing::view_of(NodeRef base) const {
  NodeRef node = std::move(base);
  if (counts_.element_count() != extent_.count) node = with_gaps(std::move(node));
  node = nodes::permute(nodes::reshape(std::move(node), counts_), position_);
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    const std::int64_t count = shape_[axis];
    if (extent_.strides[axis] < 0) node = nodes::slice(std::move(node), axis, count - 1, -1, count);
  }
  return nodes::broadcast(std::move(node), shape_);
}

}  // namespace brazen
