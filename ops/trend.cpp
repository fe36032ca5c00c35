#include "ops/trend.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "ops/host.h"
#include "ops/recording.h"
#include "ops/sorted_rows.h"

namespace brazen {

Trend trend_of(const Array& edges) {
  check_ordered(edges.dtype());
  if (edges.ndim() != 1) {
    fail<ValueError>("the bins must have one axis, got shape {}", to_string(edges.shape()));
  }
  const BufferRef values = host_values(edges);
  // Large integers may round to one double.
  const auto key_at = [&](std::int64_t position) {
    const Scalar edge = Scalar::from_element(values->data(), position, edges.dtype());
    const bool is_nan = std::isnan(edge.real());
    return std::tuple(is_nan, is_nan ? 0 : edge.real(), edge.is_float() ? 0 : edge.integer());
  };
  const auto positions = std::views::iota(std::int64_t{0}, edges.size());
  if (std::ranges::is_sorted(positions, std::less(), key_at)) return Trend::rising;
  return std::ranges::is_sorted(positions, std::greater(), key_at) ? Trend::falling
                                                                   : Trend::neither;
}

}  // namespace brazen
