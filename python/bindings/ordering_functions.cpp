#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ops/histograms.h"
#include "ops/host.h"
#include "ops/quantiles.h"
#include "ops/recording.h"
#include "ops/searching.h"
#include "ops/sets.h"
#include "ops/sorting.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// NumPy and Jittor put different things after the axis, so the rest are keywords only.
constexpr std::string_view kSort = "x, axis=-1, *, descending=False, stable=True, kind=None";
constexpr std::string_view kPartition = "x, kth, axis=-1";
constexpr std::string_view kMedian = "x, axis=None, *, keepdims=False";
constexpr std::string_view kQuantile = "x, q, axis=None, *, keepdims=False, method='linear'";

// A list of floats is read as float64.
HeldOperand unrounded(const Argument& given) {
  PyObject* const float64 = dtype_object(DType::float64);
  return to_operand(given.object(), {&float64, 1});
}

OptionalOperand optional_unrounded(const Argument& given) {
  return given.is_none() ? OptionalOperand() : OptionalOperand(unrounded(given));
}

// Lists beside an integer array are not rounded either, since the two meet in float64.
HeldOperand compared(const Argument& given, const Argument& other) {
  const bool is_beside_float =
      is_array(other.object()) && is_inexact(array_of(other.object()).dtype());
  return is_beside_float ? given.operand() : unrounded(given);
}

std::optional<std::int64_t> axis_or_last(const Argument& given) {
  return given.is_absent() ? -1 : given.optional_integer();
}

// Every sort is stable, which satisfies any `stable` and `kind`.
template <auto kOrder>
Array sorted(const Arguments& given) {
  constexpr std::array kKinds = {"quicksort", "mergesort", "heapsort", "stable"};
  if (!std::ranges::contains(kKinds, given[4].text("stable"))) {
    fail<ValueError>("kind must be quicksort, mergesort, heapsort or stable");
  }
  return kOrder(given[0].operand(), axis_or_last(given[1]), given[2].flag());
}

std::vector<std::int64_t> ranks_in(const Argument& given) {
  if (PyLong_CheckExact(given.object())) return {given.integer()};
  const Array ranks = to_indices(given.object());
  if (!is_integer(ranks.dtype()) || ranks.ndim() > 1) {
    fail<TypeError>("kth must be an integer or a sequence of them, got {} of shape {}",
                    name(ranks.dtype()), to_string(ranks.shape()));
  }
  return to_vector<std::int64_t>(ranks);
}

template <auto kOrder>
Array partitioned(const Arguments& given) {
  return kOrder(given[0].operand(), ranks_in(given[1]), axis_or_last(given[2]));
}

template <auto kMiddle>
Array middle(const Arguments& given) {
  return kMiddle(given[0].operand(), given[1].axes(), given[2].flag());
}

template <auto kQuantileOf>
Array quantiles(const Arguments& given) {
  return kQuantileOf(to_operand(given[0].object()), unrounded(given[1]), given[2].axes(),
                     given[3].flag(), quantile_method(given[4].text("linear")));
}

Array record_searchsorted(const Arguments& given) {
  const std::string_view side = given[2].text("left");
  if (side != "left" && side != "right") {
    fail<ValueError>("side must be 'left' or 'right', got '{}'", side);
  }
  return searchsorted(
      compared(given[0], given[1]), compared(given[1], given[0]),
      side == "left" ? Side::left : Side::right,
      given[3].is_none() ? std::nullopt : std::optional(to_indices(given[3].object())));
}

Array record_digitize(const Arguments& given) {
  return digitize(compared(given[0], given[1]), compared(given[1], given[0]), given[2].flag());
}

Array record_isin(const Arguments& given) {
  return isin(compared(given[0], given[1]), compared(given[1], given[0]), given[2].flag());
}

Array record_interp(const Arguments& given) {
  const OptionalOperand left = optional_unrounded(given[3]);
  const OptionalOperand right = optional_unrounded(given[4]);
  return interp(unrounded(given[0]), unrounded(given[1]), unrounded(given[2]),
                {left.get(), right.get(),
                 given[5].is_none() ? std::nullopt : std::optional(given[5].scalar().real())});
}

Array record_bincount(const Arguments& given) {
  return bincount(to_indices(given[0].object()), optional_unrounded(given[1]).get(),
                  given[2].optional_integer().value_or(0));
}

std::vector<Array> record_topk(const Arguments& given) {
  const auto [values, indices] = topk(given[0].operand(), given[1].integer(),
                                      given[2].optional_integer().value_or(-1), given[3].flag());
  return {values, indices};
}

std::vector<Array> record_unique(const Arguments& given) {
  const auto [values, indices, inverse, counts] =
      unique(given[0].operand(), {given[1].flag(), given[2].flag(), given[3].flag(),
                                  given[4].flag(), given[5].optional_integer()});
  std::vector<Array> results = {values};
  for (const std::optional<Array>& each : {indices, inverse, counts}) {
    if (each) results.push_back(*each);
  }
  return results;
}

std::vector<Array> record_histogram(const Arguments& given) {
  const HeldOperand x = compared(given[0], given[1]);
  const HeldOperand held_bins = compared(given[1], given[0]);
  const Operand bins = held_bins;
  const OptionalOperand weights = optional_unrounded(given[4]);
  std::optional<std::pair<double, double>> range;
  if (!given[2].is_none()) range = {given[2].scalar().real(), given[3].scalar().real()};
  const auto [counts, edges] =
      bins.ndim() == 0 ? histogram(x, given[1].integer(), range, weights.get(), given[5].flag())
                       : histogram(x, bins.array(), weights.get(), given[5].flag());
  return {counts, edges};
}

}  // namespace

void define_ordering_functions(PyObject* module) {
  const std::initializer_list<Definition> functions = {
      {"sort", kSort, "A sorted copy. Equal elements keep their order, and NaN comes last.",
       sorted<sort>},
      {"partition", kPartition,
       "A copy in which each kth element is in its sorted place, between lesser and greater ones.",
       partitioned<partition>},
      {"percentile", kQuantile, "quantile, with q from 0 to 100.", quantiles<percentile>},
      {"nanmedian", kMedian, "The median of the elements that are not NaN.", middle<nanmedian>},
      {"nanquantile", kQuantile, "The quantiles of the elements that are not NaN.",
       quantiles<nanquantile>},
      {"nanpercentile", kQuantile, "nanquantile, with q from 0 to 100.", quantiles<nanpercentile>},
      {"digitize", "x, bins, right=False",
       "The bin of each element, between edges that ascend or descend.", record_digitize},
      {"isin", "x1, x2, *, invert=False, assume_unique=False",
       "Whether each element of x1 equals one of x2, or with invert none.", record_isin},
      {"interp", "x, xp, fp, left=None, right=None, period=None",
       "At x, the straight lines between the values fp at ascending xp, in float64.",
       record_interp},
      {"bincount", "x, weights=None, minlength=0",
       "How often each of 0, 1, 2, ... occurs, or the sum of its weights. It evaluates x.",
       record_bincount},
      {.name = "_topk",
       .signature = "x, k, axis, largest",
       .documentation = "",
       .record_several = record_topk},
      {.name = "_unique",
       .signature = "x, indices, inverse, counts, equal_nan, axis",
       .documentation = "",
       .record_several = record_unique},
      {.name = "_histogram",
       .signature = "x, bins, low, high, weights, density",
       .documentation = "",
       .record_several = record_histogram},
  };
  for (const Definition& definition : functions) define(module, Placement::function, definition);

  const std::initializer_list<Definition> both = {
      {"argsort", kSort, "The positions that would sort the array, as sort does.", sorted<argsort>},
      {"argpartition", kPartition, "The positions that would partition the array.",
       partitioned<argpartition>},
      {"searchsorted", "x1, x2, side='left', sorter=None",
       "Where each element of x2 would go in x1, which is sorted, to keep it so.",
       record_searchsorted},
      {"median", kMedian, "The middle element over the axes, or the mean of the middle two.",
       middle<median>},
      {"quantile", kQuantile,
       "The values below which the fractions q of the elements lie. The axes of q come first.",
       quantiles<quantile>},
  };
  for (const Definition& definition : both) define(module, Placement::both, definition);
}

}  // namespace brazen::python
