#include "ops/meta.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "ops/custom.h"
#include "ops/index_arrays.h"
#include "ops/meta/affine_views.h"
#include "ops/meta/index_values.h"
#include "ops/meta/positions.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen {
namespace {

using meta::Expression;
using Extras = std::span<const Array>;

// A parsed Reindexing. It holds no array, so that a gradient rule may keep it.
class IndexMap {
 public:
  IndexMap(const Reindexing& reindexing, const Shape& x, const Shape& y) : x_(x), y_(y) {
    is_empty_ = std::min(checked_byte_count(x, 1), checked_byte_count(y, 1)) == 0;
    if (std::ssize(reindexing.indexes) != x.rank()) {
      fail<ValueError>("shape {} needs an index for each axis, got {}", to_string(x),
                       reindexing.indexes.size());
    }
    const auto parse_all = [&](const std::vector<std::string>& texts, std::string_view role) {
      std::vector<Expression> parsed;
      parsed.reserve(texts.size());
      for (const std::string& text : texts) {
        parsed.push_back(meta::parse(text, fmt::format("{} {}", role, parsed.size()),
                                     {x, y, reindexing.extras}));
      }
      return parsed;
    };
    indexes_ = parse_all(reindexing.indexes, "index");
    conditions_ = parse_all(reindexing.overflow_conditions, "overflow condition");
    if (!is_empty_) affine_ = meta::find_affine_map(indexes_, x, y);
  }

  Array read(const Array& x, Extras extras, const Scalar& outside) const {
    if (is_empty_) return filled_beside(x, y_, outside);
    return unless_overflowing(affine_
                                  ? meta::read_by_views(*affine_, x, outside)
                                  : meta::read_at_positions(indexes_, {x_, y_, extras}, x, outside),
                              extras, outside);
  }

  Array reduce(Op reduction, const Array& y, Extras extras) const {
    const Scalar identity = identity_of(reduction, y.dtype());
    if (is_empty_) return filled_beside(y, x_, identity);
    const Array terms = unless_overflowing(y, extras, identity);
    return affine_ ? meta::reduce_by_views(*affine_, reduction, terms)
                   : meta::reduce_at_positions(indexes_, {x_, y_, extras}, reduction, terms);
  }

 private:
  static Array filled_beside(const Array& like, const Shape& shape, const Scalar& value) {
    return Array(nodes::beside(nodes::filled(shape, value, like.dtype()), *like.node()));
  }

  Array unless_overflowing(Array y, Extras extras, const Scalar& value) const {
    const Array overflow(nodes::constant(value, y.dtype()));
    for (const Expression& condition : conditions_) {
      y = where(meta::truth_of(condition, {x_, y_, extras}), overflow, y);
    }
    return y;
  }

  Shape x_;
  Shape y_;
  bool is_empty_;
  std::vector<Expression> indexes_;
  std::vector<Expression> conditions_;
  std::optional<meta::AffineMap> affine_;
};

// Ties get equal shares of the gradient, as in max. The reductions that the map is made of would
// each share it among their own terms only.
Array reduce_to_extremes(std::shared_ptr<const IndexMap> map, Op reduction, const Array& y,
                         Extras extras) {
  const Array extremes = map->reduce(reduction, y, extras);
  std::vector<Array> saved = {y, extremes};
  saved.append_range(extras);
  auto rule = [map = std::move(map)](std::span<const Array> gradients,
                                     std::span<const Array> kept) {
    const Extras extras = kept.subspan(2);
    const DType wide = widen_half(kept[0].dtype());
    const Array is_extreme = (kept[0] == map->read(kept[1], extras, 0)) | isnan(kept[0]);
    const Array ties = maximum(map->reduce(Op::sum, astype(is_extreme, wide), extras), 1);
    const Array shares = map->read(astype(gradients[0], wide) / ties, extras, 0);
    return std::vector<std::optional<Array>>{where(is_extreme, shares, 0)};
  };
  return with_gradient({&extremes, 1}, {&y, 1}, saved, std::move(rule), Site())[0];
}

Op reduction_of(Combine combine, DType dtype) {
  if (dtype == DType::boolean) {
    return combine == Combine::add || combine == Combine::maximum ? Op::max : Op::min;
  }
  return std::array{Op::sum, Op::prod, Op::max, Op::min}.at(std::to_underlying(combine));
}

NodeRef coordinates_in(const Shape& shape, std::int64_t axis, DType dtype) {
  checked_byte_count(shape, item_size(dtype));
  const int along = checked_axis(axis, shape.rank());
  const std::int64_t last = shape[along] - 1;
  if (last > 1 && (dtype == DType::boolean || !Scalar(last).fits(dtype))) {
    fail<OverflowError>("coordinates up to {} do not fit {}", last, name(dtype));
  }
  const Array line = coordinates(shape[along], along, shape.rank());
  return nodes::broadcast(nodes::cast(line.share_node(), dtype), shape);
}

}  // namespace

Array reindex(const Operand& x, const Shape& shape, const Reindexing& reindexing,
              const Scalar& overflow_value) {
  const Recording recording("reindex", x.site());
  const IndexMap map(reindexing, x.shape(), shape);
  return recording.finish(
      map.read(Array(x.node()), reindexing.extras, overflow_value).share_node());
}

Array reindex_reduce(const Operand& y, Combine combine, const Shape& shape,
                     const Reindexing& reindexing) {
  const Recording recording("reindex_reduce", y.site());
  const auto map = std::make_shared<const IndexMap>(reindexing, shape, y.shape());
  const Op reduction = reduction_of(combine, y.dtype());
  const bool accumulates = reduction == Op::sum || reduction == Op::prod;
  const Array terms(nodes::convert(y, accumulates ? widen_half(y.dtype()) : y.dtype()));
  const Array result = !accumulates && is_float(y.dtype())
                           ? reduce_to_extremes(map, reduction, terms, reindexing.extras)
                           : map->reduce(reduction, terms, reindexing.extras);
  return recording.finish(nodes::convert(result, y.dtype()));
}

Array index(const Shape& shape, std::int64_t axis, DType dtype, Site site) {
  const Recording recording("index", site);
  return recording.finish(coordinates_in(shape, axis, dtype));
}

Array index_like(const Operand& like, std::int64_t axis, DType dtype) {
  const Recording recording("index", like.site());
  return recording.finish(nodes::beside(coordinates_in(like.shape(), axis, dtype), *like.node()));
}

Array broadcast(const Operand& x, const Shape& shape, const Axes& new_axes) {
  const Recording recording("broadcast", x.site());
  checked_byte_count(shape, 1);
  const int missing = std::max(shape.rank() - new_axes.count() - x.ndim(), 0);
  Array expanded = expand_dims(x, Axes(Axes().in_order(missing)));
  if (!new_axes.is_all()) expanded = expand_dims(expanded, new_axes);
  return recording.finish(
      nodes::broadcast(expanded.share_node(), broadcast_shapes(expanded.shape(), shape)));
}

Array fuse_transpose(const Operand& x, const Axes& order) {
  const Recording recording("fuse_transpose", x.site());
  return recording.finish((order.is_all() ? transpose(x) : permute_dims(x, order)).share_node());
}

}  // namespace brazen
