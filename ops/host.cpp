#include "ops/host.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/cpu/allocator.h"
#include "kernels/devices.h"
#include "ops/recording.h"
#include "ops/room.h"
#include "ops/sharing.h"

namespace brazen {

BufferRef allocate_host(DType dtype, const Shape& shape) {
  const std::int64_t bytes = checked_byte_count(shape, item_size(dtype));
  return making_room([&] { return std::make_shared<Buffer>(cpu::device(), bytes); });
}

Array from_host(BufferRef values, DType dtype, const Shape& shape) {
  const BufferRef placed = making_room([&] { return transfer(values, flags().device()); });
  // Indices can then be checked at the call, with no wait for the GPU.
  if (placed != values && is_integer(dtype)) placed->add_mirror(std::move(values));
  return Array(make_stored_node(dtype, shape, placed));
}

Array from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape) {
  const std::int64_t needed = checked_byte_count(shape, item_size(dtype));
  if (std::ssize(bytes) != needed) {
    fail<ValueError>("asarray: shape {} of {} needs {} bytes, got {}", to_string(shape),
                     name(dtype), needed, bytes.size());
  }
  BufferRef buffer = allocate_host(dtype, shape);
  auto* destination = static_cast<std::byte*>(buffer->data());
  if (dtype == DType::boolean) {
    // Kernels rely on a bool being 0 or 1.
    std::transform(bytes.begin(), bytes.end(), destination,
                   [](std::byte value) { return std::min(value, std::byte{1}); });
  } else {
    std::copy(bytes.begin(), bytes.end(), destination);
  }
  return from_host(std::move(buffer), dtype, shape);
}

Array detail::apply_amp_to_source(Array array) {
  if (amp::result_type(amp::Rule::source, array.dtype()) == array.dtype()) return array;
  const Recording recording("asarray", Site(), amp::Rule::source);
  return recording.finish(std::move(array));
}

BufferRef host_values(const Array& x) {
  const Array snapshot(current_node(x));  // another thread may rebind `x`
  sync({&snapshot, 1}, Wait::no);
  const Node& node = *snapshot.node();
  return may_be_shared(node) ? unshared_values(node, DeviceId::cpu())
                             : mirror(node.value, DeviceId::cpu());
}

Scalar item(const Array& x) {
  if (x.size() != 1) {
    fail<ValueError>("item: needs an array of one element, got shape {}", to_string(x.shape()));
  }
  return Scalar::from_element(host_values(x)->data(), 0, x.dtype());
}

}  // namespace brazen
