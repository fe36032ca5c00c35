#include "jit/opaque/cuda.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "jit/compile/kernel_cache.h"
#include "kernels/cuda/gpu.h"
#include "kernels/devices.h"

namespace brazen::jit {
namespace {

constexpr int kBlockThreads = 256;
// Part of the order of a float scan, so it must not depend on the GPU.
constexpr std::int64_t kChunk = 32;

constexpr std::string_view kKernel = R"(#include "kernels/cuda/prelude/opaque.h"

namespace brazen::prelude {{

struct Address {{
  void* address;
  template <class T>
  BRAZEN_INLINE operator T*() const {{ return static_cast<T*>(address); }}
}};

extern "C" __global__ void __launch_bounds__({0}, 1) run(i64 items{1}) {{
  const i64 threads = i64(gridDim.x) * {0};
  for (i64 item = i64(blockIdx.x) * {0} + threadIdx.x; item < items; item += threads) {{
    {2}(item{3});
  }}
}}

}}  // namespace brazen::prelude
)";

std::int64_t divide_up(std::int64_t count, std::int64_t unit) { return (count + unit - 1) / unit; }

// Integers are unsigned, so that fewer kernels are compiled.
std::string arithmetic_type(DType dtype, bool only_moves = false) {
  return fmt::format("{}{}", is_float(dtype) && !only_moves ? 'f' : 'u', 8 * item_size(dtype));
}

std::string scan_function(DType term_dtype, const ScanLayout& layout, bool only_totals) {
  return fmt::format("scan_chunk<{}, {}, {}, {}>", arithmetic_type(layout.dtype),
                     arithmetic_type(term_dtype), layout.multiplies, only_totals);
}

std::int64_t chunk_count(const ScanLayout& layout) {
  return layout.outer * divide_up(layout.length, kChunk) * layout.inner;
}

const void* data_of(const BufferRef& buffer) { return buffer ? buffer->data() : nullptr; }

}  // namespace

void GpuKernels::launch(std::string_view function, std::int64_t items,
                        std::initializer_list<Word> arguments) const {
  std::string parameters;
  std::string passed;
  std::vector<std::int64_t> words = {items};
  for (const Word& argument : arguments) {
    const std::string name = fmt::format("argument{}", words.size());
    parameters += fmt::format(", {} {}", argument.is_address ? "void*" : "i64", name);
    passed += argument.is_address ? fmt::format(", Address{{{}}}", name) : ", " + name;
    words.push_back(argument.bits);
  }
  std::vector<void*> addresses;
  addresses.reserve(words.size());
  for (std::int64_t& word : words) addresses.push_back(&word);
  const std::string source = fmt::format(kKernel, kBlockThreads, parameters, function, passed);
  const ModuleRef module = load_modules({&source, 1}, device_).front();
  cuda::Gpu& gpu = cuda::gpu(device_);
  const std::int64_t blocks =
      std::min<std::int64_t>(divide_up(items, kBlockThreads), gpu.properties.max_blocks);
  gpu.stream.launch(module->symbol("run"), static_cast<int>(blocks), kBlockThreads,
                    addresses.data(), origin_);
}

BufferRef GpuKernels::allocate(std::int64_t bytes) const {
  return std::make_shared<Buffer>(device(device_), bytes);
}

BufferRef GpuKernels::sorted_runs(const PutLayout& layout) const {
  const std::int64_t count = layout.runs;
  BufferRef runs = allocate(count * 2 * item_size(DType::int64));
  launch("list_runs", count, {runs->data(), layout.offsets});
  for (std::int64_t half = 1; half < count; half *= 2) {
    for (std::int64_t distance = half; distance > 0; distance /= 2) {
      launch("sort_round", count,
             {runs->data(), count, distance == half ? 2 * half - 1 : distance});
    }
  }
  return runs;
}

void GpuKernels::put(void* target, const void* values, const PutLayout& layout) const {
  const std::int64_t items = layout.runs * layout.run_length;
  const std::string type = arithmetic_type(layout.dtype, /*only_moves=*/!layout.adds);
  const void* start = static_cast<char*>(target) + layout.start * item_size(layout.dtype);
  if (!layout.may_coincide) {
    return launch(fmt::format("put_apart<{}, {}>", type, layout.adds), items,
                  {start, values, layout.offsets, layout.run_length, layout.step});
  }
  const BufferRef runs = sorted_runs(layout);
  launch(fmt::format("put_sorted<{}, {}>", type, layout.adds), items,
         {start, values, runs->data(), layout.runs, layout.run_length, layout.step});
}

// NOLINTBEGIN(misc-no-recursion): each level is shorter by a factor of kChunk.
BufferRef GpuKernels::scanned_totals(const void* values, DType term_dtype,
                                     const ScanLayout& layout) const {
  if (layout.length <= kChunk) return nullptr;
  const std::int64_t bytes = chunk_count(layout) * item_size(layout.dtype);
  const BufferRef totals = allocate(bytes);
  launch(scan_function(term_dtype, layout, /*only_totals=*/true), chunk_count(layout),
         {totals->data(), values, data_of(nullptr), layout.length, layout.inner, kChunk});
  BufferRef scanned = allocate(bytes);
  ScanLayout of_totals = layout;
  of_totals.length = divide_up(layout.length, kChunk);
  scan(scanned->data(), totals->data(), of_totals);
  return scanned;
}

void GpuKernels::scan(void* result, const void* values, const ScanLayout& layout) const {
  const BufferRef totals = scanned_totals(values, layout.dtype, layout);
  launch(scan_function(layout.dtype, layout, /*only_totals=*/false), chunk_count(layout),
         {result, values, data_of(totals), layout.length, layout.inner, kChunk});
}
// NOLINTEND(misc-no-recursion)

void GpuKernels::nonzero(std::int64_t* positions, const std::uint8_t* mask,
                         std::int64_t mask_length) const {
  const ScanLayout layout{DType::int64, /*multiplies=*/false, 1, mask_length, 1};
  const BufferRef totals = scanned_totals(mask, DType::boolean, layout);
  launch("list_set", chunk_count(layout), {positions, mask, data_of(totals), mask_length, kChunk});
}

}  // namespace brazen::jit
