// The additions on either side of the products in Winograd's method. See Term.
#pragma once

#include "kernels/cpu/products/vector/slab_tiles.h"
#include "kernels/cpu/products/vector/windows.h"

namespace brazen::cpu {
namespace {

// What each sum gave to the two outputs, and so takes from their gradients.
constexpr Term kSumGradients[kSums] = {{0, Term::kAbsent, 1, 0, {}},
                                       {0, 1, 1, 1, {}},
                                       {0, 1, -1, 2, {}},
                                       {Term::kAbsent, 1, -1, 3, {}}};

// Line `index` of the windows that start at `first_line`, or zeros.
class WindowLine {
 public:
  BRAZEN_INLINE WindowLine(const TilesJob& job, i64 first_line, int index) {
    const i64 line = first_line + index;
    if (index == Term::kAbsent || line < 0 || line >= job.lines) return;
    pixels_ = job.pixels + line * job.columns * kSlabWidth;
    stride_ = kSlabWidth;
  }

  BRAZEN_INLINE SlabRow operator[](i64 column) const {
    return SlabRow::at(pixels_ + column * stride_);
  }

 private:
  static constexpr f32 kZeros[kSlabWidth] = {};
  const f32* pixels_ = kZeros;
  i64 stride_ = 0;
};

// For one term down the lines at a time, a window slides along them.
template <const Term* Terms, int Count, int Window>
void mix_windows(const TilesJob& shared) {
  const TilesJob job = shared;  // The stores could alias the original.
  for (i64 line = 0; line < job.tile_lines; ++line) {
    for (int down = 0; down < Count; ++down) {
      const WindowLine first(job, job.first_line + 2 * line, Terms[down].first);
      const WindowLine second(job, job.first_line + 2 * line, Terms[down].second);
      const f32 sign = Terms[down].sign;
      i64 column = job.first_column;
      const auto next = [&] __attribute__((always_inline)) {
        const i64 at = column++;
        const bool is_inside = static_cast<u64>(at) < static_cast<u64>(job.columns);
        return is_inside ? first[at].plus(sign, second[at]) : SlabRow{};
      };
      SlabRow window[Window];
      BRAZEN_UNROLL
      for (int i = 2; i < Window; ++i) window[i] = next();
      f32* to =
          job.tiles + down * Count * job.pair_stride + line * job.tile_columns * job.tile_stride;
      for (i64 tile = 0; tile < job.tile_columns; ++tile, to += job.tile_stride) {
        BRAZEN_UNROLL
        for (int i = 0; i < Window; ++i) window[i] = i + 2 < Window ? window[i + 2] : next();
        BRAZEN_UNROLL
        for (int across = 0; across < Count; ++across) {
          const Term& term = Terms[across];
          SlabRow mixed = term.first == Term::kAbsent ? SlabRow{} : window[term.first];
          if (term.second != Term::kAbsent) {
            mixed = term.sign > 0 ? mixed + window[term.second] : mixed - window[term.second];
          }
          mixed.store(to + across * job.pair_stride);
        }
      }
    }
  }
}

inline bool sums_to_outputs(const TilesJob& shared, const f32* bias) {
  using V = Register<f32>;
  const TilesJob job = shared;
  const f32* from = job.tiles;
  Words flaws{};
  for (i64 line = 0; line < job.lines; line += 2) {
    for (i64 column = 0; column < job.columns; column += 2, from += job.tile_stride) {
      BRAZEN_UNROLL
      for (int lane = 0; lane < kSlabWidth; lane += kLanes) {
        V sums[2][kSums];
        BRAZEN_UNROLL
        for (int across = 0; across < kSums; ++across) {
          const auto sum = [&](int down) __attribute__((always_inline)) {
            return read<V>(from + (down * kSums + across) * job.pair_stride + lane);
          };
          sums[0][across] = sum(0) + sum(1) + sum(2);
          sums[1][across] = sum(1) - sum(2) - sum(3);
        }
        const auto store = [&](V output, int down, int across) __attribute__((always_inline)) {
          if (line + down >= job.lines || column + across >= job.columns) return;
          if (bias != nullptr) output += read<V>(bias + lane);
          flaws |= Words(output - output);  // NOLINT(misc-redundant-expression): 0 if it is finite
          const i64 pixel = (line + down) * job.columns + column + across;
          write(job.pixels + pixel * kSlabWidth + lane, output);
        };
        BRAZEN_UNROLL
        for (int down = 0; down < 2; ++down) {
          store(sums[down][0] + sums[down][1] + sums[down][2], down, 0);
          store(sums[down][1] - sums[down][2] - sums[down][3], down, 1);
        }
      }
    }
  }
  return !any_set(flaws != 0);
}

// From taps to terms along both axes, or back with the transposed factors. Those are 0 or powers of
// two, so only the additions round.
template <int Taps, bool IsBack>
void mix_taps(f32* to, const f32* from, i64 channels) {
  constexpr int kFrom = IsBack ? kTermsOf<Taps> : Taps;
  constexpr int kTo = IsBack ? Taps : kTermsOf<Taps>;
  const auto combine = [](int result, auto part) __attribute__((always_inline)) {
    SlabRow total{};
    BRAZEN_UNROLL
    for (int source = 0; source < kFrom; ++source) {
      const f32 factor = IsBack ? kTerms[source].mix[result] : kTerms[result].mix[source];
      if (factor != 0) total = total.plus(factor, part(source));
    }
    return total;
  };
  for (i64 channel = 0; channel < channels; ++channel) {
    const auto place = [&](bool is_mixed, int pair) __attribute__((always_inline)) {
      return kSlabWidth * (is_mixed ? pair * channels + channel : channel * Taps * Taps + pair);
    };
    BRAZEN_UNROLL
    for (int down = 0; down < kTo; ++down) {
      SlabRow line[kFrom];
      BRAZEN_UNROLL
      for (int across = 0; across < kFrom; ++across) {
        line[across] = combine(down, [&](int source) __attribute__((always_inline)) {
          return SlabRow::at(from + place(IsBack, source * kFrom + across));
        });
      }
      BRAZEN_UNROLL
      for (int across = 0; across < kTo; ++across) {
        combine(across, [&](int source) __attribute__((always_inline)) {
          return line[source];
        }).store(to + place(!IsBack, down * kTo + across));
      }
    }
  }
}

// Magnitudes compare as their bits do, and those of NaN are the greatest.
template <class Item>
float largest_magnitude(const void* items, i64 count) {
  using Bits = Register<i32>;
  Bits most{};
  for (i64 item = 0; item < count; item += kLanes) {
    const Bits bits = Bits(read_wide(static_cast<const Item*>(items) + item, count - item)) &
                      filled<Bits>(0x7fff'ffff);
    most = bits > most ? bits : most;
  }
  i32 largest = 0;
  for (int lane = 0; lane < kLanes; ++lane) largest = most[lane] > largest ? most[lane] : largest;
  return bit_cast<f32>(largest);
}

template <int Taps>
constexpr WinogradRoutines kWinograd = {kTermsOf<Taps>,
                                        mix_windows<kTerms, kTermsOf<Taps>, Taps + 1>,
                                        mix_taps<Taps, false>, mix_taps<Taps, true>};

}  // namespace
}  // namespace brazen::cpu
