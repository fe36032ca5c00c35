// Exchanging arrays with another library, or with an application's own buffers.
//
// Memory that is borrowed or lent is truly shared. A write by brazen goes through at once, and the
// other side may change the memory only after sync_all() or sync_readers(). Both count as a write
// to the arrays: no other thread may use them meanwhile, and grad takes them for new ones.
#pragma once

#include <memory>
#include <optional>

#include "core/array.h"
#include "core/error.h"

namespace brazen {

// Memory that cannot be exchanged as it was asked for. In Python it is also a BufferError.
class BRAZEN_VISIBLE ExchangeError : public ValueError {
 public:
  using ValueError::ValueError;
};

// Where the elements of an array lie.
struct ForeignArray {
  void* data = nullptr;  // of the element whose coordinates are all 0
  DType dtype = DType::float32;
  Shape shape{};
  std::optional<Shape> strides{};  // in elements; without them, dense and row-major
  DeviceId device{};
  bool is_read_only = false;
  // Keeps the memory good. brazen lets go of it on any thread, but never under one of its locks.
  std::shared_ptr<void> owner{};
};

// On the source's device, from any strides and alignment. The copy is finished on return.
Array copy_in(const ForeignArray& source, Site site = Site::here());

// An array over the memory itself, which is kept until nothing needs its values. Throws
// ExchangeError if the elements are not aligned, or if its rows overlap as sliding windows do.
Array borrow(const ForeignArray& source, Site site = Site::here());

// New, dense and row-major. It and the next always have strides, and on a GPU they may still be in
// the making: see order_stream.
ForeignArray copy_out(const Array& x, DeviceId device);

// The array's own memory, which it and its views share for the rest of their lives. Throws
// ExchangeError for a broadcast.
ForeignArray lend(const Array& x, Site site = Site::here());

// As sync_all(), but only for what depends on the memory of this array.
void sync_readers(const Array& x, Site site = Site::here());

// The CUstream on which brazen queues its work for a GPU.
void* stream_of(DeviceId gpu);

// Work that is queued on `later` from now on waits for what is already queued on `earlier`.
void order_stream(DeviceId gpu, void* earlier, void* later);

// The GPU that has this address.
DeviceId gpu_of(const void* address);

}  // namespace brazen
