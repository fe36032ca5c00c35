// Chooses one of the kernels in kernels/cuda/prelude/products.h, and runs it.
#pragma once

#include "jit/products/gpu_product.h"
#include "kernels/cuda/gpu.h"

namespace brazen::jit {

struct GpuSchedule {
  std::string function;
  DType element;  // in which it multiplies
  int tile_rows;  // of one task
  int tile_columns;
  int task_threads;
  int step_runs;  // that a task takes along the depth at once
  std::int64_t part_depth = 0;
  std::int64_t parts = 1;
};

GpuSchedule gpu_schedule(const GpuProduct& product, const cuda::Properties& gpu);

// With several parts, `data.result` receives the sums of each in turn, with no bias.
GpuCall gpu_call(const GpuProduct& product, const GpuSchedule& schedule, const ProductData& data);

void run(const GpuProduct& product, const GpuSchedule& schedule, const ProductData& data,
         const GpuLauncher& launcher);

// Adds up `parts` arrays of sums and the bias, and rounds that into the result.
GpuCall finishing_call(const GpuResults& results, const void* sums, std::int64_t parts,
                       const ProductData& data);

}  // namespace brazen::jit
