// The vector routines of convolutions whose lanes are output channels.
//
// A slab is two vectors' worth of neighbouring channels, as floats. Its rows are pixels, tiles or
// features, and lie one after another. Everything here counts floats.
#pragma once

#include <cstdint>

namespace brazen::cpu {

inline constexpr int kWidestSlab = 32;

// sums[row] = the sum over the steps of left[row_offsets[row] + step_offsets[step]] * right[step],
// plus the old sums if it `accumulates`, plus the bias. Offsets find a window where it lies, so no
// patch is gathered.
struct SlabJob {
  int64_t rows;
  int64_t steps;
  const float* left = nullptr;
  const int64_t* row_offsets;
  const int64_t* step_offsets;
  const float* right = nullptr;
  float* sums = nullptr;
  bool accumulates = false;
  const float* bias = nullptr;
  // Addresses to bring into the cache meanwhile.
  const void* const* upcoming = nullptr;
  int64_t upcoming_count = 0;
};

// Winograd's method gives two neighbouring outputs from fewer products than they have taps. A term
// is one such product, (window[first] + sign * window[second]) * (the taps, mixed), and adds to one
// of four sums. The outputs are s0 + s1 + s2 and s1 - s2 - s3, so the first takes nothing from the
// end of the window, or the second from its start. A tile does this along both axes.
struct Term {
  static constexpr int kAbsent = -1;  // counts as 0

  int first;
  int second;
  float sign;
  int sum;
  float mix[5];
};

// The first four are F(2, 3). The others are F(2, 2), for two more taps.
inline constexpr Term kTerms[] = {
    {0, 2, -1, 0, {1, 0, 0, 0, 0}},        {1, 2, 1, 1, {0.5, 0.5, 0.5, 0, 0}},
    {2, 1, -1, 2, {0.5, -0.5, 0.5, 0, 0}}, {1, 3, -1, 3, {0, 0, 1, 0, 0}},
    {3, 4, -1, 0, {0, 0, 0, 1, 0}},        {4, Term::kAbsent, 1, 1, {0, 0, 0, 1, 1}},
    {4, 5, -1, 3, {0, 0, 0, 0, 1}}};
inline constexpr int kSums = 4;
template <int Taps>
inline constexpr int kTermsOf = Taps == 3 ? 4 : 7;

// Between a rectangle of pixels and its tiles, which are two pixels apart. Pixels outside it are 0.
struct TilesJob {
  float* pixels;
  int64_t lines;
  int64_t columns;
  // Where the first tile starts, which is negative for padding.
  int64_t first_line = 0;
  int64_t first_column = 0;
  int64_t tile_lines;
  int64_t tile_columns;
  float* tiles;  // a row for each pair of terms or of sums, and each tile
  int64_t pair_stride;
  int64_t tile_stride;
};

// For 3 x 3 taps or for 5 x 5. Weights have (channels, taps) as rows, and mixed ones (pairs of
// terms, channels).
struct WinogradRoutines {
  int terms;
  void (*mix_inputs)(const TilesJob&);
  void (*mix_weights)(float* mixed, const float* weights, int64_t channels);
  void (*unmix_gradient)(float* weights, const float* mixed, int64_t channels);
};

struct SlabRoutines {
  int width;
  void (*multiply)(const SlabJob&);
  WinogradRoutines winograd[2];
  // Writes the pixels, and says whether all are finite. The bias may be null.
  bool (*sums_to_outputs)(const TilesJob&, const float* bias);
  void (*gradients_to_sums)(const TilesJob&);
};

}  // namespace brazen::cpu
