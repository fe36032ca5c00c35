#include "jit/products/gpu_schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/cuda/library_call.h"

namespace brazen::jit {
namespace {

constexpr int kRunBytes = 32;
// Fewer than this for each multiprocessor, and the depth is cut into parts.
constexpr std::int64_t kBusyThreads = 256;
constexpr std::int64_t kLeastPartSteps = 8;
constexpr std::int64_t kMostParts = 256;

bool has_tensor_cores(DType dtype, int architecture) {
  return dtype == DType::float16 || dtype == DType::int8 ||
         (architecture >= 80 && (dtype == DType::bfloat16 || dtype == DType::uint32));
}

std::int64_t tile_count(const GpuProduct& product, int rows, int columns) {
  return product.batch * divide_up(product.rows, rows) * divide_up(product.columns, columns);
}

GpuSchedule choose_kernel(const GpuProduct& product, const cuda::Properties& gpu) {
  const bool is_tensor = has_tensor_cores(product.dtype, gpu.architecture);
  const std::string_view cores = !is_tensor              ? "Cores::scalar"
                                 : gpu.architecture < 80 ? "Cores::tensor_sm75"
                                                         : "Cores::tensor_sm80";
  if (is_tensor && product.rows <= 16 && product.left.is_read_by_word &&
      product.right.is_read_by_word && (product.is_packed || product.depth >= 128)) {
    return {fmt::format("multiply_few_rows<{}>", cores), product.dtype, 16, 32, 256, 32};
  }

  const DType sum = cuda::sum_dtype(product.dtype);
  const bool is_narrow =
      std::min(product.rows, product.columns) <= 4 || std::max(product.rows, product.columns) <= 8;
  if (is_narrow && !product.is_packed) {
    const GpuOperand& larger = product.rows > product.columns ? product.left : product.right;
    const int threads = product.depth >= 256 && !larger.is_transposed ? 32 : 1;
    const int rows = threads > 1 && product.rows > 1 && product.rows <= product.columns ? 4 : 1;
    return {fmt::format("multiply_lines<{}, {}>", threads, rows), sum, rows, 1, threads, threads};
  }

  // float64 and bit planes need twice the registers for their sums.
  const bool is_large = sum != DType::float64 && product.dtype != DType::uint32 &&
                        std::min(product.rows, product.columns) > 64 &&
                        tile_count(product, 128, 128) >= gpu.multiprocessors;
  const int side = is_large ? 128 : 64;
  return {fmt::format("multiply_tiles<{}, {}>", cores, side),
          is_tensor || product.is_packed ? product.dtype : sum,
          side,
          side,
          2 * side,
          2};
}

// Tasks are numbered in the order of the results in memory, and their parts come last.
GpuArgument grid(const GpuProduct& product, const GpuSchedule& schedule) {
  const GpuResults& results = product.results;
  const std::int64_t down = divide_up(product.rows, schedule.tile_rows);
  const std::int64_t across = divide_up(product.columns, schedule.tile_columns);
  const std::array counts = {down, across, product.batch, schedule.parts};
  const std::int64_t tiles = down * across * product.batch;
  std::array<std::int64_t, 4> steps = {across, 1, down * across, tiles};
  if (results.row_stride < results.column_stride) {
    steps = {1, down, down * across, tiles};
  } else if (results.batch_stride < results.row_stride) {
    steps = {across * product.batch, 1, across, tiles};
  }
  std::vector<GpuWord> words = {product.rows,
                                product.columns,
                                product.depth,
                                schedule.part_depth,
                                static_cast<std::uint32_t>(product.left.is_transposed),
                                static_cast<std::uint32_t>(product.right.is_transposed)};
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    add_divisor<std::uint64_t>(words, steps[axis]);
    add_divisor<std::uint64_t>(words, counts[axis]);
  }
  return {"Grid", std::move(words)};
}

std::string result_and_sum(DType result) {
  return fmt::format("<{}, {}>", info(result).short_name, info(cuda::sum_dtype(result)).short_name);
}

}  // namespace

GpuSchedule gpu_schedule(const GpuProduct& product, const cuda::Properties& gpu) {
  GpuSchedule schedule = choose_kernel(product, gpu);
  const std::int64_t step = schedule.step_runs * kRunBytes / item_size(schedule.element);
  const std::int64_t steps = divide_up(product.depth, step);
  const std::int64_t threads =
      tile_count(product, schedule.tile_rows, schedule.tile_columns) * schedule.task_threads;
  const std::int64_t wanted =
      std::min({gpu.multiprocessors * kBusyThreads / threads, steps / kLeastPartSteps, kMostParts});
  schedule.part_depth = divide_up(steps, std::max<std::int64_t>(wanted, 1)) * step;
  schedule.parts = divide_up(product.depth, schedule.part_depth);
  return schedule;
}

GpuCall gpu_call(const GpuProduct& product, const GpuSchedule& schedule, const ProductData& data) {
  const auto argument = [&](const GpuOperand& operand) {
    return GpuArgument{fmt::format("{}<{}, {}>", operand.name, info(schedule.element).short_name,
                                   operand.parameters),
                       operand.members};
  };
  const GpuResults& results = product.results;
  const bool is_whole = schedule.parts == 1;
  GpuArgument output{
      "Results" + result_and_sum(is_whole ? results.dtype : cuda::sum_dtype(results.dtype)),
      {data.result, is_whole ? data.bias : nullptr,
       results.channels > product.columns ? product.columns : 0, results.count,
       results.batch_stride, results.column_stride, results.row_stride, results.image_stride}};
  add_divisor<std::uint64_t>(output.words, results.image_rows);
  const std::int64_t tasks =
      tile_count(product, schedule.tile_rows, schedule.tile_columns) * schedule.parts;
  return {
      "products.h",
      schedule.function,
      tasks * schedule.task_threads,
      {grid(product, schedule), argument(product.left), argument(product.right), std::move(output)},
      std::max(schedule.task_threads, 128)};
}

GpuCall finishing_call(const GpuResults& results, const void* sums, std::int64_t parts,
                       const ProductData& data) {
  GpuArgument channel{"Digit", {}};
  add_divisor<std::uint64_t>(channel.words, results.column_stride);
  add_divisor<std::uint64_t>(channel.words, results.channels);
  return {"product_results.h",
          "add_parts" + result_and_sum(results.dtype),
          results.count,
          {{"", {data.result, sums, parts, results.count, data.bias}}, std::move(channel)}};
}

void run(const GpuProduct& product, const GpuSchedule& schedule, const ProductData& data,
         const GpuLauncher& launcher) {
  if (schedule.parts == 1) return launcher.launch(gpu_call(product, schedule, data));
  const GpuResults& results = product.results;
  const BufferRef sums =
      launcher.allocate(schedule.parts * results.count * item_size(cuda::sum_dtype(results.dtype)));
  ProductData of_parts = data;
  of_parts.result = sums->data();
  launcher.launch(gpu_call(product, schedule, of_parts));
  launcher.launch(finishing_call(results, sums->data(), schedule.parts, data));
}

}  // namespace brazen::jit
