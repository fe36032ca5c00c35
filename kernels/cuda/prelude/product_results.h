// Which sums a task of a product kernel makes, and where they go. A product with few results is cut
// into parts along its depth, and a second kernel adds those in order, so there is no atomic.
#pragma once

#include "kernels/cuda/prelude/runs.h"

namespace brazen::prelude {

struct Digit {
  Divisor<u64> step;
  Divisor<u64> count;

  BRAZEN_INLINE i64 of(u64 number) const {
    number = step.quotient(number);
    return count.take_digit(number);
  }
};

struct Task {
  i64 row;  // the first
  i64 column;
  i64 batch;
  i64 part;
  i64 begin;  // along the depth
  i64 end;
};

struct Grid {
  i64 rows;
  i64 columns;
  i64 depth;
  i64 part_depth;
  // Whether neighbouring lines are nearer in memory than neighbouring depths.
  u32 is_left_transposed;
  u32 is_right_transposed;
  Digit row_tile;
  Digit column_tile;
  Digit batch;
  Digit part;

  BRAZEN_INLINE Task task(u64 number, int tile_rows, int tile_columns) const {
    const i64 begin = part.of(number) * part_depth;
    return {row_tile.of(number) * tile_rows,
            column_tile.of(number) * tile_columns,
            batch.of(number),
            part.of(number),
            begin,
            lesser(begin + part_depth, depth)};
  }
};

template <class T, class Sum>
struct Results {
  T* data;
  const Sum* bias;  // or null
  i64 bias_batch_stride;
  i64 part_stride;
  i64 batch_stride;
  i64 column_stride;
  i64 row_stride;  // within an image
  i64 image_stride;
  Divisor<u64> image_rows;

  // A thread works each out once, before its first store. They may be past the end.
  struct Row {
    T* start;
    bool exists;
  };
  struct Column {
    i64 offset;
    Sum bias;
    bool exists;
  };

  // These two count from the task's first.
  BRAZEN_INLINE Row row(const Grid& grid, const Task& task, int down) const {
    u64 image = task.row + down;
    const i64 within = image_rows.take_digit(image);
    return {data + task.part * part_stride + task.batch * batch_stride + image * image_stride +
                within * row_stride,
            task.row + down < grid.rows};
  }
  BRAZEN_INLINE Column column(const Grid& grid, const Task& task, int across) const {
    const i64 at = lesser(task.column + across, grid.columns - 1);
    return {at * column_stride,
            bias != nullptr ? bias[task.batch * bias_batch_stride + at] : Sum(-0.0),
            task.column + across < grid.columns};
  }

  static BRAZEN_INLINE void write(const Row& row, const Column& column, Sum sum) {
    if (row.exists && column.exists) store(row.start + column.offset, add(sum, column.bias));
  }
};

// With one part, it also adds the bias that a library could not. `result` may then be `parts`.
template <class T, class Sum>
BRAZEN_INLINE void add_parts(i64 item, T* result, const Sum* parts, i64 part_count, i64 part_stride,
                             const Sum* bias, Digit channel) {
  Sum sum = parts[item];
  for (i64 part = 1; part < part_count; ++part) sum = add(sum, parts[part * part_stride + item]);
  store(result + item, bias != nullptr ? add(sum, bias[channel.of(item)]) : sum);
}

}  // namespace brazen::prelude
