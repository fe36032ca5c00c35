#include "ops/host.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/cpu/allocator.h"
#include "ops/recording.h"

namespace brazen {

BufferRef allocate_host(DType dtype, const Shape& shape) {
  return std::make_shared<Buffer>(cpu::device(), checked_byte_count(shape, item_size(dtype)));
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
  return Array(make_stored_node(dtype, shape, std::move(buffer)));
}

BufferRef host_values(const Array& x) {
  const Array snapshot(x.share_node());  // another thread may rebind `x`
  sync(snapshot);
  return snapshot.node()->value;
}

Scalar item(const Array& x) {
  if (x.size() != 1) {
    fail<ValueError>("item: needs an array of one element, got shape {}", to_string(x.shape()));
  }
  return Scalar::from_element(host_values(x)->data(), 0, x.dtype());
}

}  // namespace brazen
