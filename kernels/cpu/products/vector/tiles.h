// The register-blocked loop behind every product, for any arithmetic and format (see formats.h).
//
// Each sum takes the steps of a block in order, starting from zero, whatever the shape of its tile.
// That is why the bits of a result do not depend on how it is cut up.
#pragma once

#include "kernels/cpu/products/vector/formats.h"

namespace brazen::cpu {
namespace {

// An arithmetic may need a correction for each row, which encode_left puts before the row.
template <class Arithmetic>
constexpr bool kStartsFromCorrection = requires { Arithmetic::kStartsFromCorrection; };

// The scales of the groups in a block, for one panel.
struct PanelScales {
  Register<f32> of_group[kBlockSteps / 4 + 1];

  [[gnu::noinline]] void gather(const TileJob& job, i64 column) {
    const f32* first = job.scales + column * job.scales_stride;
    const int live = static_cast<int>(smaller(kLanes, job.columns - column));
    for (i64 group = 0; group * job.group_words < job.words_before + job.words; ++group) {
      of_group[group] = load_strided(first + group, job.scales_stride, live);
    }
  }
};

// Calls use(step, decoded) for each step of the block, with one vector for each of some panels.
template <class Word, class Format, int Panels, class Use>
BRAZEN_INLINE void for_each_step(const TileJob& job, i64 column, Use use) {
  using V = Register<Word>;
  const i64 stride = job.panel_stride;
  const Word* right = static_cast<const Word*>(job.right) + column / kLanesOf<V> * stride;
  const auto take_word = [&](i64 word, auto scale) __attribute__((always_inline)) {
    // What needs decoding comes straight from memory, so fetch the panels of the next tile.
    if constexpr (Format::kNeedsDecoding) {
      const Word* ahead = right + Panels * (stride + word * kLanesOf<V>);
      BRAZEN_UNROLL
      for (int byte = 0; byte < Panels * kRegisterBytes; byte += 64)
        __builtin_prefetch(at_byte<char>(ahead, byte));
    }
    BRAZEN_UNROLL
    for (int step = 0; step < Format::kSteps; ++step) {
      V decoded[Panels];
      BRAZEN_UNROLL
      for (int panel = 0; panel < Panels; ++panel) {
        const auto words = read<Words>(right + panel * stride + word * kLanesOf<V>);
        decoded[panel] = scale(V(Format::decode(words, step)), panel);
      }
      use(word * Format::kSteps + step, decoded);
    }
  };
  const i64 words = job.words;
  if constexpr (Format::kIsScaled) {
    PanelScales scales[Panels];
    for (int panel = 0; panel < Panels; ++panel) scales[panel].gather(job, column + panel * kLanes);
    for (i64 group = 0, word = 0; word < words; ++group) {
      const i64 end = smaller(words, (group + 1) * job.group_words - job.words_before);
      for (; word < end; ++word) {
        take_word(word,
                  [&](V values, int panel) { return values * scales[panel].of_group[group]; });
      }
    }
  } else {
    for (i64 word = 0; word < words; ++word) take_word(word, [](V values, int) { return values; });
  }
}

// `last_live` is the number of columns in the last panel.
template <class V>
BRAZEN_INLINE void store_sums(const TileJob& job, i64 first_row, i64 column, V* tile, int rows,
                              int panels, i64 last_live) {
  using Word = Element<V>;
  const auto for_each_sum = [&](auto* base, i64 stride, auto body) __attribute__((always_inline)) {
    BRAZEN_UNROLL
    for (int i = 0; i < rows * panels; ++i) {
      const int panel = i % panels;
      body(tile[i], base + (first_row + i / panels) * stride, column + panel * kLanesOf<V>,
           panel + 1 == panels ? last_live : kLanesOf<V>);
    }
  };
  const auto add = [](V& sum, const Word* row, i64 place, i64 live)
                       __attribute__((always_inline)) { sum += read_up_to<V>(row + place, live); };
  auto* sums = static_cast<Word*>(job.sums);
  const auto* addend = static_cast<const Word*>(job.addend);
  if (job.accumulates) for_each_sum(sums, job.sums_stride, add);
  if (job.has_addend_by_row) {
    for_each_sum(addend, job.addend_stride, [](V& sum, const Word* row, i64, i64) { sum += *row; });
  } else if (addend != nullptr) {
    for_each_sum(addend, job.addend_stride, add);
  }
  for_each_sum(sums, job.sums_stride,
               [](V& sum, Word* row, i64 place, i64 live)
                   __attribute__((always_inline)) { write_up_to(row + place, sum, live); });
}

// Out of line, so that the many tiles share it.
template <class V>
[[gnu::noinline]] void store_ragged(const TileJob& job, i64 first_row, i64 first_column, V* tile,
                                    int rows, int panels) {
  for (int row = 0; row < rows; ++row) {
    for (int panel = 0; panel < panels; ++panel) {
      const i64 column = first_column + panel * kLanesOf<V>;
      store_sums(job, first_row + row, column, tile++, 1, 1, job.columns - column);
    }
  }
}

template <class Arithmetic, class Format, int Rows, int Panels>
[[gnu::noinline]] void multiply_tile(const TileJob& job, i64 first_row, i64 column) {
  using Word = typename Arithmetic::Word;
  using V = Register<Word>;
  const i64 left_stride = job.left_stride;
  const Word* left = static_cast<const Word*>(job.left) + first_row * left_stride;
  const auto broadcast = [&](int row, i64 step) __attribute__((always_inline)) {
    // As bits: a word of two bfloat16 values may look like a NaN.
    using Bits = Unsigned<V>;
    return V(filled<Bits>(read<Element<Bits>>(left + row * left_stride + step)));
  };

  V sums[Rows * Panels];
  BRAZEN_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const V start = kStartsFromCorrection<Arithmetic> && job.words > 0 ? broadcast(row, -1) : V{};
    BRAZEN_UNROLL
    for (int panel = 0; panel < Panels; ++panel) sums[row * Panels + panel] = start;
  }
  BRAZEN_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const Word* place = static_cast<Word*>(job.sums) + (first_row + row) * job.sums_stride + column;
    BRAZEN_UNROLL
    for (int byte = 0; byte < Panels * kRegisterBytes; byte += 64)
      __builtin_prefetch(at_byte<char>(place, byte));
  }
  for_each_step<Word, Format, Panels>(
      job, column, [&](i64 step, const V(&right)[Panels]) __attribute__((always_inline)) {
        BRAZEN_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const V value = broadcast(row, step);
          BRAZEN_UNROLL
          for (int panel = 0; panel < Panels; ++panel) {
            V& sum = sums[row * Panels + panel];
            sum = Arithmetic::add(sum, value, right[panel]);
          }
        }
      });

  if (column + Panels * kLanesOf<V> > job.columns) {
    V spilled[Rows * Panels];
    BRAZEN_UNROLL
    for (int i = 0; i < Rows * Panels; ++i) spilled[i] = sums[i];
    store_ragged(job, first_row, column, spilled, Rows, Panels);
  } else {
    store_sums(job, first_row, column, sums, Rows, Panels, kLanesOf<V>);
  }
}

// One band of rows, with tiles as wide as the registers allow and then narrower ones.
template <class Arithmetic, class Format, int Rows>
void multiply_band(const TileJob& job, i64 row) {
  constexpr int kWidth = kLanesOf<Register<typename Arithmetic::Word>>;
  const auto panels_from = [&](i64 column) { return (job.columns - column + kWidth - 1) / kWidth; };
  i64 column = 0;
  if constexpr (kHasManyRegisters || Rows <= 2) {
    for (; panels_from(column) >= 4; column += 4 * kWidth) {
      multiply_tile<Arithmetic, Format, Rows, 4>(job, row, column);
    }
  }
  // Each shape of a decoding tile is a lot of code, so those make do with two.
  if constexpr (!Format::kNeedsDecoding || !(kHasManyRegisters || Rows <= 2)) {
    for (; panels_from(column) >= 2; column += 2 * kWidth) {
      multiply_tile<Arithmetic, Format, Rows, 2>(job, row, column);
    }
  }
  for (; column < job.columns; column += kWidth) {
    multiply_tile<Arithmetic, Format, Rows, 1>(job, row, column);
  }
}

// Decoding takes registers, which leaves fewer for rows.
template <class Arithmetic, class Format, int Rows = Format::kNeedsDecoding ? 4 : kTileRows>
void multiply_rows(const TileJob& job, i64 row) {
  for (; job.rows - row >= Rows; row += Rows) multiply_band<Arithmetic, Format, Rows>(job, row);
  if constexpr (Rows > 1) multiply_rows<Arithmetic, Format, Rows - 1>(job, row);
}

template <class Word, class Format>
void decode_panels(const TileJob& job, void* panels) {
  using V = Register<Word>;
  auto* to = static_cast<V*>(panels);
  for (i64 column = 0; column < job.columns; column += kLanesOf<V>) {
    for_each_step<Word, Format, 1>(
        job, column, [&](i64 step, const V(&decoded)[1]) { write(to + step, decoded[0]); });
    to += job.words * Format::kSteps;
  }
}

template <class Arithmetic, class Format>
Method method_of() {
  using Word = typename Arithmetic::Word;
  Method method{.word_bytes = sizeof(Word),
                .lanes = kLanesOf<Register<Word>>,
                .step_depth = Arithmetic::kDepth,
                .word_steps = Format::kSteps,
                .takes_left_as_is = Format::kTakesLeftAsIs,
                .encode_left = Format::encode_left,
                .multiply_packed = nullptr,
                .decode = nullptr,
                .multiply_decoded = [](const TileJob& job) {
                  multiply_rows<Arithmetic, Undecoded<Word>>(job, 0);
                }};
  if constexpr (Format::kNeedsDecoding) {
    method.multiply_packed = [](const TileJob& job) { multiply_rows<Arithmetic, Format>(job, 0); };
    method.most_packed_rows = Format::kMostPackedRows;
    method.decode = decode_panels<Word, Format>;
  }
  return method;
}

}  // namespace
}  // namespace brazen::cpu
