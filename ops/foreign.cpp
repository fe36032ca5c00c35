#include "ops/foreign.h"

#include <utility>

#include "core/view.h"
#include "kernels/cpu/strided_copy.h"
#include "kernels/cuda/foreign_streams.h"
#include "kernels/cuda/gpu.h"
#include "kernels/devices.h"
#include "ops/foreign_layout.h"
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
  Array copied = located(make_stored_node(source.dtype, shape, all), source.device);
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
  const Spacing spacing(source.shape, extent);
  BufferRef memory = shared_buffer(source, extent);
  if (source.dtype == DType::boolean && !source.device.is_cuda())
    check_bools(extent, spacing.step());
  const Array base = without_values(source.dtype, spacing.base_shape(), source.device);
  start_sharing(base, std::move(memory));
  return extent.is_dense ? base : Array::view_of(base, spacing.view_of(base.share_node()));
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
