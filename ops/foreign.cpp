#include "ops/foreign.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "core/view.h"
#include "kernels/cpu/strided_copy.h"
#include "kernels/cuda/foreign_streams.h"
#include "kernels/cuda/gpu.h"
#include "kernels/devices.h"
#include "ops/creation.h"
#include "ops/host.h"
#include "ops/index_arrays.h"
#include "ops/operators.h"
#include "ops/overwriting.h"
#include "ops/recording.h"
#include "ops/room.h"
#include "ops/sharing.h"
#include "ops/writing.h"

namespace brazen {
namespace {

// A GPU's kernels move aligned packs of this size. The CPU's take any address of an element.
constexpr int kGpuAlignment = 16;

// The memory from the lowest element of a foreign array to its highest.
struct Extent {
  explicit Extent(const ForeignArray& source)
      : strides(source.strides.value_or(dense_strides(source.shape))) {
    if (strides.rank() != source.shape.rank()) {
      fail<ExchangeError>("shape {} cannot have strides {}", to_string(source.shape),
                          to_string(strides));
    }
    if (source.data == nullptr) fail<ExchangeError>("the array has elements, but no address");
    const Shape dense = dense_strides(source.shape);
    for (int axis = 0; axis < strides.rank(); ++axis) {
      if (source.shape[axis] == 1) strides[axis] = dense[axis];
      const std::int64_t reach = strides[axis] * (source.shape[axis] - 1);
      count += std::abs(reach);
      origin -= std::min<std::int64_t>(reach, 0);
    }
    is_dense = strides == dense;
    start = static_cast<std::byte*>(source.data) - origin * item_size(source.dtype);
    bytes = count * item_size(source.dtype);
  }

  Shape strides;
  std::byte* start = nullptr;
  std::int64_t origin = 0;  // the position of the first element
  std::int64_t count = 1;
  std::int64_t bytes = 0;
  bool is_dense = false;
};

// Ops follow the flags, as for any new array, unless those would move it.
Array located(NodeRef node, DeviceId device) {
  node->is_placed = device != flags().device();
  node->device = device;
  return Array(std::move(node));
}

bool is_empty(const ForeignArray& source) {
  return checked_byte_count(source.shape, item_size(source.dtype)) == 0;
}

Array without_values(DType dtype, const Shape& shape, DeviceId device) {
  return located(make_stored_node(dtype, shape, std::make_shared<Buffer>()), device);
}

BufferRef allocate(DeviceId where, std::int64_t bytes) {
  return making_room([&] { return std::make_shared<Buffer>(device(where), bytes); });
}

void wait_for(DeviceId device) {
  if (device.is_cuda()) run_blocking([&] { cuda::gpu(device).stream.wait(); });
}

Array copy_on_gpu(const ForeignArray& source, const Extent& extent) {
  const BufferRef all = allocate(source.device, extent.bytes);
  cuda::gpu(source.device).stream.copy(all->data(), extent.start, extent.bytes);
  wait_for(source.device);
  const Shape shape = extent.is_dense ? source.shape : Shape{extent.count};
  const Array copied = located(make_stored_node(source.dtype, shape, all), source.device);
  if (extent.is_dense) return copied;
  Array positions(nodes::beside(nodes::constant(extent.origin, DType::int64), *copied.node()));
  for (int axis = 0, rank = source.shape.rank(); axis < rank; ++axis) {
    positions = positions + coordinates(source.shape[axis], axis, rank) * extent.strides[axis];
  }
  const Array gathered(nodes::take(copied.share_node(), positions.share_node(), 0, 1));
  sync({&gathered, 1}, Wait::no);
  return located(make_stored_node(source.dtype, source.shape, gathered.node()->value),
                 source.device);
}

// A GPU may still be reading the memory when its last reader goes.
struct GpuOwner {
  ~GpuOwner() {
    try {
      if (!cuda::is_forked_child()) cuda::gpu(device).stream.wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait reports it.
    }
  }

  DeviceId device;
  std::shared_ptr<void> owner;
};

BufferRef shared_buffer(const ForeignArray& source, const Extent& extent) {
  const int alignment =
      source.device.is_cuda() ? kGpuAlignment : item_size(part_type(source.dtype));
  if (reinterpret_cast<std::uintptr_t>(extent.start) % alignment != 0) {
    fail<ExchangeError>("memory that is not aligned to {} bytes must be copied", alignment);
  }
  std::shared_ptr<void> owner = source.owner;
  if (source.device.is_cuda()) owner = std::make_shared<GpuOwner>(source.device, std::move(owner));
  auto memory =
      std::make_shared<Buffer>(source.device, extent.start, extent.bytes, std::move(owner));
  memory->set_sharing(source.is_read_only ? Sharing::read_only : Sharing::writable);
  return memory;
}

// A foreign array as every `step`th element of its extent, with the axes in another order.
struct Spacing {
  Spacing(const Shape& shape, const Shape& strides) : position(shape), extents(shape) {
    std::vector<int> order(shape.rank());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](int at) { return std::abs(strides[at]); });
    for (int at = shape.rank(); at-- > 0;) {
      const int axis = order[at];
      position[axis] = at;
      extents[at] = strides[axis] == 0 ? 1 : shape[axis];
      if (extents[at] == 1) continue;
      if (count == 1) step = std::abs(strides[axis]);
      if (std::abs(strides[axis]) != step * count) {
        fail<ExchangeError>(
            "shape {} with strides {} leaves uneven gaps, so it must be copied; or share the whole "
            "array and slice that",
            to_string(shape), to_string(strides));
      }
      count *= extents[at];
    }
  }

  Shape position;  // of each axis, from the widest stride to the narrowest
  Shape extents;   // in that order
  std::int64_t step = 1;
  std::int64_t count = 1;
};

void check_bools(const Extent& extent, std::int64_t step) {
  std::byte seen{};
  for (std::int64_t at = 0; at < extent.count; at += step) seen |= extent.start[at];
  if (seen > std::byte{1}) fail<ExchangeError>("bools other than 0 and 1 must be copied");
}

// Makes sure that the array alone has its memory, so that nothing else sees it change.
void take_own_memory(const Array& base) {
  const NodeRef node = unstopped_node(base);
  const Array stored(node);
  sync({&stored, 1}, Wait::no);
  rebind_base(base, node);  // which drops the nodes of its views
  constexpr std::uint32_t kHoldersHere = 3;
  const bool is_alone = node->references.holders() == kHoldersHere &&
                        !node->references.is_remembered() && node->value.use_count() == 1 &&
                        node->value->sharing() == Sharing::none &&
                        node->value->device() == node->device;
  BufferRef memory = node->value;
  if (!is_alone) memory = std::static_pointer_cast<Buffer>(copy_out(stored, node->device).owner);
  memory->drop_mirrors();
  memory->set_sharing(Sharing::writable);
  start_sharing(base, std::move(memory), has_history(*node) ? node : NodeRef());
}

}  // namespace

Array copy_in(const ForeignArray& source, Site site) {
  const Recording recording("asarray", site);
  if (is_empty(source)) return without_values(source.dtype, source.shape, source.device);
  const Extent extent(source);
  if (source.device.is_cuda()) return copy_on_gpu(source, extent);
  BufferRef values = allocate_host(source.dtype, source.shape);
  cpu::strided_copy(values->data(), source.data, source.dtype, source.shape, extent.strides);
  return located(make_stored_node(source.dtype, source.shape, std::move(values)), source.device);
}

Array borrow(const ForeignArray& source, Site site) {
  const Recording recording("copy=False", site);
  if (is_empty(source)) return without_values(source.dtype, source.shape, source.device);
  device(source.device);  // throws if it cannot be used
  const Extent extent(source);
  const Spacing spacing(source.shape, extent.strides);
  BufferRef memory = shared_buffer(source, extent);
  if (source.dtype == DType::boolean && !source.device.is_cuda()) check_bools(extent, spacing.step);
  const Shape stored = spacing.step == 1 ? spacing.extents : Shape{extent.count};
  const Array base =
      without_values(source.dtype, extent.is_dense ? source.shape : stored, source.device);
  start_sharing(base, std::move(memory));
  if (extent.is_dense) return base;
  NodeRef node = base.share_node();
  if (spacing.step != 1) node = nodes::slice(std::move(node), 0, 0, spacing.step, spacing.count);
  node = nodes::permute(nodes::reshape(std::move(node), spacing.extents), spacing.position);
  for (int axis = 0; axis < source.shape.rank(); ++axis) {
    const std::int64_t count = source.shape[axis];
    if (extent.strides[axis] < 0) node = nodes::slice(std::move(node), axis, count - 1, -1, count);
  }
  return Array::view_of(base, nodes::broadcast(std::move(node), source.shape));
}

ForeignArray copy_out(const Array& x, DeviceId device) {
  const Array snapshot(current_node(x));
  sync({&snapshot, 1}, Wait::no);
  BufferRef values = unshared_values(*snapshot.node(), device);
  if (values.use_count() != 1) {
    const BufferRef kept = std::exchange(values, allocate(device, values->bytes()));
    copy_bytes(*values, *kept, kept->bytes());
  }
  return {.data = values->data(),
          .dtype = snapshot.dtype(),
          .shape = snapshot.shape(),
          .strides = dense_strides(snapshot.shape()),
          .device = device,
          .owner = values};
}

ForeignArray lend(const Array& x, Site site) {
  const Recording recording("copy=False", site);
  if (x.size() == 0) return copy_out(x, x.device());
  if (!Destination::can_write(x)) {
    fail<ExchangeError>("a broadcast view, a window or a diagonal must be copied");
  }
  const Destination destination(x);
  const Array base = x.base();
  base.is_shared() ? sync_readers(base) : take_own_memory(base);
  const BufferRef memory = unstopped_node(base)->value;
  Window window = destination.window();
  if (destination.part()) {
    window.offset = 2 * window.offset + (destination.part() == Op::imag ? 1 : 0);
    for (int axis = 0; axis < x.ndim(); ++axis) window.strides[axis] *= 2;
  }
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (window.shape[axis] == 1) window.strides[axis] = dense_strides(window.shape)[axis];
  }
  return {.data = static_cast<std::byte*>(memory->data()) + window.offset * item_size(x.dtype()),
          .dtype = x.dtype(),
          .shape = window.shape,
          .strides = window.strides,
          .device = memory->device(),
          .is_read_only = memory->sharing() == Sharing::read_only,
          .owner = memory};
}

void sync_readers(const Array& x, Site site) {
  const Recording recording("sync_readers", site);
  if (!x.is_shared()) return;
  const BufferRef memory = unstopped_node(x.base())->value;
  MemoryChange change(memory);
  flush(change.take_readers());
  change.finish();
  wait_for(memory->device());
}

void* stream_of(DeviceId gpu) { return cuda::gpu(gpu).stream.handle(); }

void order_stream(DeviceId gpu, void* earlier, void* later) {
  if (earlier != later) cuda::order_streams(cuda::gpu(gpu).stream, earlier, later);
}

DeviceId gpu_of(const void* address) { return cuda::gpu_of(address); }

}  // namespace brazen
