// transpose() written once over compiler vector types, and included by one file per instruction
// set. Everything here has internal linkage and calls no library function: the linker keeps one
// copy of a shared inline function, and that could be the AVX-512 one.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/cpu/transpose.h"
#include "kernels/cpu/transpose_registers.h"

namespace brazen::cpu {

TransposeFunction* transpose_avx2();
TransposeFunction* transpose_avx512();

namespace {

constexpr int kCacheLineBytes = 64;
constexpr int kPrefetchBytes = 4 * kCacheLineBytes;

template <class T>
struct Tile {
  T* destination;
  int64_t destination_stride;
  const T* source;
  int64_t source_stride;
  int64_t rows;
  int64_t columns;
};

// Calls body(index) for each index below Count, as a compile-time constant.
template <int Count, class Body>
[[gnu::always_inline]] inline void unroll(Body body) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (body(std::integral_constant<int, Index>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

// Calls body(start) for blocks of Size that cover [0, count). A ragged last block steps back to
// overlap the one before it, which is cheaper than masks or a scalar tail.
template <int Size, class Body>
[[gnu::always_inline]] inline void for_each_block(int64_t count, Body body) {
  for (int64_t start = 0; start < count; start += Size) body(smaller(start, count - Size));
}

// For tiles too thin for any vector. The inner loop takes the long side.
template <class T>
void transpose_elements(const Tile<T> tile) {
  const auto copy = [&](int64_t row, int64_t column) {
    __builtin_memcpy(tile.destination + column * tile.destination_stride + row,
                     tile.source + row * tile.source_stride + column, sizeof(T));
  };
  if (tile.rows < tile.columns) {
    for (int64_t row = 0; row < tile.rows; ++row) {
      for (int64_t column = 0; column < tile.columns; ++column) copy(row, column);
    }
  } else {
    for (int64_t column = 0; column < tile.columns; ++column) {
      for (int64_t row = 0; row < tile.rows; ++row) copy(row, column);
    }
  }
}

template <class T, int Size>
void transpose_square(const Tile<T>& tile, int64_t row, int64_t column) {
  const T* source = tile.source + row * tile.source_stride + column;
  T* destination = tile.destination + column * tile.destination_stride + row;
  Line<T, Size> square[Size];
  unroll<Size>([&](auto index) {
    const T* address = source + index * tile.source_stride;
    square[index].load(address);
    __builtin_prefetch(reinterpret_cast<const char*>(address) + kPrefetchBytes);
  });
  transpose_registers(square);
  unroll<Size>(
      [&](auto index) { square[index].store(destination + index * tile.destination_stride); });
}

// Uses the largest squares that fit, and sweeps one band of rows at a time from end to end. A band
// is tall enough to fill the destination's cache lines, unless that is too many streams to read at
// once.
template <class T, int Size>
[[gnu::flatten, gnu::noinline]] void transpose_squares(const Tile<T> tile) {
  if constexpr (Size < 2 || Size * sizeof(T) < 4) {
    transpose_elements(tile);
  } else if (tile.rows < Size || tile.columns < Size) {
    transpose_squares<T, Size / 2>(tile);
  } else {
    constexpr int64_t kBand = smaller(kCacheLineBytes / sizeof(T), 16);
    for (int64_t band = 0; band < tile.rows; band += kBand) {
      for_each_block<Size>(tile.columns, [&](int64_t column) {
        for (int64_t row = band; row < smaller(band + kBand, tile.rows); row += Size) {
          transpose_square<T, Size>(tile, smaller(row, tile.rows - Size), column);
        }
      });
    }
  }
}

// Element i of the result is element Pick{}(i) of all the inputs laid end to end.
template <class T, int Size, int Count, class Pick>
Line<T, Size> select(const Line<T, Size> (&inputs)[Count], Pick /*pick*/) {
  auto result = inputs[0].shuffle(inputs[1], [](int i) { return Pick{}(i) % (2 * Size); });
  unroll<Count - 2>([&]<class Step>(Step) {
    result = result.shuffle(inputs[Step::value + 2], [](int i) {
      return Pick{}(i) / Size == Step::value + 2 ? Size + Pick{}(i) % Size : i;
    });
  });
  return result;
}

// RGBRGB... to one row for each channel.
template <class T, int Size, int Channels>
[[gnu::flatten]] void deinterleave(const Tile<T> tile) {
  for_each_block<Size>(tile.rows, [&](int64_t row) {
    Line<T, Size> packed[Channels];
    unroll<Channels>(
        [&](auto part) { packed[part].load(tile.source + row * Channels + part * Size); });
    unroll<Channels>([&]<class Channel>(Channel) {
      select(packed, [](int i) {
        return i * Channels + Channel::value;
      }).store(tile.destination + Channel::value * tile.destination_stride + row);
    });
  });
}

template <class T, int Size, int Channels>
[[gnu::flatten]] void interleave(const Tile<T> tile) {
  for_each_block<Size>(tile.columns, [&](int64_t column) {
    Line<T, Size> planes[Channels];
    unroll<Channels>([&](auto channel) {
      planes[channel].load(tile.source + channel * tile.source_stride + column);
    });
    unroll<Channels>([&]<class Part>(Part) {
      select(planes, [](int i) {
        const int position = Part::value * Size + i;
        return position % Channels * Size + position / Channels;
      }).store(tile.destination + column * Channels + Part::value * Size);
    });
  });
}

// Handles the tile if one side is exactly `Channels` packed channels.
template <class T, int Size, int Channels>
bool transpose_channels(const Tile<T>& tile) {
  if (tile.columns == Channels && tile.source_stride == Channels && tile.rows >= Size) {
    deinterleave<T, Size, Channels>(tile);
    return true;
  }
  if (tile.rows == Channels && tile.destination_stride == Channels && tile.columns >= Size) {
    interleave<T, Size, Channels>(tile);
    return true;
  }
  if constexpr (Size * sizeof(T) > kShuffleLaneBytes)
    return transpose_channels<T, Size / 2, Channels>(tile);
  return false;
}

template <int VectorBytes, class T>
void transpose_tile(const Tile<T>& tile) {
  // A square of more than 16 rows would not stay in registers.
  constexpr int kSize = smaller(VectorBytes / sizeof(T), 16);
  if (transpose_channels<T, kSize, 2>(tile) || transpose_channels<T, kSize, 3>(tile) ||
      transpose_channels<T, kSize, 4>(tile)) {
    return;
  }
  transpose_squares<T, kSize>(tile);
}

template <int VectorBytes>
void transpose_with_vectors(void* destination, int64_t destination_stride, const void* source,
                            int64_t source_stride, int64_t rows, int64_t columns,
                            int element_bytes) {
  const auto run = [&]<class T>(T) {
    transpose_tile<VectorBytes, T>({static_cast<T*>(destination), destination_stride,
                                    static_cast<const T*>(source), source_stride, rows, columns});
  };
  switch (element_bytes) {
    case 1:
      return run(uint8_t{});
    case 2:
      return run(uint16_t{});
    case 4:
      return run(uint32_t{});
    default:
      return run(uint64_t{});
  }
}

}  // namespace
}  // namespace brazen::cpu
