// Checks index arrays: at the call where that is cheap, and else in a kernel.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "ops/elementwise.h"
#include "ops/extremes.h"
#include "ops/host.h"
#include "ops/index_arrays.h"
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

// Checks the indices now if that needs no evaluation and no copy, and says whether it could.
bool check_now(Node& indices, std::int64_t extent) {
  if (indices.is_stored()) {
    if (indices.shape.element_count() == 0) return true;
    const bool is_on_host = !indices.value->device().is_cuda();
    const BufferRef values =
        is_on_host ? indices.value : indices.value->find_mirror(DeviceId::cpu());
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
  // What has been checked must not change, even if its owner forgets to sync.
  if (indices.is_shared())
    indices = from_host(host_values(indices), indices.dtype(), indices.shape());
  bool is_checked = check_now(*indices.node(), extent);
  if (!is_checked && check == Check::now) {
    host_values(indices);
    is_checked = check_now(*indices.node(), extent);
  }
  if (!is_checked && indices.dtype() == DType::uint64) {
    // The cast would wrap the largest values round to negative ones, which are in range.
    indices = minimum(indices, std::numeric_limits<std::int64_t>::max());
  }
  const bool fits_int32 = item_size(indices.dtype()) < 4 || indices.dtype() == DType::int32;
  NodeRef node = nodes::convert(indices, fits_int32 ? DType::int32 : DType::int64);
  if (is_checked) return node;
  return make_node(Op::check_index, node->dtype, node->shape, {node.get()}, {.start = extent});
}

}  // namespace brazen
