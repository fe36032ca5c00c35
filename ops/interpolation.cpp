// Piecewise linear functions.
#include <array>
#include <cmath>
#include <vector>

#include "ops/complex.h"
#include "ops/custom.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/searching.h"
#include "ops/sorted_rows.h"

namespace brazen {
namespace {

// For x, the points and the heights. At a point, the slope is that of the segment after it.
std::vector<std::optional<Array>> gradients_of_lines(std::span<const Array> gradients,
                                                     std::span<const Array> saved) {
  const Array& x = saved[0];
  const Array& points = saved[1];
  const Array& heights = saved[2];
  const Array left = maximum(saved[3] - 1, 0);
  const Array right = minimum(saved[3], points.size() - 1);
  const auto across = [&](const Array& all) {
    return rows::read_at(all, right) - rows::read_at(all, left);
  };
  const Array is_outside = left == right;
  const Array width = where(is_outside, 1, across(points));
  const Array fraction = where(is_outside, 0, x - rows::read_at(points, left)) / width;
  const auto shared_by_ends = [&](const Array& gradient) {
    return rows::add_at(points.shape(), gradient * (1 - fraction), left) +
           rows::add_at(points.shape(), gradient * fraction, right);
  };
  const Array of_x = gradients[0] * where(is_outside, 0, across(heights)) / width;
  return {of_x, -shared_by_ends(of_x), shared_by_ends(gradients[0])};
}

Array lines(const Array& x, const Array& points, const Array& heights) {
  const Array passed = searchsorted(points, x, Side::right);
  const auto through = [&](const Array& real_heights) {
    const std::array inputs = {x, points, real_heights, passed};
    const Array result = record_sorting(
        "interp", inputs, {DType::float64, x.shape()},
        [length = points.size(), queries = x.size()](const auto& kernels, const RoutineCall& call) {
          kernels.interpolate(call.output<double>(0),
                              {call.input<double>(1), call.input<double>(2), length,
                               call.input<double>(0), call.input<std::int64_t>(3), queries});
        });
    return with_gradient({&result, 1}, {inputs.data(), 3}, inputs, gradients_of_lines).front();
  };
  if (!is_complex(heights.dtype())) return through(heights);
  return complex(through(real(heights)), through(imag(heights)));
}

Array periodic_lines(const Array& x, const Array& points, const Array& values, double period) {
  if (period == 0 || !std::isfinite(period)) {
    fail<ValueError>("the period must be finite and not zero, got {}", period);
  }
  const auto wrapped = [](const Array& all, double shift) {
    return concat({part(all, 0, all.size() - 1, 1) - shift, all, part(all, 0, 0, 1) + shift});
  };
  const Array phases = points % period;
  const Array order = rows::argsort(phases, Direction::ascending);
  return lines(x % period, wrapped(rows::read_at(phases, order), period),
               wrapped(rows::read_at(values, order), 0));
}

}  // namespace

Array interp(const Operand& x, const Operand& points, const Operand& values,
             const Extrapolation& outside) {
  const Recording recording("interp", x.site());
  check_ordered(x.dtype());
  check_ordered(points.dtype());
  if (points.ndim() != 1 || points.shape() != values.shape() || points.shape()[0] == 0) {
    fail<ValueError>("xp and fp must have one axis of the same, nonzero length, got {} and {}",
                     to_string(points.shape()), to_string(values.shape()));
  }
  const DType dtype = promote_types(values.dtype(), DType::float64);
  const Array at(nodes::convert(x, DType::float64));
  const Array knots(nodes::convert(points, DType::float64));
  const Array heights(nodes::convert(values, dtype));
  if (outside.period) {
    return recording.finish(periodic_lines(at, knots, heights, std::abs(*outside.period)));
  }
  Array result = lines(at, knots, heights);
  const auto knot = [&](std::int64_t position) {
    return Array(nodes::reshape(part(knots, 0, position, 1).share_node(), {}));
  };
  const auto replace = [&](const Array& is_beyond, const Operand& value) {
    if (value.ndim() != 0) {
      fail<ValueError>("left and right must be numbers, got shape {}", to_string(value.shape()));
    }
    result = where(is_beyond, value, result);
  };
  if (outside.left) replace(at < knot(0), *outside.left);
  if (outside.right) replace(at > knot(knots.size() - 1), *outside.right);
  return recording.finish(result);
}

}  // namespace brazen
