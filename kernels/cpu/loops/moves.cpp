#include "kernels/cpu/loops/moves.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "kernels/cpu/loops/loops.h"

namespace brazen::cpu {
namespace {

template <class Word>
struct [[gnu::may_alias]] Element {
  Word bits;
};

template <class T>
void copy(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
          std::int64_t count) {
  T* const target = static_cast<T*>(to);
  const T* const source = static_cast<const T*>(from);
  if (count <= 0) return;
  if (to_stride == 1 && from_stride == 1) {
    std::memmove(to, from, count * sizeof(T));
  } else if (to_stride == 1 && from_stride == 0) {
    std::fill_n(target, count, T(*source));
  } else {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at) target[at * to_stride] = source[at * from_stride];
  }
}

template <class T>
void gather(void* to, const void* from, const std::int64_t* offsets, std::int64_t count) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < count; ++at)
    static_cast<T*>(to)[at] = static_cast<const T*>(from)[offsets[at]];
}

template <class T>
void spread(void* block) {
  std::fill_n(static_cast<T*>(block), kUniformBytes / sizeof(T), T(*static_cast<T*>(block)));
}

template <class Word>
constexpr Moves kMoves = {copy<Element<Word>>, gather<Element<Word>>, spread<Element<Word>>};

}  // namespace

Moves moves_of(int element_bytes) {
  static constexpr std::array kBySize = {kMoves<std::uint8_t>, kMoves<std::uint16_t>,
                                         kMoves<std::uint32_t>, kMoves<std::uint64_t>};
  return kBySize[std::countr_zero<unsigned>(element_bytes)];
}

}  // namespace brazen::cpu
