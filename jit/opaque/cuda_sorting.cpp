#include "jit/opaque/cuda_sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/error.h"

namespace brazen::jit {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kTile = 2048;
constexpr std::int64_t kMergeShare = 8;
constexpr std::int64_t kCountChunk = 64 * kThreads;

int key_bytes(const KeyCoding& coding) { return std::max(coding.bytes, 4); }
std::string key_type(const KeyCoding& coding) { return fmt::format("i{}", 8 * key_bytes(coding)); }

// Only the size of an element is compiled in, so that dtypes and directions share kernels.
std::string for_elements(std::string_view function, const KeyCoding& coding) {
  return fmt::format("{}<i{}>", function, 8 * coding.bytes);
}

GpuArgument argument(const KeyCoding& coding) {
  return {"KeyCoding", {coding.infinity, coding.flip, coding.nan_key}};
}

}  // namespace

void GpuSorting::launch(std::string function, std::int64_t items,
                        std::vector<GpuArgument> arguments) const {
  launcher_.launch({"sorting.h", std::move(function), items, std::move(arguments), kThreads});
}

BufferRef GpuSorting::sorted_entries(const void* values, const SortLayout& layout) const {
  const auto& [coding, rows, length] = layout;
  if (length >= std::numeric_limits<std::uint32_t>::max()) {
    throw ValueError(fmt::format("a GPU sorts fewer than 2^32 - 1 elements, got {}", length));
  }
  const std::int64_t bytes = rows * length * 2 * key_bytes(coding);
  BufferRef entries = launcher_.allocate(bytes);
  std::int64_t run = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(length), kTile);
  const std::int64_t tiles = divide_up(rows * divide_up(length, run) * run, kTile);
  launch(fmt::format("sort_tile<i{}, {}, {}>", 8 * coding.bytes, kTile, kThreads), tiles * kThreads,
         {{"", {entries->data(), values, rows, length, run}}, argument(coding)});
  BufferRef merged = run < length ? launcher_.allocate(bytes) : nullptr;
  for (; run < length; run *= 2) {
    launch(fmt::format("merge_runs<{}, {}>", key_type(coding), kMergeShare),
           rows * divide_up(length, kMergeShare),
           {{"", {merged->data(), entries->data(), length, run}}});
    std::swap(entries, merged);
  }
  return entries;
}

void GpuSorting::sort(void* result, const void* values, const SortLayout& layout,
                      std::span<const std::int64_t> /*ranks*/) const {
  pick(result, values, layout, {nullptr, layout.length, false});
}

void GpuSorting::argsort(std::int64_t* result, const void* values, const SortLayout& layout,
                         std::span<const std::int64_t> /*ranks*/) const {
  first_positions(result, values, layout, layout.length);
}

void GpuSorting::first_positions(std::int64_t* result, const void* values, const SortLayout& layout,
                                 std::int64_t count) const {
  const BufferRef entries = sorted_entries(values, layout);
  launch(fmt::format("read_positions<{}>", key_type(layout.coding)), layout.rows * count,
         {{"", {result, entries->data(), layout.length, count}}});
}

void GpuSorting::pick(void* result, const void* values, const SortLayout& layout,
                      const RankTable& table) const {
  const BufferRef entries = sorted_entries(values, layout);
  const std::int64_t stride = table.differs_by_row ? table.count : 0;
  launch(
      for_elements("read_values", layout.coding), layout.rows * table.count,
      {{"", {result, entries->data(), values, layout.length, table.count, table.ranks, stride}}});
}

void GpuSorting::search(std::int64_t* result, const void* sorted, const void* queries,
                        const SearchLayout& layout, bool counts_equal) const {
  launch(for_elements("search_sorted", layout.coding), layout.queries,
         {{"", {result, sorted, queries, layout.length, std::int64_t{counts_equal}}},
          argument(layout.coding)});
}

void GpuSorting::find(std::uint8_t* result, const void* members, const void* queries,
                      const SearchLayout& layout) const {
  const BufferRef sorted = launcher_.allocate(layout.length * layout.coding.bytes);
  if (layout.length > 0) sort(sorted->data(), members, {layout.coding, 1, layout.length}, {});
  launch(for_elements("find_sorted", layout.coding), layout.queries,
         {{"", {result, sorted->data(), queries, layout.length}}, argument(layout.coding)});
}

void GpuSorting::interpolate(double* result, const Interpolation& lines) const {
  launch("interpolate", lines.queries,
         {{"", {result, lines.points, lines.heights, lines.length, lines.x, lines.passed}}});
}

void GpuSorting::count(std::int64_t* result, const void* bins, const TallyLayout& layout) const {
  launch("clear_bins", layout.bins, {{"", {result}}});
  if (layout.length == 0) return;
  launch(
      fmt::format("count_bins<{}, {}, {}>", info(layout.dtype).short_name, kCountChunk, kThreads),
      divide_up(layout.length, kCountChunk) * kThreads, {{"", {result, bins, layout.length}}});
}

void GpuSorting::weigh(double* result, const std::int64_t* bins, const double* weights,
                       const TallyLayout& layout) const {
  launch("clear_bins", layout.bins, {{"", {result}}});
  if (layout.length == 0) return;
  others_.put(result, weights,
              {.dtype = DType::float64,
               .runs = layout.length,
               .run_length = 1,
               .offsets = bins,
               .may_coincide = true,
               .adds = true});
}

}  // namespace brazen::jit
