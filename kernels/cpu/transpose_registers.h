// Transposes a square that is held in registers. It has internal linkage, since it is included by
// files that are built for different instruction sets.
#pragma once

#include <cstdint>
#include <utility>

namespace brazen::cpu {
namespace {

// x86 shuffles are cheapest within the 16-byte lanes of a register, or on whole lanes.
constexpr int kShuffleLaneBytes = 16;

constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

template <class T, int Size>
struct Line {
  typedef T Elements __attribute__((vector_size(Size * sizeof(T))));
  Elements elements;

  void load(const T* address) { __builtin_memcpy(&elements, address, sizeof(elements)); }
  void store(T* address) const { __builtin_memcpy(address, &elements, sizeof(elements)); }

  // Element i of the result is element Pick{}(i) of this vector followed by `other`.
  template <class Pick>
  Line shuffle(const Line& other, Pick /*pick*/) const {
    return [&]<int... Index>(std::integer_sequence<int, Index...>) {
      return shuffle<Pick{}(Index)...>(other);
    }(std::make_integer_sequence<int, Size>{});
  }

  template <int... Picked>
  Line shuffle(const Line& other) const {
    return {__builtin_shufflevector(elements, other.elements, Picked...)};
  }
};

// Transposes Size x Size elements: first the small squares that each lane spans, by zipping their
// rows together, and then the lanes, by separating the even ones from the odd.
template <class T, int Size>
void transpose_registers(Line<T, Size> (&rows)[Size]) {
  constexpr int kLane = smaller(Size, kShuffleLaneBytes / sizeof(T));  // In elements.
  constexpr auto kZipLow = [](int i) { return i % 2 * Size + i / kLane * kLane + i % kLane / 2; };
  constexpr auto kZipHigh = [](int i) { return decltype(kZipLow){}(i) + kLane / 2; };
  constexpr auto kEvenLanes = [](int i) { return i / kLane * 2 * kLane + i % kLane; };
  constexpr auto kOddLanes = [](int i) { return decltype(kEvenLanes){}(i) + kLane; };

  Line<T, Size> next[Size];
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

}  // namespace
}  // namespace brazen::cpu
