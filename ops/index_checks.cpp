// Checks index arrays: at the call where that is cheap, and else in a kernel.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "ops/elementwise.h"
#include "ops/extremes.h"
#include "ops/host.h"
#include "ops/index_arrays.h"
#include "ops/labels.h"
#include "ops/nodes.h"
#include "ops/recording.h"

namespace brazen {
namespace {

void check_index(const Scalar& index, std::int64_t extent) {
  if (index.integer() < -extent || index.integer() >= extent) {
    fail<IndexError>("index {} is out of range for an axis of extent {}", to_string(index), extent);
  }
}

bool is_known_to_fit(Node& indices, std::int64_t extent) {
  const NodeRef source = nodes::below_reshapes(NodeRef(&indices));
  if (source->op == Op::iota) return source->shape[0] <= extent;
  return is_arg_reduction(source->op) && source->attributes.start <= extent;
}

// Of stored indices. Null if only a GPU has them.
BufferRef values_on_host(const Node& indices) {
  const BufferRef& values = indices.value;
  return values->device().is_cuda() ? values->find_mirror(DeviceId::cpu()) : values;
}

// What has been checked must not change, even if its owner forgets to sync.
Array unshared(const Array& indices) {
  if (!indices.is_shared()) return indices;
  return from_host(host_values(indices), indices.dtype(), indices.shape());
}

Array as_index_type(const Array& indices) {
  const bool fits_int32 = item_size(indices.dtype()) < 4 || indices.dtype() == DType::int32;
  return astype(indices, fits_int32 ? DType::int32 : DType::int64);
}

// A cast would wrap the largest values round to negative ones.
Array within_int64(const Array& indices) {
  if (indices.dtype() != DType::uint64) return indices;
  return minimum(indices, std::numeric_limits<std::int64_t>::max());
}

// Gives how many are ignored.
std::int64_t check_labels(const Array& labels, std::int64_t count, std::string_view noun,
                          std::optional<std::int64_t> ignored) {
  const auto check = [&](const Scalar& label) {
    if (ignored && label.integer() == *ignored) return;
    if (label.integer() < 0 || label.integer() >= count) {
      fail<IndexError>("{} {} is out of range; it must be at least 0 and less than {}", noun,
                       to_string(label), count);
    }
  };
  const auto [lowest, highest] = extremes(*host_values(labels), labels.dtype());
  check(lowest);
  check(highest);
  if (!ignored || *ignored < lowest.integer() || *ignored > highest.integer()) return 0;
  const std::vector<std::int64_t> values = to_vector<std::int64_t>(labels);
  std::ranges::for_each(values, check);
  return std::ranges::count(values, *ignored);
}

// Checks the indices now if that needs no evaluation and no copy, and says whether it could.
bool check_now(Node& indices, std::int64_t extent) {
  if (indices.is_stored()) {
    if (indices.shape.element_count() == 0) return true;
    const BufferRef values = values_on_host(indices);
    if (!values) return is_known_to_fit(indices, extent);
    const auto [lowest, highest] = extremes(*values, indices.dtype);
    check_index(highest, extent);
    check_index(lowest, extent);
    return true;
  }
  if (indices.op == Op::scalar) {
    check_index(Scalar::from_bits(indices.attributes.bits, indices.dtype), extent);
    return true;
  }
  return is_known_to_fit(indices, extent);
}

}  // namespace

NodeRef checked_indices(Array indices, std::int64_t extent, Check check) {
  indices = unshared(indices);
  bool is_checked = check_now(*indices.node(), extent);
  if (!is_checked && check == Check::now) {
    host_values(indices);
    is_checked = check_now(*indices.node(), extent);
  }
  if (is_checked) return as_index_type(indices).share_node();
  const Array wide = as_index_type(within_int64(indices));
  return make_node(Op::check_index, wide.dtype(), wide.shape(), {wide.node()}, {.start = extent});
}

Labels checked_labels(const Array& given, std::int64_t count, std::string_view noun,
                      std::optional<std::int64_t> ignored) {
  if (!is_integer(given.dtype())) {
    fail<TypeError>("each {} must be an integer, got dtype {}", noun, name(given.dtype()));
  }
  const Array labels = unshared(given);
  bool is_checked = labels.size() == 0 || is_known_to_fit(*labels.node(), count);
  std::optional<std::int64_t> ignored_count;
  if (!is_checked && (count == 0 || !labels.device().is_cuda() ||
                      (labels.node()->is_stored() && values_on_host(*labels.node())))) {
    ignored_count = check_labels(labels, count, noun, ignored);
    is_checked = true;
  }
  Labels result{as_index_type(within_int64(labels)), std::nullopt, ignored_count};
  // In int64 they would halve the lanes of a whole loss. The ignored one saturates with them.
  using Narrow = std::numeric_limits<std::int32_t>;
  if (is_checked && result.values.dtype() == DType::int64 && count <= Narrow::max()) {
    result.values =
        Array(make_node(Op::narrow_index, DType::int32, labels.shape(), {result.values.node()}));
    if (ignored) ignored = std::clamp<std::int64_t>(*ignored, Narrow::min(), Narrow::max());
  }
  if (ignored && ignored_count != 0) {
    result.is_ignored = equal(result.values, *ignored);
    result.values = where(*result.is_ignored, 0, result.values);
  }
  if (is_checked) return result;
  // A negative label moves down, to where no index could be. `step` tells the error by how much.
  const Array wide = astype(result.values, DType::int64);
  const Array moved = where(less(wide, 0), subtract(wide, count), wide);
  result.values = Array(make_node(Op::check_index, DType::int64, moved.shape(), {moved.node()},
                                  {.start = count, .step = count}));
  return result;
}

}  // namespace brazen
