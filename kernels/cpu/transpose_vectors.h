// transpose() written once over compiler vector types, and included by one file per instruction
// set. Everything here has internal linkage and calls no library function: the linker keeps one
// copy of a shared inline function, and that could be the AVX-512 one.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/cpu/transpose.h"

namespace brazen::cpu {

TransposeFunction* transpose_avx2();
TransposeFunction* transpose_avx512();

namespace {

// x86 shuffles are cheapest within the 16-byte lanes of a register, or on whole lanes.
constexpr int kLaneBytes = 16;
constexpr int kCacheLineBytes = 64;
constexpr int kPrefetchBytes = 4 * kCacheLineBytes;

constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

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

template <class T, int Size>
struct Vector {
  typedef T Elements __attribute__((vector_size(Size * sizeof(T))));
  Elements elements;

  void load(const T* address) { __builtin_memcpy(&elements, address, sizeof(elements)); }
  void store(T* address) const { __builtin_memcpy(address, &elements, sizeof(elements)); }

  // Element i of the result is element Pick{}(i) of this vector followed by `other`.
  template <class Pick>
  Vector shuffle(const Vector& other, Pick /*pick*/) const {
    return [&]<int... Index>(std::integer_sequence<int, Index...>) {
      return shuffle<Pick{}(Index)...>(other);
    }(std::make_integer_sequence<int, Size>{});
  }

  template <int... Picked>
  Vector shuffle(const Vector& other) const {
    return {__builtin_shufflevector(elements, other.elements, Picked...)};
  }
};

// Transposes Size x Size elements: first the small squares that each lane spans, by zipping their
// rows together, and then the lanes, by separating the even ones from the odd.
template <class T, int Size>
void transpose_registers(Vector<T, Size> (&rows)[Size]) {
  constexpr int kLane = smaller(Size, kLaneBytes / sizeof(T));  // In elements.
  constexpr auto kZipLow = [](int i) { return i % 2 * Size + i / kLane * kLane + i % kLane / 2; };
  constexpr auto kZipHigh = [](int i) { return decltype(kZipLow){}(i) + kLane / 2; };
  constexpr auto kEvenLanes = [](int i) { return i / kLane * 2 * kLane + i % kLane; };
  constexpr auto kOddLanes = [](int i) { return decltype(kEvenLanes){}(i) + kLane; };

  Vector<T, Size> next[Size];
#pragma GCC unroll 16
  for (int step = 1; step < kLane; step *= 2) {
#pragma GCC unroll 16
    for (int row = 0; row < Size; row += 2) {
      const int first = row / kLane * kLane + row % kLane / 2;
      next[row] = rows[first].shuffle(rows[first + kLane / 2], kZipLow);
      next[row + 1] = rows[first].shuffle(rows[first + kLane / 2], kZipHigh);
    }
#pragma GCC unroll 16
    for (int row = 0; row < Size; ++row) rows[row] = next[row];
  }
#pragma GCC unroll 16
  for (int step = kLane; step < Size; step *= 2) {
#pragma GCC unroll 16
    for (int row = 0; row < Size / 2; ++row) {
      const int first = row / kLane * 2 * kLane + row % kLane;
      next[row] = rows[first].shuffle(rows[first + kLane], kEvenLanes);
      next[row + Size / 2] = rows[first].shuffle(rows[first + kLane], kOddLanes);
    }
#pragma GCC unroll 16
    for (int row = 0; row < Size; ++row) rows[row] = next[row];
  }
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
  Vector<T, Size> square[Size];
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
Vector<T, Size> select(const Vector<T, Size> (&inputs)[Count], Pick /*pick*/) {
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
    Vector<T, Size> packed[Channels];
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
    Vector<T, Size> planes[Channels];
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
  if constexpr (Size * sizeof(T) > kLaneBytes)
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
