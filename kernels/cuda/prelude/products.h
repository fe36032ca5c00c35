// The three kernels behind every product and convolution. They take any operands (runs.h), and
// jit/products/gpu_schedule.cpp chooses among them. Lines past the last read that one again.
#pragma once

#include "kernels/cuda/prelude/factors.h"
#include "kernels/cuda/prelude/product_results.h"
#include "kernels/cuda/prelude/reduce.h"
#include "kernels/cuda/prelude/warp_sums.h"
#include "kernels/cuda/prelude/windows.h"

namespace brazen::prelude {

// Two runs of each of kSide lines, in shared memory. Chunks change places from line to line, so
// that neither a row nor a column of them meets in one bank.
template <class Element, int kSide>
struct Panel {
  Chunk<Element> chunks[kSide][4];

  BRAZEN_INLINE Chunk<Element>& at(int line, int chunk) {
    return chunks[line][chunk ^ (line >> 1 & 3)];
  }
};

// The run of a panel that this thread brings. Neighbours take what is near in memory.
template <int kSide>
struct PanelShare {
  int line;
  int run;

  BRAZEN_INLINE explicit PanelShare(bool is_transposed)
      : line(is_transposed ? threadIdx.x % kSide : threadIdx.x / 2),
        run(is_transposed ? threadIdx.x / kSide : threadIdx.x % 2) {}

  template <class Element>
  BRAZEN_INLINE void put(Panel<Element, kSide>& panel, const Run<Element>& values) const {
    panel.at(line, 2 * run) = chunk_of<Element>(values, 0);
    panel.at(line, 2 * run + 1) = chunk_of<Element>(values, 1);
  }
};

template <Cores kCores, class Element, int kSide, class Sums>
BRAZEN_INLINE void multiply_panels(Sums& sums, Panel<Element, kSide>& left, int row,
                                   Panel<Element, kSide>& right, int column) {
  if constexpr (kCores == Cores::scalar) {
    BRAZEN_NO_UNROLL
    for (int chunk = 0; chunk < 4; ++chunk) {
      sums.add_on_scalar_cores(
          [&](int down) { return left.at(row + Sums::row(down), chunk); },
          [&](int across) { return right.at(column + Sums::column(across), chunk); });
    }
  } else {
    sums.template add_on_tensor_cores<kCores>(
        [&](int down) { return left.at(row + Sums::row(down), quad_member()); },
        [&](int block) { return right.at(column + 8 * block + quad(), quad_member()); });
  }
}

// A block of 2 * kSide threads makes a square tile. It multiplies one pair of panels while the
// loads for the next are under way.
template <Cores kCores, int kSide, class Left, class Right, class Output>
BRAZEN_INLINE void multiply_tiles(i64 item, const Grid& grid, const Left& all_left,
                                  const Right& all_right, const Output& results) {
  using Element = typename Left::Element;
  using Sums = WarpSums<Element, kSide / 2>;
  constexpr int kLength = kRunLength<Element>;
  __shared__ Panel<Element, kSide> left_panels[2];
  __shared__ Panel<Element, kSide> right_panels[2];

  const Task task = grid.task(u64(item) / (2 * kSide), kSide, kSide);
  const PanelShare<kSide> left_share(grid.is_left_transposed);
  const PanelShare<kSide> right_share(grid.is_right_transposed);
  const int row = threadIdx.x / 32 % 2 * (kSide / 2);
  const int column = threadIdx.x / 64 * 32;

  Sums total{};
  in_passes(all_left, all_right, total, [&](const Left& left, const Right& right, Sums& sums) {
    const auto left_line = left.line(task.batch, lesser(task.row + left_share.line, grid.rows - 1));
    const auto right_line =
        right.line(task.batch, lesser(task.column + right_share.line, grid.columns - 1));
    int next = 0;
    BRAZEN_NO_UNROLL
    for (i64 k = task.begin; k < task.end + 2 * kLength; k += 2 * kLength, next ^= 1) {
      const auto left_run = left.fetch(left_line, k + left_share.run * kLength);
      const auto right_run = right.fetch(right_line, k + right_share.run * kLength);
      if (k != task.begin) {
        multiply_panels<kCores>(sums, left_panels[next ^ 1], row, right_panels[next ^ 1], column);
      }
      left_share.put(left_panels[next], Left::unpack(left_run));
      right_share.put(right_panels[next], Right::unpack(right_run));
      __syncthreads();
    }
  });

  typename Output::Column columns[Sums::kAcross];
  BRAZEN_UNROLL
  for (int across = 0; across < Sums::kAcross; ++across) {
    columns[across] = results.column(grid, task, column + Sums::column(across));
  }
  BRAZEN_UNROLL
  for (int down = 0; down < Sums::kDown; ++down) {
    const auto line = results.row(grid, task, row + Sums::row(down));
    BRAZEN_UNROLL
    for (int across = 0; across < Sums::kAcross; ++across) {
      results.write(line, columns[across], total.sums[down][across]);
    }
  }
}

// A block of 8 warps makes 16 rows by 32 columns, each warp from its own parts of the depth. With
// so few rows the time goes to reading the right operand, which goes straight to the tensor cores.
template <Cores kCores, class Left, class Right, class Output>
BRAZEN_INLINE void multiply_few_rows(i64 item, const Grid& grid, const Left& all_left,
                                     const Right& all_right, const Output& results) {
  using Element = typename Left::Element;
  using Sums = WarpSums<Element, 16>;
  constexpr int kWarps = 8;
  constexpr int kLength = kRunLength<Element>;
  __shared__ SumOf<Element> of_warps[kWarps][Sums::kDown][Sums::kAcross][32];

  const Task task = grid.task(u64(item) / (32 * kWarps), 16, 32);
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;

  Sums total{};
  in_passes(all_left, all_right, total, [&](const Left& left, const Right& right, Sums& sums) {
    const auto row = [&](int at) {
      return left.line(task.batch, lesser(task.row + at + quad(), grid.rows - 1));
    };
    const auto column = [&](int at) {
      return right.line(task.batch, lesser(task.column + at + quad(), grid.columns - 1));
    };
    const auto upper = row(0);
    const auto lower = row(8);
    const decltype(column(0)) lines[] = {column(0), column(8), column(16), column(24)};
    constexpr int kStep = 4 * kLength;
    for (i64 first = task.begin + warp * kStep; first < task.end; first += kWarps * kStep) {
      const i64 k = first + quad_member() * kLength;
      const decltype(right.fetch(lines[0], k)) columns[] = {
          right.fetch(lines[0], k), right.fetch(lines[1], k), right.fetch(lines[2], k),
          right.fetch(lines[3], k)};
      const decltype(left.fetch(upper, k)) rows[] = {left.fetch(upper, k), left.fetch(lower, k)};
      BRAZEN_UNROLL
      for (int half = 0; half < 2; ++half) {
        sums.template add_on_tensor_cores<kCores>(
            [&](int down) { return chunk_of<Element>(Left::unpack(rows[down]), half); },
            [&](int block) { return chunk_of<Element>(Right::unpack(columns[block]), half); });
      }
    }
  });

  BRAZEN_UNROLL
  for (int down = 0; down < Sums::kDown; ++down) {
    BRAZEN_UNROLL
    for (int across = 0; across < Sums::kAcross; ++across) {
      of_warps[warp][down][across][lane] = total.sums[down][across];
    }
  }
  __syncthreads();
  static_assert(kWarps == Sums::kAcross);
  const auto column = results.column(grid, task, Sums::column(warp));
  BRAZEN_UNROLL
  for (int down = 0; down < Sums::kDown; ++down) {
    SumOf<Element> sum = 0;
    BRAZEN_UNROLL
    for (const auto& of_warp : of_warps) sum = add(sum, of_warp[down][warp][lane]);
    results.write(results.row(grid, task, Sums::row(down)), column, sum);
  }
  __syncthreads();  // The block may have another task.
}

// A thread, or a warp, makes kRows results of one column. This is for products that would leave
// most of a tile empty, such as a depthwise convolution.
template <int kThreads, int kRows, class Left, class Right, class Output>
BRAZEN_INLINE void multiply_lines(i64 item, const Grid& grid, const Left& left, const Right& right,
                                  const Output& results) {
  using Element = typename Left::Element;
  constexpr int kLength = kRunLength<Element>;
  const Task task = grid.task(u64(item) / kThreads, kRows, 1);
  const int member = threadIdx.x % kThreads;
  const auto right_line = right.line(task.batch, task.column);

  SumOf<Element> sums[kRows] = {};
  for (i64 k = task.begin + member * kLength; k < task.end; k += kThreads * kLength) {
    const Run<Element> column = Right::unpack(right.fetch(right_line, k));
    BRAZEN_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const auto line = left.line(task.batch, lesser(task.row + row, grid.rows - 1));
      add_products(sums[row], Left::unpack(left.fetch(line, k)), column);
    }
  }
  const auto column = results.column(grid, task, 0);
  BRAZEN_UNROLL
  for (int row = 0; row < kRows; ++row) {
    const auto sum = fold_threads<Sum<SumOf<Element>>, kThreads>(sums[row]);
    if (member == 0) results.write(results.row(grid, task, row), column, sum);
  }
}

}  // namespace brazen::prelude
