#include "ops/grids.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/creation.h"
#include "ops/index_arrays.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

Array triangle(std::string_view op_name, const Operand& x, std::int64_t diagonal, bool is_lower) {
  const Recording recording(op_name, x.site());
  if (x.ndim() == 0) fail<ValueError>("needs a matrix, got a 0-d array");
  const std::int64_t rows = x.shape()[std::max(x.ndim() - 2, 0)];
  const std::int64_t columns = x.shape()[x.ndim() - 1];
  const Array column = coordinates(columns, 1, 2);
  const Array on_diagonal = coordinates(rows, 0, 2) + std::clamp(diagonal, -rows, columns);
  return recording.finish(where(is_lower ? column <= on_diagonal : column >= on_diagonal, x,
                                Array(nodes::constant(0, x.dtype()))));
}

}  // namespace

Array tril(const Operand& x, std::int64_t diagonal) { return triangle("tril", x, diagonal, true); }
Array triu(const Operand& x, std::int64_t diagonal) { return triangle("triu", x, diagonal, false); }

std::vector<Array> meshgrid(std::span<const Array> vectors, GridOptions options, Site site) {
  const Recording recording("meshgrid", site);
  Shape whole;
  for (const Array& vector : vectors) whole.push_back(vector.size());
  const bool swaps = options.is_cartesian && whole.rank() > 1;
  if (swaps) std::swap(whole[0], whole[1]);
  std::vector<Array> grids;
  grids.reserve(vectors.size());
  for (int number = 0; number < whole.rank(); ++number) {
    const int own = swaps && number < 2 ? 1 - number : number;
    Shape sparse;
    for (int axis = 0; axis < whole.rank(); ++axis) sparse.push_back(axis == own ? whole[own] : 1);
    NodeRef line = nodes::reshape(vectors[number].share_node(), sparse);
    grids.push_back(
        recording.finish(nodes::broadcast(std::move(line), options.is_sparse ? sparse : whole)));
  }
  return grids;
}

Array logspace(const Operand& start, const Operand& stop, std::int64_t count, double base,
               std::optional<DType> dtype, bool endpoint) {
  const Recording recording("logspace", start.site());
  const DType usual = float_type(result_type(start, stop));
  const Array powers = linspace(start, stop, count, promote_types(usual, DType::float64), endpoint);
  return recording.finish(astype(pow(base, powers), dtype.value_or(usual)));
}

Array geomspace(double start, double stop, std::int64_t count, std::optional<DType> dtype,
                bool endpoint, Site site) {
  const Recording recording("geomspace", site);
  if (start == 0 || stop == 0 || std::signbit(start) != std::signbit(stop)) {
    fail<ValueError>("the ends must have one sign and not be 0, got {} and {}", start, stop);
  }
  const Array magnitudes = logspace(std::log10(std::abs(start)), std::log10(std::abs(stop)), count,
                                    10, DType::float64, endpoint);
  const Array position = arange(count);
  Array points = copysign(magnitudes, start);
  if (endpoint) points = where(position == count - 1, stop, points);
  points = where(position == 0, start, points);
  return recording.finish(astype(points, dtype.value_or(default_float())));
}

}  // namespace brazen
