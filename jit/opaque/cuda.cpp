#include "jit/opaque/cuda.h"

#include <fmt/format.h>

#include <string>
#include <utility>

namespace brazen::jit {
namespace {

// Part of the order of a float scan, so it must not depend on the GPU.
constexpr std::int64_t kChunk = 32;

// Integers are unsigned, so that fewer kernels are compiled.
std::string arithmetic_type(DType dtype, bool only_moves = false) {
  if (is_complex(dtype)) return fmt::format("Complex<f{}>", 4 * item_size(dtype));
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

void GpuKernels::launch(std::string function, std::int64_t items,
                        std::initializer_list<GpuWord> arguments) const {
  launcher_.launch({"opaque.h", std::move(function), items, {{"", arguments}}});
}

BufferRef GpuKernels::sorted_runs(const PutLayout& layout) const {
  const std::int64_t count = layout.runs;
  BufferRef runs = launcher_.allocate(count * 2 * item_size(DType::int64));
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
  const BufferRef totals = launcher_.allocate(bytes);
  launch(scan_function(term_dtype, layout, /*only_totals=*/true), chunk_count(layout),
         {totals->data(), values, data_of(nullptr), layout.length, layout.inner, kChunk});
  BufferRef scanned = launcher_.allocate(bytes);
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
