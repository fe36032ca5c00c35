#include "ops/histograms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "ops/custom.h"
#include "ops/extremes.h"
#include "ops/host.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/searching.h"
#include "ops/sorted_rows.h"
#include "ops/trend.h"

namespace brazen {
namespace {

using Range = std::pair<double, double>;

Array counted(const Array& numbers, std::int64_t bins) {
  const bool fits = bins <= std::numeric_limits<std::int32_t>::max();
  const bool is_narrowed = fits && numbers.dtype() != DType::int64;
  const Array input(nodes::convert(numbers, is_narrowed ? DType::int32 : DType::int64));
  const TallyLayout layout{input.dtype(), input.size(), bins};
  return record_sorting("bincount", {&input, 1}, {DType::int64, {bins}},
                        [=](const auto& kernels, const RoutineCall& call) {
                          kernels.count(call.output<std::int64_t>(0), call.inputs[0], layout);
                        });
}

Array weighed(const Array& numbers, std::int64_t bins, const Operand& weights) {
  if (is_complex(weights.dtype())) {
    fail<TypeError>("the weights must be real, got {}", name(weights.dtype()));
  }
  if (weights.shape() != numbers.shape()) {
    fail<ValueError>("the weights have shape {}, but the array has shape {}",
                     to_string(weights.shape()), to_string(numbers.shape()));
  }
  const std::array inputs = {Array(nodes::convert(numbers, DType::int64)),
                             Array(nodes::convert(weights, DType::float64))};
  const TallyLayout layout{DType::int64, numbers.size(), bins};
  const Array totals =
      record_sorting("bincount", inputs, {DType::float64, {bins}},
                     [=](const auto& kernels, const RoutineCall& call) {
                       kernels.weigh(call.output<double>(0), call.input<std::int64_t>(0),
                                     call.input<double>(1), layout);
                     });
  const auto rule = [](std::span<const Array> gradients, std::span<const Array> saved) {
    return std::vector<std::optional<Array>>{rows::read_at(gradients[0], saved[0])};
  };
  return with_gradient({&totals, 1}, {&inputs[1], 1}, {inputs.data(), 1}, rule).front();
}

// The numbers are from 0 to bins - 1.
Array tally(const Array& numbers, std::int64_t bins, const std::optional<Operand>& weights) {
  return weights ? weighed(numbers, bins, *weights) : counted(numbers, bins);
}

// For edges that ascend.
Array counts_between(const Array& x, const Array& edges, const std::optional<Operand>& weights,
                     bool density) {
  const std::int64_t bins = edges.size() - 1;
  const Array lower = part(edges, 0, 0, bins);
  const Array last = part(edges, 0, bins, 1);
  // A comparison fuses, but only a search is exact for unlike dtypes.
  const bool is_alike = x.dtype() == edges.dtype();
  const Array is_inside =
      is_alike ? x <= Array(nodes::reshape(last.share_node(), {})) : searchsorted(last, x) == 0;
  // Bin 0 takes what is left out.
  Array numbers = where(is_inside, searchsorted(lower, x, Side::right), 0);
  if (!weights && bins < std::numeric_limits<std::int32_t>::max()) {
    numbers = astype(numbers, DType::int32);
  }
  const Array counts = part(tally(numbers, bins + 1, weights), 0, 1, bins);
  if (!density) return Array(counts.share_node());
  const Array widths =
      astype(part(edges, 0, 1, bins), DType::float64) - astype(lower, DType::float64);
  return counts / widths / sum(counts);
}

Range range_of(const Array& x) {
  if (x.size() == 0) return {0, 1};
  const Array lowest = min(x);
  const Array highest = max(x);
  sync(lowest, highest);
  return {item(lowest).real(), item(highest).real()};
}

// They round as NumPy's do, since that decides the bin of an element on an edge.
template <class Result, class Working>
Array even_edges(Range range, std::int64_t bins) {
  const Working first = range.first;
  const Working step = (static_cast<Working>(range.second) - first) / bins;
  const Shape shape = {bins + 1};
  const BufferRef buffer = allocate_host(dtype_of<Result>, shape);
  const std::span edges(static_cast<Result*>(buffer->data()), bins + 1);
  for (std::int64_t at = 0; at < bins; ++at) edges[at] = at * step + first;
  edges[bins] = range.second;
  if (std::ranges::adjacent_find(edges, std::not_fn(std::less())) != edges.end()) {
    fail<ValueError>("{} cannot tell {} bins apart between {} and {}", name(dtype_of<Result>), bins,
                     range.first, range.second);
  }
  return from_host(buffer, dtype_of<Result>, shape);
}

}  // namespace

Array bincount(const Operand& x, const std::optional<Operand>& weights, std::int64_t min_length) {
  const Recording recording("bincount", x.site());
  if (x.ndim() != 1) fail<ValueError>("x must have one axis, got shape {}", to_string(x.shape()));
  if (is_inexact(x.dtype())) fail<TypeError>("x must hold integers, got {}", name(x.dtype()));
  if (min_length < 0) fail<ValueError>("minlength cannot be negative, got {}", min_length);
  std::int64_t bins = min_length;
  if (x.array().size() > 0) {
    const auto [lowest, highest] = extremes(x.array());
    if (lowest.integer() < 0) fail<ValueError>("x cannot be negative, got {}", to_string(lowest));
    if (highest.integer() >= std::numeric_limits<std::int64_t>::max()) {
      fail<ValueError>("x has {}, and no array has that many bins", to_string(highest));
    }
    bins = std::max<std::int64_t>(bins, highest.integer() + 1);
  }
  return recording.finish(tally(x.array(), bins, weights));
}

Histogram histogram(const Operand& x, const Array& edges, const std::optional<Operand>& weights,
                    bool density) {
  const Recording recording("histogram", x.site());
  if (trend_of(edges) != Trend::rising || edges.size() == 0) {
    fail<ValueError>("the edges of the bins must ascend, and there must be at least one");
  }
  check_ordered(x.dtype());
  return {recording.finish(counts_between(Array(x.node()), edges, weights, density)),
          recording.finish(edges.share_node())};
}

Histogram histogram(const Operand& x, std::int64_t bins, std::optional<Range> range,
                    const std::optional<Operand>& weights, bool density) {
  const Recording recording("histogram", x.site());
  check_ordered(x.dtype());
  if (bins < 1 || bins == std::numeric_limits<std::int64_t>::max()) {
    fail<ValueError>("the number of bins must be positive and fit an array, got {}", bins);
  }
  const Array values(
      nodes::convert(x, is_float(x.dtype()) ? widen_half(x.dtype()) : DType::float64));
  Range ends = range ? *range : range_of(values);
  if (!std::isfinite(ends.first) || !std::isfinite(ends.second) || ends.first > ends.second) {
    fail<ValueError>("the range must be finite and ascend, but {} from {} to {}",
                     range ? "is" : "the elements run", ends.first, ends.second);
  }
  if (ends.first == ends.second) ends = {ends.first - 0.5, ends.second + 0.5};
  const auto make_edges = values.dtype() == DType::float64 ? even_edges<double, double>
                          : range                          ? even_edges<float, double>
                                                           : even_edges<float, float>;
  const Array edges = make_edges(ends, bins);
  return {recording.finish(counts_between(values, edges, weights, density)),
          recording.finish(is_float(x.dtype()) ? edges : astype(edges, default_float()))};
}

}  // namespace brazen
