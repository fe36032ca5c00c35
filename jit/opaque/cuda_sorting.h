// The GPU's counterpart of cpu::Sorting, which describes these. A selection is a whole sort here.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jit/opaque/cuda.h"
#include "kernels/sort_layout.h"

namespace brazen::jit {

class GpuSorting {
 public:
  GpuSorting(DeviceId device, cuda::Origin origin)
      : launcher_(device, origin), others_(device, origin) {}

  void sort(void* result, const void* values, const SortLayout& layout,
            std::span<const std::int64_t> ranks) const;
  void argsort(std::int64_t* result, const void* values, const SortLayout& layout,
               std::span<const std::int64_t> ranks) const;
  void first_positions(std::int64_t* result, const void* values, const SortLayout& layout,
                       std::int64_t count) const;
  void pick(void* result, const void* values, const SortLayout& layout,
            const RankTable& table) const;

  void search(std::int64_t* result, const void* sorted, const void* queries,
              const SearchLayout& layout, bool counts_equal) const;
  void find(std::uint8_t* result, const void* members, const void* queries,
            const SearchLayout& layout) const;
  void interpolate(double* result, const Interpolation& lines) const;

  void count(std::int64_t* result, const void* bins, const TallyLayout& layout) const;
  void weigh(double* result, const std::int64_t* bins, const double* weights,
             const TallyLayout& layout) const;

 private:
  // A function in kernels/cuda/prelude/sorting.h.
  void launch(std::string function, std::int64_t items, std::vector<GpuArgument> arguments) const;
  BufferRef sorted_entries(const void* values, const SortLayout& layout) const;

  GpuLauncher launcher_;
  GpuKernels others_;
};

}  // namespace brazen::jit
