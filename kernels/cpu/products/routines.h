// The vector routines that products are made of. vector/ builds them once for each instruction set,
// and everything else in this folder reaches them through the table here.
//
// They work on words: 32 bits, or one float64. A word of a narrow type holds several neighbours
// along the depth, so one tile loop and one packed form serve every dtype. A packed right factor is
// its own words, unchanged, in panels of (words along the depth, one column for each vector lane).
#pragma once

#include <cstdint>
#include <span>

#include "core/dtype.h"
#include "kernels/cpu/products/slabs/routines.h"

namespace brazen::cpu {

// No block has more steps of depth, which bounds both its size and the error of a running sum.
inline constexpr int kBlockSteps = 256;
inline constexpr int kTileRows = 6;

// sums = left x right, plus the old sums if it `accumulates`, plus `addend`. Strides count words.
struct TileJob {
  int64_t rows = 0;
  int64_t columns;
  int64_t words = 0;  // along the depth of a panel
  const void* left = nullptr;
  int64_t left_stride = 0;
  const void* right = nullptr;
  int64_t panel_stride = 0;
  void* sums = nullptr;
  int64_t sums_stride;
  bool accumulates = false;
  const void* addend = nullptr;
  int64_t addend_stride = 0;
  bool has_addend_by_row = false;  // one value for a whole row
  // Of a scaled right factor, from the group that holds its first word.
  const float* scales = nullptr;
  int64_t scales_stride = 0;
  int64_t group_words = 0;
  int64_t words_before = 0;  // in that group
};

// Each of `count` runs of `length` items is converted. Strides count bytes.
struct Runs {
  void* to;
  int64_t to_stride;
  const void* from;
  int64_t from_stride;
  int64_t count;
  int64_t length;
};

using TileFunction = void(const TileJob&);
using RunsFunction = void(const Runs&);
// The largest magnitude, or NaN if there is one.
using LargestFunction = float(const void* items, int64_t count);

// How one format of the right factor is multiplied. A step takes one word from each left row.
struct Method {
  int word_bytes;
  int lanes;
  int step_depth;  // the values in a left word
  int word_steps;  // the steps that one packed word decodes to
  bool takes_left_as_is;
  // Makes rows of words from rows of values. It pads a row with zeros to a whole vector, and may
  // write one word before it.
  RunsFunction* encode_left;
  // Decodes in registers, for few rows. Null if packed words need no decoding.
  TileFunction* multiply_packed;
  // Writes the job's right factor as dense panels with one word for each step.
  void (*decode)(const TileJob&, void* panels);
  TileFunction* multiply_decoded;
  // Up to this many rows, decoding again for each band beats writing the decoded block out.
  int most_packed_rows = 0;
};

// result[column] = factor * (one row of floats x that column's words) + bias[column]. The words are
// floats, or else integers that count as if they were in the top bits of an int32, times their
// group's scale. Strides count words.
struct DotJob {
  int64_t columns;
  int64_t words;
  // As (vectors of words, the values of a word, lanes), with zeros to fill the last vector.
  const float* left;
  const void* right;
  int64_t right_stride;
  const float* scales;
  int64_t scales_stride;
  int64_t group_words;  // all of them, whole vectors, or an even share of one
  float factor;
  const float* bias;
  float* result;
};

inline constexpr int kMostGroupsInVector = 4;
using DotFunction = void(const DotJob&);

// result[row, column] for dense planes of `words` 32-bit words, as ProductLayout describes them.
struct PlaneJob {
  int64_t rows;
  int64_t columns;
  int64_t words;
  const std::uint32_t* left;
  int left_bits;
  const std::uint32_t* right;
  int right_bits;
  bool is_unipolar;
  const std::int32_t* bias;
  std::int32_t* result;
  int64_t result_stride;
};

// Where a tap's values start in the input and in the weights, in items.
struct WindowTap {
  int64_t input;
  int64_t weight;
  // This many taps, from this one on, are each one run further into the input, and so share loads.
  int chain = 1;
};

inline constexpr int kLongestChain = 3;
inline constexpr int kRunsAtOnce = 8;
inline constexpr int kMostSpareRuns = 3;

// output[run, i] = bias[i] + the sum over the taps of input[run, tap + i] * weights[tap + i]. The
// weights and the bias have the accumulator's dtype, and strides count items.
struct WindowJob {
  int64_t runs;
  int64_t length;
  const void* input;
  int64_t input_stride;
  void* output = nullptr;
  int64_t output_stride;
  bool has_half_output = false;
  const WindowTap* taps;
  int64_t tap_count = 0;
  const void* weights = nullptr;
  const void* bias = nullptr;
  // Then i is 0 in the weights and the bias, and the input is read past its end, by up to
  // kMostSpareRuns runs and kRunsAtOnce vectors.
  bool is_one_channel = false;
  // The job is done this many times. With one channel at a time, each repeat is `channel_step`
  // channels on, and a channel has `tap_count` weights. Otherwise only `correlate` repeats.
  int64_t repeats = 1;
  int64_t input_repeat_stride = 0;
  int64_t output_repeat_stride = 0;
  int64_t channel_step = 0;
};

struct Windows {
  void (*sum)(const WindowJob&);
  // Reads the output, in the input's dtype, and adds the gradient of the weights to `totals`.
  void (*correlate)(const WindowJob&, double* totals);
};

struct ItemRoutines {
  // Packs `count` steps of depth, each a run of columns. `to_stride` is that of the panels.
  RunsFunction* pack_across;
  // Makes dense runs, which are not empty, from items that are `step` apart.
  void (*copy_every)(const Runs&, int64_t step);
  // The same with a step of 2, and the items between go to runs that are `distance` bytes on.
  void (*split_pairs)(const Runs&, int64_t distance);
};

struct Routines {
  const char* name;
  Method float16, bfloat16, float32, float64, int8, int4;
  Method scaled_int8, scaled_int4;  // these take float32 on the left
  DotFunction *float_dots, *int8_dots, *int4_dots;
  RunsFunction *widen_float16, *widen_bfloat16, *narrow_to_float16, *narrow_to_bfloat16;
  ItemRoutines items[4];  // for 1, 2, 4 and 8 bytes
  // Packs `count` columns, each a run of words of 4 bytes or of 8.
  RunsFunction* pack_along[2];
  void (*multiply_planes)(const PlaneJob&);
  Windows windows[5];  // of float16, bfloat16, float32, float64 and int8
  SlabRoutines slabs;
  LargestFunction* largest[3];  // of float16, bfloat16 and float32

  const ItemRoutines& for_items_of(int bytes) const;
  // By plain dtype.
  const Method& method_for(DType dtype) const;
  const Windows& windows_for(DType dtype) const;
  LargestFunction* largest_for(DType dtype) const;
  RunsFunction* widen(DType half) const;
  RunsFunction* narrow_to(DType half) const;
};

// Every table that this CPU can run, from the plainest to the best.
std::span<const Routines> supported_routines();

// The best within active_isa(), unless a RoutinesScope says otherwise.
const Routines& active_routines();

// Makes the products that this thread starts use another table, so that tests can reach them all.
class RoutinesScope {
 public:
  explicit RoutinesScope(const Routines& routines);
  ~RoutinesScope();
  RoutinesScope(const RoutinesScope&) = delete;
  RoutinesScope& operator=(const RoutinesScope&) = delete;

 private:
  const Routines* outer_;
};

}  // namespace brazen::cpu
