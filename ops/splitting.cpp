#include "ops/splitting.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ops/axes.h"
#include "ops/indexing.h"
#include "ops/recording.h"

namespace brazen {
namespace {

std::int64_t extent_along(const Operand& x, std::int64_t axis) {
  return x.shape()[checked_axis(axis, x.ndim())];
}

void check_positive(std::string_view what, std::int64_t value) {
  if (value <= 0) fail<ValueError>("{} must be positive, got {}", what, value);
}

template <class IndexOf>
std::vector<Array> pieces(const Recording& recording, const Operand& x, std::int64_t axis,
                          std::int64_t count, const IndexOf& index_of) {
  std::vector<Index> indices(checked_axis(axis, x.ndim()) + 1, Slice{});
  std::vector<Array> all;
  all.reserve(checked_byte_count({count}, sizeof(Array)) / sizeof(Array));
  for (std::int64_t number = 0; number < count; ++number) {
    indices.back() = index_of(number);
    all.push_back(recording.finish(slice(x, indices)));
  }
  return all;
}

std::vector<Array> sections(const Recording& recording, const Operand& x, std::int64_t count,
                            std::int64_t axis) {
  check_positive("the number of pieces", count);
  const std::int64_t extent = extent_along(x, axis);
  const auto start = [&](std::int64_t number) {
    return number * (extent / count) + std::min(number, extent % count);
  };
  return pieces(recording, x, axis, count,
                [&](std::int64_t number) { return Slice{start(number), start(number + 1)}; });
}

// An empty axis gives one piece.
std::vector<Array> runs(const Recording& recording, const Operand& x, std::int64_t length,
                        std::int64_t axis) {
  const std::int64_t count = std::max<std::int64_t>(extent_along(x, axis) - 1, 0) / length + 1;
  return pieces(recording, x, axis, count, [&](std::int64_t number) {
    return number + 1 < count ? Slice{number * length, (number + 1) * length}
                              : Slice{number * length};
  });
}

}  // namespace

std::vector<Array> unstack(const Operand& x, std::int64_t axis) {
  const Recording recording("unstack", x.site());
  return pieces(recording, x, axis, extent_along(x, axis), std::identity());
}

std::vector<Array> split_at(const Operand& x, std::span<const std::int64_t> bounds,
                            std::int64_t axis) {
  const Recording recording("split", x.site());
  return pieces(recording, x, axis, std::ssize(bounds) + 1, [&](std::int64_t number) {
    const std::int64_t start = number == 0 ? 0 : bounds[number - 1];
    return number < std::ssize(bounds) ? Slice{start, bounds[number]} : Slice{start};
  });
}

std::vector<Array> split(const Operand& x, std::int64_t count, std::int64_t axis) {
  const Recording recording("split", x.site());
  if (count > 0 && extent_along(x, axis) % count != 0) {
    fail<ValueError>("{} elements do not make {} equal pieces; use array_split",
                     extent_along(x, axis), count);
  }
  return sections(recording, x, count, axis);
}

std::vector<Array> array_split(const Operand& x, std::int64_t count, std::int64_t axis) {
  return sections(Recording("array_split", x.site()), x, count, axis);
}

std::vector<Array> split_lengths(const Operand& x, std::span<const std::int64_t> lengths,
                                 std::int64_t axis) {
  const Recording recording("split", x.site());
  if (std::ranges::any_of(lengths, [](std::int64_t length) { return length < 0; }) ||
      std::ranges::fold_left(lengths, WideInteger{0}, std::plus()) != extent_along(x, axis)) {
    fail<ValueError>("the lengths must add up to {} and not be negative, got {}",
                     extent_along(x, axis), lengths);
  }
  std::int64_t end = 0;
  return pieces(recording, x, axis, std::ssize(lengths), [&](std::int64_t number) {
    end += lengths[number];
    return Slice{end - lengths[number], end};
  });
}

std::vector<Array> split_every(const Operand& x, std::int64_t length, std::int64_t axis) {
  const Recording recording("split", x.site());
  check_positive("the length", length);
  return runs(recording, x, length, axis);
}

std::vector<Array> chunk(const Operand& x, std::int64_t count, std::int64_t axis) {
  const Recording recording("chunk", x.site());
  check_positive("the number of pieces", count);
  if (extent_along(x, axis) == 0) return sections(recording, x, count, axis);
  return runs(recording, x, (extent_along(x, axis) - 1) / count + 1, axis);
}

}  // namespace brazen
