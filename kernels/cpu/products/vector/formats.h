// What a word means: how each dtype's packed words are decoded, and its left rows are made to
// match.
//
// An arithmetic has the type `Word` of its lanes, the `kDepth` values that a step takes, and
// `add(sums, left, right)`. A format has the `kSteps` that a packed word lasts for,
// `decode(words, step)` and `encode_left`.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

template <class T>
struct Floats {
  using Word = T;
  static constexpr int kDepth = 1;
  BRAZEN_INLINE static Register<T> add(Register<T> sums, Register<T> left, Register<T> right) {
    return multiply_add(sums, left, right);
  }
};

// int8 widened to int16, since vpmaddubsw would saturate.
struct Pairs {
  using Word = u32;
  static constexpr int kDepth = 2;
  BRAZEN_INLINE static Words add(Words sums, Words left, Words right) {
    return pinned(sums + multiply_pairs(left, right));
  }
};

// Writes convert(v) for each vector v of each run.
template <class From, class Convert>
BRAZEN_INLINE void convert_runs(const Runs runs, Convert convert) {
  for (i64 run = 0; run < runs.count; ++run) {
    const auto* from = at_byte<Element<From>>(runs.from, run * runs.from_stride);
    auto* to = at_byte<char>(runs.to, run * runs.to_stride);
    for (i64 item = 0; item < runs.length; item += kLanesOf<From>) {
      const auto converted = convert(read_up_to<From>(from + item, runs.length - item));
      write(to, converted);
      to += sizeof(converted);
    }
  }
}

template <class T>
void copy_runs(const Runs& runs) {
  convert_runs<Register<T>>(runs, [](auto values) { return values; });
}

template <class T>
void widen(const Runs& runs) {
  convert_runs<Stored<T>>(runs, [](auto bits) { return from_stored<T>(bits); });
}

template <class T>
void narrow(const Runs& runs) {
  for (i64 run = 0; run < runs.count; ++run) {
    const auto* from = at_byte<f32>(runs.from, run * runs.from_stride);
    auto* to = at_byte<T>(runs.to, run * runs.to_stride);
    for (i64 item = 0, length = runs.length; item < length; item += kLanes) {
      const auto values = read_up_to<Register<f32>>(from + item, length - item);
      write_up_to(to + item, to_stored<T>(values), length - item);
    }
  }
}

// What most formats leave as it is.
struct Format {
  static constexpr bool kNeedsDecoding = true;
  static constexpr int kMostPackedRows = 32;
  static constexpr bool kTakesLeftAsIs = false;
  static constexpr bool kIsScaled = false;
};

// Words that the arithmetic takes directly. T is the type of their items.
template <class T>
struct Undecoded : Format {
  static constexpr bool kNeedsDecoding = false;
  static constexpr bool kTakesLeftAsIs = true;
  static constexpr int kSteps = 1;
  BRAZEN_INLINE static Words decode(Words words, int /*step*/) { return words; }
  static void encode_left(const Runs& runs) { copy_runs<T>(runs); }
};

struct Float16 : Format {
  static constexpr int kMostPackedRows = 4;
  static constexpr int kSteps = 2;
  BRAZEN_INLINE static Register<f32> decode(Words words, int step) {
    const auto halves = Register<u16>(words);
    const auto [even, odd] = halves_of(every_other(halves, halves));
    return from_float16(step == 0 ? even : odd);
  }
  static void encode_left(const Runs& runs) { widen<f16>(runs); }
};

struct Bfloat16 : Format {
  static constexpr int kSteps = 2;
  BRAZEN_INLINE static Words decode(Words words, int step) {
    return step == 0 ? words << 16 : words & 0xffff0000;
  }
  static void encode_left(const Runs& runs) { widen<bf16>(runs); }
};

// Field `index`, counted from the top, of each lane of T, with its sign extended.
template <class T, int Bits>
BRAZEN_INLINE Register<T> signed_field(Words words, int index) {
  return Register<T>(Unsigned<Register<T>>(words) << (Bits * index)) >> (8 * sizeof(T) - Bits);
}

// Integer formats decode by shifting, which gives the values of a word out of order. The left rows
// are put in the same order: the values of a word are numbered as the depth runs, and place i gets
// value Order{}(i).
template <class Lane, int WordDepth, class Order>
BRAZEN_INLINE void reorder_left(const Runs& runs, Order /*order*/) {
  using Bytes = Like<i8, Register<Lane>>;
  convert_runs<Bytes>(runs, [](Bytes values) {
    const auto pick = [](int i) { return i / WordDepth * WordDepth + Order{}(i % WordDepth); };
    return resize_lanes<Register<Lane>>(shuffled(values, values, pick));
  });
}

struct Int8AsPairs : Format {
  static constexpr int kSteps = 2;
  BRAZEN_INLINE static Register<i16> decode(Words words, int step) {
    return signed_field<i16, 8>(words, 1 - step);
  }
  static void encode_left(const Runs& runs) {
    reorder_left<i16, 4>(runs, [](int i) { return i % 2 * 2 + i / 2; });
  }
};

// Int4 for an arithmetic whose words have lanes of this type.
template <class Lane>
struct Int4As : Format {
  static constexpr int kSteps = 2 * sizeof(Lane);
  BRAZEN_INLINE static Register<Lane> decode(Words words, int step) {
    return signed_field<Lane, 4>(words, step);
  }
  static void encode_left(const Runs& runs) {
    constexpr int kDepth = 8 / kSteps;  // The last lane of a word has its first values.
    reorder_left<Lane, 8>(runs,
                          [](int i) { return (kDepth - 1 - i % kDepth) * kSteps + i / kDepth; });
  }
};

template <int Bits>
struct Scaled : Format {
  static constexpr int kMostPackedRows = 8;
  static constexpr bool kTakesLeftAsIs = true;
  static constexpr bool kIsScaled = true;
  static constexpr int kSteps = 32 / Bits;
  BRAZEN_INLINE static Register<f32> decode(Words words, int step) {
    const int index = Bits == 4 ? step : kSteps - 1 - step;
    return __builtin_convertvector(signed_field<i32, Bits>(words, index), Register<f32>);
  }
  static void encode_left(const Runs& runs) { copy_runs<f32>(runs); }
};

}  // namespace
}  // namespace brazen::cpu
