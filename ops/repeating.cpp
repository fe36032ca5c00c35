#include "ops/repeating.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "ops/axes.h"
#include "ops/elementwise.h"
#include "ops/host.h"
#include "ops/joining.h"
#include "ops/nodes.h"
#include "ops/recording.h"

namespace brazen {
namespace {

void check_count(std::int64_t count) {
  if (count < 0) fail<ValueError>("a count cannot be negative, got {}", count);
}

enum class Unit : bool { element, axis };

// Each count gets an axis of its own, which is broadcast and merged with its neighbour.
NodeRef repeated(NodeRef node, const Shape& counts, Unit unit) {
  Shape spread;
  Shape stretched;
  Shape merged;
  for (int axis = 0; axis < counts.rank(); ++axis) {
    const std::int64_t extent = node->shape[axis];
    const std::int64_t count = counts[axis];
    check_count(count);
    merged.push_back(checked_byte_count({extent, count}, 1));
    const auto add = [&](std::int64_t own, std::int64_t times) {
      if (own == 1 && times == 1) return;
      spread.push_back(own);
      stretched.push_back(own * times);
    };
    if (unit == Unit::axis) add(1, count);
    add(extent, 1);
    if (unit == Unit::element) add(1, count);
  }
  return nodes::reshape(nodes::broadcast(nodes::reshape(std::move(node), spread), stretched),
                        merged);
}

// A broadcast along so short a last axis would leave most lanes of each vector idle.
constexpr std::int64_t kMaxInterleaved = 7;

NodeRef interleaved(const NodeRef& node, std::int64_t count) {
  Shape longer = node->shape;
  longer[longer.rank() - 1] = checked_byte_count({longer[longer.rank() - 1], count}, 1);
  return nodes::reshape(stack(std::vector(count, Array(node)), -1).share_node(), longer);
}

// Each position, as many times as its count says.
template <class Position>
Array source_positions(std::span<const std::int64_t> counts, std::int64_t total) {
  const BufferRef buffer = allocate_host(dtype_of<Position>, {total});
  const std::span positions(static_cast<Position*>(buffer->data()), total);
  // A store of fixed length takes no branch on the count, and later ones write over its excess.
  constexpr std::int64_t kShortRun = 8;
  std::int64_t written = 0;
  for (Position position = 0; const std::int64_t count : counts) {
    if (count <= kShortRun && written + kShortRun <= total) {
      std::ranges::fill(positions.subspan(written).template first<kShortRun>(), position);
    } else {
      std::ranges::fill(positions.subspan(written, count), position);
    }
    written += count;
    ++position;
  }
  return from_host(buffer, dtype_of<Position>, {total});
}

NodeRef repeated_unevenly(NodeRef node, std::span<const std::int64_t> counts, int axis) {
  std::int64_t total = 0;
  for (const std::int64_t count : counts) {
    check_count(count);
    if (__builtin_add_overflow(total, count, &total)) {
      fail<ValueError>("the result is too large: its element count overflows a 64-bit size");
    }
  }
  const Array positions = std::ssize(counts) < std::numeric_limits<std::int32_t>::max()
                              ? source_positions<std::int32_t>(counts, total)
                              : source_positions<std::int64_t>(counts, total);
  return nodes::take(std::move(node), positions.share_node(), axis, 1);
}

Shape with_leading_ones(const Shape& shape, int rank) {
  Shape longer;
  while (longer.rank() + shape.rank() < rank) longer.push_back(1);
  for (const std::int64_t extent : shape) longer.push_back(extent);
  return longer;
}

}  // namespace

Array repeat(const Operand& x, const Operand& counts, std::optional<std::int64_t> axis) {
  const Recording recording("repeat", x.site());
  if (is_inexact(counts.dtype())) {
    fail<TypeError>("the counts must be integers, got {}", name(counts.dtype()));
  }
  NodeRef node = axis ? x.node() : nodes::flatten(x.node());
  const int along = checked_axis(axis.value_or(0), node->shape.rank());
  const std::int64_t given = counts.shape().element_count();
  if (counts.ndim() > 1 || (given != 1 && given != node->shape[along])) {
    fail<ValueError>("needs one count or {}, got shape {}", node->shape[along],
                     to_string(counts.shape()));
  }
  if (given != 1) {
    const BufferRef values = host_values(astype(counts, DType::int64));
    const std::span each(static_cast<const std::int64_t*>(values->data()), given);
    return recording.finish(repeated_unevenly(std::move(node), each, along));
  }
  Shape all = with_leading_ones({}, node->shape.rank());
  all[along] = (counts.is_scalar() ? counts.scalar() : item(counts.array())).as<std::int64_t>();
  if (along == all.rank() - 1 && all.rank() < kMaxRank && all[along] > 1 &&
      all[along] <= kMaxInterleaved)
    return recording.finish(interleaved(node, all[along]));
  return recording.finish(repeated(std::move(node), all, Unit::element));
}

Array tile(const Operand& x, const Shape& counts) {
  const Recording recording("tile", x.site());
  NodeRef node = nodes::reshape(x.node(), with_leading_ones(x.shape(), counts.rank()));
  return recording.finish(
      repeated(std::move(node), with_leading_ones(counts, x.ndim()), Unit::axis));
}

}  // namespace brazen
