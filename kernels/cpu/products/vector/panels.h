// Packs a block of the right factor into panels, from either of its dense orders.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

// One vector of a panel: `live` columns from `depth` runs, or as many of each as fit.
template <class Item>
BRAZEN_INLINE auto interleave(const char* from, i64 stride, i64 depth, i64 live) {
  if constexpr (sizeof(Item) >= 4) {
    return read_up_to<Register<Item>>(from, live);
  } else {
    Words words{};
    BRAZEN_UNROLL
    for (int i = 0; i < int{4 / sizeof(Item)}; ++i) {
      if (i >= depth) break;
      const auto items = read_up_to<Like<Item, Words>>(from + i * stride, live);
      words |= resize_lanes<Words>(items) << (8 * sizeof(Item) * i);
    }
    return words;
  }
}

// A few runs at a time, so that both the reads and the writes take whole cache lines.
template <class Item>
void pack_across(const Runs& shared) {
  const Runs runs = shared;  // The stores could alias the original.
  constexpr int kWordItems = sizeof(Item) < 4 ? 4 / sizeof(Item) : 1;
  constexpr int kColumns = kRegisterBytes / (kWordItems * sizeof(Item));
  constexpr int kBand = 8;
  for (i64 first = 0; first < runs.count; first += kBand) {
    const i64 depth = smaller(kBand, runs.count - first);
    char* panel = at_byte<char>(runs.to, first / kWordItems * kRegisterBytes);
    for (i64 column = 0; column < runs.length; column += kColumns, panel += runs.to_stride) {
      const char* from = at_byte<char>(runs.from, first * runs.from_stride + column * sizeof(Item));
      const auto pack = [&](i64 count, i64 live) __attribute__((always_inline)) {
        for (i64 run = 0; run < count; run += kWordItems) {
          write(
              panel + run / kWordItems * kRegisterBytes,
              interleave<Item>(from + run * runs.from_stride, runs.from_stride, count - run, live));
        }
      };
      if (depth == kBand && column + kColumns <= runs.length) {
        pack(kBand, kColumns);
      } else {
        pack(depth, runs.length - column);
      }
    }
  }
}

template <class Word>
[[gnu::flatten]] void pack_along(const Runs& shared) {
  const Runs runs = shared;
  constexpr int kSize = kLanesOf<Register<Word>>;
  char* panel = static_cast<char*>(runs.to);
  for (i64 column = 0; column < runs.count; column += kSize, panel += runs.to_stride) {
    const char* from = at_byte<char>(runs.from, column * runs.from_stride);
    const auto pack_square = [&](i64 word, i64 columns, i64 words) {
      Line<Word, kSize> square[kSize];
      BRAZEN_UNROLL
      for (int i = 0; i < kSize; ++i) {
        const char* address = from + i * runs.from_stride + word * sizeof(Word);
        square[i].elements = read_up_to<Register<Word>>(address, i < columns ? words : 0);
        // The runs are too short for the processor to find, so fetch those of the next panel.
        __builtin_prefetch(address + kSize * runs.from_stride);
      }
      transpose_registers(square);
      BRAZEN_UNROLL
      for (int i = 0; i < kSize; ++i) {
        if (i < words) square[i].store(at_byte<Word>(panel, (word + i) * kRegisterBytes));
      }
    };
    i64 word = 0;
    if (column + kSize <= runs.count) {
      for (; word + kSize <= runs.length; word += kSize) pack_square(word, kSize, kSize);
    }
    for (; word < runs.length; word += kSize)
      pack_square(word, runs.count - column, runs.length - word);
  }
}

}  // namespace
}  // namespace brazen::cpu
