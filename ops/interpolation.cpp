// Piecewise linear functions.
#include <cmath>

#include "ops/complex.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/searching.h"
#include "ops/sorted_rows.h"

namespace brazen {
namespace {

// At a point, the derivative is that of the segment after it.
Array lines(const Array& x, const Array& points, const Array& values) {
  // Outside the points, both ends of a segment are the nearest one.
  const Array passed = searchsorted(points, x, Side::right);
  const Array start = maximum(passed - 1, 0);
  const Array end = minimum(passed, points.size() - 1);
  const Array is_outside = start == end;
  const Array is_number = !isnan(x);
  const Array from = rows::read_at(points, start);
  const Array width = where(is_outside, 1, rows::read_at(points, end) - from);
  const Array offset = where(is_outside & is_number, 0, x - from);
  const auto line_through = [&](const Array& heights) {
    const Array first = rows::read_at(heights, start);
    const Array second = rows::read_at(heights, end);
    const Array line = (second - first) / width * offset + first;
    // An infinite height or point makes NaN of that, where the line has a limit.
    const Array limit = where(offset == 0, first, where(isinf(offset), second, first + second));
    return where(isnan(line) & is_number, limit, line);
  };
  if (!is_complex(values.dtype())) return line_through(values);
  return complex(line_through(real(values)), line_through(imag(values)));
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
