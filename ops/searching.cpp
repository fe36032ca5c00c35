#include "ops/searching.h"

#include <array>
#include <cmath>

#include "ops/indexing.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/sets.h"
#include "ops/sorted_rows.h"
#include "ops/trend.h"
#include "ops/views.h"

namespace brazen {
namespace {

// Promotion alone would round integers to a narrow float, and refuse a scalar that does not fit.
std::array<Array, 2> comparable(const Operand& first, const Operand& second) {
  const DType promoted = result_type(first, second);
  const auto overflows = [&](const Operand& x) {
    return x.is_scalar() && !x.scalar().fits(promoted);
  };
  const auto needs_float64 = [&](const Operand& x) {
    return overflows(x) || (!x.is_scalar() && is_integer(x.dtype()) && is_inexact(promoted));
  };
  const DType dtype = needs_float64(first) || needs_float64(second)
                          ? promote_types(promoted, DType::float64)
                          : promoted;
  const auto converted = [&](const Operand& x) {
    // It is beyond every element, and must not round to one.
    if (overflows(x)) return Array(nodes::constant(x.scalar().real() * INFINITY, dtype));
    return Array(nodes::convert(x, dtype));
  };
  return {converted(first), converted(second)};
}

SearchLayout layout_of(const std::array<Array, 2>& among_and_queries) {
  const auto& [among, queries] = among_and_queries;
  check_ordered(among.dtype());
  return {KeyCoding(among.dtype()), among.size(), queries.size()};
}

Array found_among(const std::array<Array, 2>& members_and_queries) {
  return record_sorting(
      "isin", members_and_queries, {DType::boolean, members_and_queries[1].shape()},
      [layout = layout_of(members_and_queries)](const auto& kernels, const RoutineCall& call) {
        kernels.find(call.output<std::uint8_t>(0), call.inputs[0], call.inputs[1], layout);
      });
}

// Equal numbers get equal labels, which have an order.
Array found_among_complex(const Array& members, const Array& x) {
  const Array labels =
      *unique(concat({members, x}, std::nullopt), {.inverse = true, .equal_nan = false}).inverse;
  return found_among({part(labels, 0, 0, members.size()),
                      reshape(part(labels, 0, members.size(), x.size()), x.shape())});
}

// They meet only in float64, where large ones that differ would be equal.
bool are_signed_and_uint64(const Operand& first, const Operand& second) {
  return !first.is_scalar() && !second.is_scalar() && second.dtype() == DType::uint64 &&
         info(first.dtype()).kind == Kind::signed_integer;
}

Array found(const Operand& x, const Operand& members) {
  using enum DType;
  if (are_signed_and_uint64(x, members) || are_signed_and_uint64(members, x)) {
    // The same bits are the same number, unless the top one is set.
    const Array bits = astype(x, int64);
    return found_among({astype(members, int64), bits}) & (bits >= 0);
  }
  const std::array<Array, 2> both = comparable(members, x);
  return is_complex(both[0].dtype()) ? found_among_complex(both[0], both[1]) : found_among(both);
}

}  // namespace

Array searchsorted(const Operand& sorted, const Operand& values, Side side,
                   const std::optional<Array>& sorter) {
  const Recording recording("searchsorted", sorted.site());
  if (sorted.ndim() != 1) {
    fail<ValueError>("the sorted array must have one axis, got shape {}",
                     to_string(sorted.shape()));
  }
  if (sorter && sorter->shape() != sorted.shape()) {
    fail<ValueError>("the sorter has shape {}, but the array has shape {}",
                     to_string(sorter->shape()), to_string(sorted.shape()));
  }
  const std::array<Array, 2> inputs =
      comparable(sorter ? take(sorted, *sorter) : sorted.array(), values);
  return recording.finish(
      record_sorting("searchsorted", inputs, {DType::int64, values.shape()},
                     [=, layout = layout_of(inputs)](const auto& kernels, const RoutineCall& call) {
                       kernels.search(call.output<std::int64_t>(0), call.inputs[0], call.inputs[1],
                                      layout, side == Side::right);
                     }));
}

Array digitize(const Operand& x, const Operand& edges, bool right) {
  const Recording recording("digitize", x.site());
  const Trend trend = trend_of(Array(edges.node()));
  if (trend == Trend::neither) fail<ValueError>("the bins must ascend or descend");
  const Side side = right ? Side::left : Side::right;
  if (trend == Trend::rising) return recording.finish(searchsorted(edges, x, side));
  return recording.finish(edges.shape()[0] - searchsorted(flip(edges), x, side));
}

Array isin(const Operand& x, const Operand& members, bool invert) {
  const Recording recording("isin", x.site());
  const Array is_found = found(x, members);
  return recording.finish(invert ? !is_found : is_found);
}

}  // namespace brazen
