#include <algorithm>
#include <utility>

#include "ops/complex.h"
#include "ops/joining.h"
#include "ops/linalg_products.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/product_types.h"
#include "ops/promotion.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen {
namespace {

enum class Left : bool { as_it_is, conjugated };

ProductTypes types_of(const Recording& recording, const Operand& a, const Operand& b) {
  return {recording, a.dtype(), b.dtype(), {}, {}, NarrowIntegers::wrap};
}

Array along_last(const Operand& x, std::int64_t axis) {
  if (checked_axis(axis, x.ndim()) == x.ndim() - 1) return x.array();
  return moveaxis(x, axis, -1);
}

std::int64_t last_extent(const Operand& x) { return x.shape()[x.ndim() - 1]; }

void check_lengths(const Operand& a, const Operand& b, std::int64_t first, std::int64_t second) {
  if (first == second) return;
  fail<ValueError>("the summed lengths of shapes {} and {} must be equal, but are {} and {}",
                   to_string(a.shape()), to_string(b.shape()), first, second);
}

// Over the last axis. As a reduction it fuses with its operands.
Array summed_products(const Recording& recording, const Operand& a, const Operand& b, Left left) {
  const ProductTypes types = types_of(recording, a, b);
  const auto terms = [&](const Operand& x) {
    return Array(nodes::cast(nodes::convert(x, types.factors), types.accumulator));
  };
  const bool conjugates = left == Left::conjugated && is_complex(a.dtype());
  const Array total =
      sum((conjugates ? conj(terms(a)) : terms(a)) * terms(b), -1, false, types.accumulator);
  return recording.finish(nodes::convert(total, types.result));
}

Array contracted(std::string_view name, const Operand& a, const Operand& b, int axis_of_b) {
  if (a.ndim() == 0 || b.ndim() == 0) return multiply(a, b);
  const Recording recording(name, a.site());
  check_lengths(a, b, last_extent(a), b.shape()[axis_of_b]);
  if (a.ndim() == 1 && b.ndim() == 1) return summed_products(recording, a, b, Left::as_it_is);
  const ProductTypes types = types_of(recording, a, b);
  const Array total =
      tensordot(astype(a, types.factors), astype(b, types.factors), Axes(-1), Axes(axis_of_b));
  return recording.finish(nodes::convert(total, types.result));
}

}  // namespace

Array vecdot(const Operand& a, const Operand& b, std::int64_t axis) {
  const Recording recording("vecdot", a.site());
  const Array first = along_last(a, axis);
  const Array second = along_last(b, axis);
  check_lengths(a, b, last_extent(first), last_extent(second));
  return summed_products(recording, first, second, Left::conjugated);
}

Array vdot(const Operand& a, const Operand& b) {
  const Recording recording("vdot", a.site());
  check_lengths(a, b, a.shape().element_count(), b.shape().element_count());
  return summed_products(recording, Array(nodes::flatten(a.node())),
                         Array(nodes::flatten(b.node())), Left::conjugated);
}

Array dot(const Operand& a, const Operand& b) {
  return contracted("dot", a, b, std::max(b.ndim() - 2, 0));
}

Array inner(const Operand& a, const Operand& b) { return contracted("inner", a, b, b.ndim() - 1); }

Array outer(const Operand& a, const Operand& b) {
  const Recording recording("outer", a.site(), amp::Rule::plain);
  const Array column(nodes::reshape(a.node(), {a.shape().element_count(), 1}));
  return recording.finish(column * Array(nodes::flatten(b.node())), a, b);
}

Array kron(const Operand& a, const Operand& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return multiply(a, b);
  const Recording recording("kron", a.site(), amp::Rule::plain);
  Shape coarse;
  Shape fine;
  Shape shape;
  for (int back = std::max(a.ndim(), b.ndim()); back > 0; --back) {
    const auto extent = [&](const Operand& x) {
      return back > x.ndim() ? 1 : x.shape()[x.ndim() - back];
    };
    shape.push_back(checked_byte_count({extent(a), extent(b)}, 1));
    for (const auto& [of_a, of_b] : {std::pair<std::int64_t, std::int64_t>{extent(a), 1},
                                     std::pair<std::int64_t, std::int64_t>{1, extent(b)}}) {
      if (of_a * of_b == 1) continue;
      coarse.push_back(of_a);
      fine.push_back(of_b);
    }
  }
  return recording.finish(
      nodes::reshape((reshape(a, coarse) * reshape(b, fine)).share_node(), shape), a, b);
}

Array cross(const Operand& a, const Operand& b, std::int64_t axis) {
  const Recording recording("cross", a.site(), amp::Rule::plain);
  const DType dtype = result_type(a, b);
  const auto vectors = [&](const Operand& x) {
    const Array moved = along_last(x, axis);
    if (last_extent(moved) != 3) {
      fail<ValueError>("axis {} of shapes {} and {} must have extent 3", axis, to_string(a.shape()),
                       to_string(b.shape()));
    }
    return astype(moved, widen_half(dtype));
  };
  const Array first = vectors(a);
  const Array second = vectors(b);
  const auto term = [&](int one, int other) {
    return part(first, first.ndim() - 1, one, 1) * part(second, second.ndim() - 1, other, 1);
  };
  const Array joined =
      concat({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)}, -1);
  return recording.finish(nodes::convert(moveaxis(joined, -1, axis), dtype), a, b);
}

}  // namespace brazen
