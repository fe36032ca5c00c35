// Working memory for the kernels that are built with the library.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/buffer.h"
#include "kernels/cpu/allocator.h"

namespace brazen::cpu {

// Unset elements, at least one, from the pool, whose pages are already mapped.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count)
      : buffer_(device(), std::max<std::int64_t>(count, 1) * sizeof(T)) {}

  T* data() const { return static_cast<T*>(buffer_.data()); }
  T& operator[](std::int64_t position) const { return data()[position]; }
  std::int64_t size() const { return buffer_.bytes() / sizeof(T); }

 private:
  Buffer buffer_;
};

}  // namespace brazen::cpu
