// int8 and int4 for x86's products of unsigned bytes with signed ones. The right factor is made
// unsigned by an offset, and each sum starts from what cancels that.
#pragma once

#include "kernels/cpu/products/vector/tiles.h"

namespace brazen::cpu {
namespace {

// Without VNNI the sum of each two products saturates at 16 bits, which only int4 stays within.
struct Quads {
  using Word = u32;
  static constexpr int kDepth = 4;
  static constexpr bool kStartsFromCorrection = true;
  BRAZEN_INLINE static Words add(Words sums, Words left, Words right) {
#if defined(BRAZEN_AVX512) && defined(__AVX512VNNI__)
    return pinned(Words(_mm512_dpbusd_epi32(__m512i(sums), __m512i(right), __m512i(left))));
#elif defined(__AVXVNNI__) && !defined(BRAZEN_AVX512)
    return pinned(Words(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(right), __m256i(left))));
#else
#ifdef BRAZEN_AVX512
    const auto pairs = Words(_mm512_maddubs_epi16(__m512i(right), __m512i(left)));
#else
    const auto pairs = Words(_mm256_maddubs_epi16(__m256i(right), __m256i(left)));
#endif
    return Pairs::add(sums, pairs, filled<Words>(0x00010001));
#endif
  }
};

// For encoded rows, and the offset in each byte of `offsets`.
inline void write_corrections(const Runs& runs, u32 offsets) {
  for (i64 run = 0; run < runs.count; ++run) {
    auto* row = at_byte<char>(runs.to, run * runs.to_stride);
    Words sums{};
    for (i64 item = 0; item < runs.length; item += kRegisterBytes) {
      sums = Quads::add(sums, read<Words>(row + item), filled<Words>(offsets));
    }
    u32 correction = 0;
    for (int lane = 0; lane < kLanes; ++lane) correction -= sums[lane];
    write(row - sizeof(correction), correction);
  }
}

struct OffsetInt8 : Format {
  static constexpr int kSteps = 1;
  static constexpr u32 kOffsets = 0x80808080;
  BRAZEN_INLINE static Words decode(Words words, int /*step*/) { return words ^ kOffsets; }
  static void encode_left(const Runs& runs) {
    copy_runs<i8>(runs);
    write_corrections(runs, kOffsets);
  }
};

struct OffsetInt4 : Int4As<i8> {
  static constexpr u32 kOffsets = 0x08080808;
  BRAZEN_INLINE static Words decode(Words words, int step) {
    const Words offset = words ^ 0x88888888;
    return (step == 0 ? offset >> 4 : offset) & 0x0f0f0f0f;
  }
  static void encode_left(const Runs& runs) {
    Int4As<i8>::encode_left(runs);
    write_corrections(runs, kOffsets);
  }
};

inline void use_vnni(Routines& routines) {
  routines.int8 = method_of<Quads, OffsetInt8>();
  routines.int4 = method_of<Quads, OffsetInt4>();
}

}  // namespace
}  // namespace brazen::cpu
