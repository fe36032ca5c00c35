// The GPU's counterparts of kernels/cpu/opaque.h. They are compiled when first used.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "core/buffer.h"
#include "kernels/cuda/stream.h"
#include "kernels/layouts.h"

namespace brazen::jit {

class GpuKernels {
 public:
  GpuKernels(DeviceId device, cuda::Origin origin) : device_(device), origin_(origin) {}

  // If it throws, nothing has been written.
  void put(void* target, const void* values, const PutLayout& layout) const;
  void scan(void* result, const void* values, const ScanLayout& layout) const;
  void nonzero(std::int64_t* positions, const std::uint8_t* mask, std::int64_t mask_length) const;

 private:
  // One parameter of a function in kernels/cuda/prelude/opaque.h.
  struct Word {
    // NOLINTBEGIN(*-explicit-*)
    Word(std::int64_t number) : bits(number) {}
    Word(const void* address) : bits(reinterpret_cast<std::int64_t>(address)), is_address(true) {}
    // NOLINTEND(*-explicit-*)

    std::int64_t bits;
    bool is_address = false;
  };

  void launch(std::string_view function, std::int64_t items,
              std::initializer_list<Word> arguments) const;
  BufferRef allocate(std::int64_t bytes) const;
  BufferRef sorted_runs(const PutLayout& layout) const;
  BufferRef scanned_totals(const void* values, DType term_dtype, const ScanLayout& layout) const;

  DeviceId device_;
  cuda::Origin origin_;
};

}  // namespace brazen::jit
