#include <algorithm>
#include <utility>

#include "ops/indexing.h"
#include "ops/nodes.h"
#include "ops/recording.h"

namespace brazen {
namespace {

struct Run {
  std::int64_t start;
  std::int64_t step;
  std::int64_t count;
};

Run resolve(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) fail<ValueError>("a slice's step cannot be 0");
  const bool forward = slice.step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = forward ? extent : extent - 1;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, lowest, highest) : otherwise;
  };
  const std::int64_t start = bound(slice.start, forward ? lowest : highest);
  const std::int64_t stop = bound(slice.stop, forward ? highest : lowest);
  if (forward ? stop <= start : stop >= start) return {0, 1, 0};
  const std::int64_t last = forward ? stop - 1 : stop + 1;
  return {start, slice.step, (last - start) / slice.step + 1};
}

std::int64_t resolve(std::int64_t index, int axis, std::int64_t extent) {
  if (index < -extent || index >= extent) {
    fail<IndexError>("index {} is out of range for axis {} of extent {}", index, axis, extent);
  }
  return index < 0 ? index + extent : index;
}

template <class Alternative>
std::int64_t count_of(std::span<const Index> indices) {
  return std::count_if(indices.begin(), indices.end(), [](const Index& index) {
    return std::holds_alternative<Alternative>(index);
  });
}

}  // namespace

Array slice(const Operand& x, std::span<const Index> indices) {
  const Recording recording("indexing", x.site());
  const Shape& source = x.shape();
  const std::int64_t integers = count_of<std::int64_t>(indices);
  const std::int64_t named = integers + count_of<Slice>(indices);
  if (named > source.rank()) {
    fail<IndexError>("{} indices are too many for shape {}", named, to_string(source));
  }
  if (count_of<Ellipsis>(indices) > 1) fail<IndexError>("an index can have only one ellipsis");

  NodeRef node = x.node();
  Shape shape;
  int axis = 0;
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&index)) {
      node = nodes::slice(std::move(node), axis, resolve(*position, axis, source[axis]), 1, 1);
      ++axis;
    } else if (const auto* range = std::get_if<Slice>(&index)) {
      const Run run = resolve(*range, source[axis]);
      node = nodes::slice(std::move(node), axis++, run.start, run.step, run.count);
      shape.push_back(run.count);
    } else if (std::holds_alternative<NewAxis>(index)) {
      shape.push_back(1);
    } else {
      for (std::int64_t left = source.rank() - named; left > 0; --left) {
        shape.push_back(source[axis++]);
      }
    }
  }
  while (axis < source.rank()) shape.push_back(source[axis++]);

  node = nodes::reshape(std::move(node), shape);
  const bool is_element = shape.rank() == 0 && integers == std::ssize(indices);
  return is_element ? recording.finish(std::move(node)) : recording.finish_view(x, std::move(node));
}

}  // namespace brazen
