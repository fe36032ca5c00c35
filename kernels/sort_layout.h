// What the sorting and searching kernels of every device are told about their arrays.
#pragma once

#include <cstdint>
#include <limits>

#include "core/dtype.h"

namespace brazen {

// NaN comes last in the first two, and counts as the largest value in the third.
enum class Direction : std::uint8_t { ascending, descending, largest_first };

// Kernels compare keys: signed integers in the order of the elements, of 8 bytes if those are and
// else of 4. An integer's key is its bits, flipped. A float's is its magnitude with its sign,
// flipped, so the two zeros have one key; every NaN has `nan_key`.
struct KeyCoding {
  constexpr explicit KeyCoding(DType dtype, Direction direction = Direction::ascending)
      : bytes(item_size(dtype)), infinity(infinity_bits(dtype)) {
    if (!is_float(dtype) && info(dtype).kind != Kind::signed_integer) flip = sign_bit();
    if (direction != Direction::ascending) flip = ~flip;
    if (bytes < 8) nan_key = std::numeric_limits<std::int32_t>::max();
    if (direction == Direction::largest_first) nan_key = ~nan_key;
  }

  // With the bits above it set too.
  constexpr std::int64_t sign_bit() const { return std::int64_t{-1} << (8 * bytes - 1); }

  int bytes;              // of an element
  std::int64_t infinity;  // 0 for integers
  std::int64_t flip = 0;
  std::int64_t nan_key = std::numeric_limits<std::int64_t>::max();

 private:
  static constexpr std::int64_t infinity_bits(DType dtype) {
    if (dtype == DType::float16) return 0x7c00;
    if (dtype == DType::bfloat16) return 0x7f80;
    if (dtype == DType::float32) return 0x7f800000;
    return dtype == DType::float64 ? 0x7ff0000000000000 : 0;
  }
};

// Dense rows, none of them empty, each of which is ordered by itself.
struct SortLayout {
  KeyCoding coding;
  std::int64_t rows;
  std::int64_t length;
};

// `count` positions in sorted order, in range, for each row or else for all of them.
struct RankTable {
  const std::int64_t* ranks;
  std::int64_t count;
  bool differs_by_row;
};

// Elements of one dtype, and others to look for among them. Only the first may be empty.
struct SearchLayout {
  KeyCoding coding;
  std::int64_t length;
  std::int64_t queries;
};

// The straight lines through `length` points, at least one. `passed` counts those that are not
// after each of `x`.
struct Interpolation {
  const double* points;
  const double* heights;
  std::int64_t length;
  const double* x;
  const std::int64_t* passed;
  std::int64_t queries;
};

// `length` numbers of bins, in range: int64 if there are weights, and else int32 or int64.
struct TallyLayout {
  DType dtype;
  std::int64_t length;
  std::int64_t bins;
};

}  // namespace brazen
