// The GPU's counterparts of kernels/cpu/opaque.h. They are compiled when first used.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "core/buffer.h"
#include "jit/opaque/cuda_call.h"
#include "kernels/layouts.h"

namespace brazen::jit {

class GpuKernels {
 public:
  GpuKernels(DeviceId device, cuda::Origin origin) : launcher_(device, origin) {}

  // If it throws, nothing has been written.
  void put(void* target, const void* values, const PutLayout& layout) const;
  void scan(void* result, const void* values, const ScanLayout& layout) const;
  void nonzero(std::int64_t* positions, const std::uint8_t* mask, std::int64_t mask_length) const;

 private:
  // A function in kernels/cuda/prelude/opaque.h.
  void launch(std::string function, std::int64_t items,
              std::initializer_list<GpuWord> arguments) const;
  BufferRef sorted_runs(const PutLayout& layout) const;
  BufferRef scanned_totals(const void* values, DType term_dtype, const ScanLayout& layout) const;

  GpuLauncher launcher_;
};

}  // namespace brazen::jit
