// The register-blocked loop of convolutions whose lanes are output channels. Like that of tiles.h,
// it takes the steps of a block in order, from zero, however the rows are cut up.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

constexpr int kSlabWidth = 2 * kLanes;
constexpr int kSlabTileRows = kHasManyRegisters ? 8 : 6;

// One row of a slab. The compiler would take a vector of that length through memory.
struct SlabRow {
  Register<f32> low;
  Register<f32> high;

  BRAZEN_INLINE static SlabRow at(const f32* row) {
    return {read<Register<f32>>(row), read<Register<f32>>(row + kLanes)};
  }
  BRAZEN_INLINE void store(f32* row) const {
    write(row, low);
    write(row + kLanes, high);
  }
  BRAZEN_INLINE SlabRow operator+(SlabRow other) const {
    return {low + other.low, high + other.high};
  }
  BRAZEN_INLINE SlabRow operator-(SlabRow other) const {
    return {low - other.low, high - other.high};
  }
  BRAZEN_INLINE SlabRow plus(f32 factor, SlabRow other) const {
    const auto factors = filled<Register<f32>>(factor);
    return {multiply_add(low, factors, other.low), multiply_add(high, factors, other.high)};
  }
};

// What comes from memory is fetched all through a block: the next block of the right slab a little
// at each step, and the job's upcoming addresses a few for each band.
struct Fetcher {
  const char* next;
  i64 step_bytes;
  const void* const* upcoming;
  i64 upcoming_count;
  i64 band_count;

  BRAZEN_INLINE void start_band() {
    const i64 count = smaller(band_count, upcoming_count);
    for (i64 index = 0; index < count; ++index) __builtin_prefetch(upcoming[index], 0, 2);
    upcoming += count;
    upcoming_count -= count;
  }
};

template <int Rows>
[[gnu::noinline]] void multiply_slab_bands(const SlabJob& job, i64 first_row, i64 end_row,
                                           Fetcher& fetcher) {
  for (; first_row < end_row; first_row += Rows) {
    fetcher.start_band();
    const f32* left[Rows];
    SlabRow sums[Rows];
    BRAZEN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      left[row] = job.left + job.row_offsets[first_row + row];
      asm("" : "+r"(left[row]));  // or else the compiler adds the offsets at every step
      sums[row] = SlabRow{};
    }
    const f32* right = job.right;
    const char* next = fetcher.next;
    const i64 step_bytes = fetcher.step_bytes;
    const i64* offset = job.step_offsets;
    for (const i64* end = offset + job.steps; offset != end; ++offset, right += kSlabWidth) {
      const SlabRow factors = SlabRow::at(right);
      __builtin_prefetch(next += step_bytes, 0, 2);
      BRAZEN_UNROLL
      for (int row = 0; row < Rows; ++row) sums[row] = sums[row].plus(left[row][*offset], factors);
    }
    fetcher.next = next;
    f32* to = job.sums + first_row * kSlabWidth;
    if (job.accumulates) {
      BRAZEN_UNROLL
      for (int row = 0; row < Rows; ++row)
        sums[row] = sums[row] + SlabRow::at(to + row * kSlabWidth);
    }
    if (job.bias != nullptr) {
      const SlabRow bias = SlabRow::at(job.bias);
      BRAZEN_UNROLL
      for (int row = 0; row < Rows; ++row) sums[row] = sums[row] + bias;
    }
    BRAZEN_UNROLL
    for (int row = 0; row < Rows; ++row) sums[row].store(to + row * kSlabWidth);
  }
}

template <int Rows = kSlabTileRows>
void multiply_bands_of(i64 rows, const SlabJob& job, i64 first_row, i64 end_row, Fetcher& fetcher) {
  if (rows == Rows) return multiply_slab_bands<Rows>(job, first_row, end_row, fetcher);
  if constexpr (Rows > 1) multiply_bands_of<Rows - 1>(rows, job, first_row, end_row, fetcher);
}

// The bands differ by at most one row, since a thin one would wait for its multiply-adds.
inline void multiply_slab(const SlabJob& job) {
  const i64 bands = (job.rows + kSlabTileRows - 1) / kSlabTileRows;
  const i64 rows = job.rows / bands;
  const i64 taller_rows = job.rows % bands * (rows + 1);
  Fetcher fetcher{nullptr, (i64{sizeof(SlabRow)} + bands - 1) / bands, job.upcoming,
                  job.upcoming_count, (job.upcoming_count + bands - 1) / bands};
  SlabJob block = job;
  for (i64 step = 0; step < job.steps; step += kBlockSteps, block.accumulates = true) {
    block.steps = smaller(kBlockSteps, job.steps - step);
    block.step_offsets = job.step_offsets + step;
    block.right = job.right + step * kSlabWidth;
    block.bias = step + block.steps == job.steps ? job.bias : nullptr;
    fetcher.next = at_byte<char>(block.right + block.steps * kSlabWidth, 0);
    if (taller_rows > 0) multiply_bands_of(rows + 1, block, 0, taller_rows, fetcher);
    multiply_bands_of(rows, block, taller_rows, job.rows, fetcher);
  }
}

}  // namespace
}  // namespace brazen::cpu
