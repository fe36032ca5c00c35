// The whole table of routines, for the instruction set of the file that includes this.
#pragma once

#include "kernels/cpu/products/vector/copies.h"
#include "kernels/cpu/products/vector/correlations.h"
#include "kernels/cpu/products/vector/dots.h"
#include "kernels/cpu/products/vector/panels.h"
#include "kernels/cpu/products/vector/planes.h"
#include "kernels/cpu/products/vector/tiles.h"
#include "kernels/cpu/products/vector/windows.h"
#include "kernels/cpu/products/vector/winograd.h"
#ifdef BRAZEN_AVX2
#include "kernels/cpu/products/vector/offset_formats.h"
#endif

namespace brazen::cpu {
namespace {

inline void fill_table(Routines& routines) {
  routines.float16 = method_of<Floats<f32>, Float16>();
  routines.bfloat16 = method_of<Floats<f32>, Bfloat16>();
  routines.float32 = method_of<Floats<f32>, Undecoded<f32>>();
  routines.float64 = method_of<Floats<f64>, Undecoded<f64>>();
  routines.int8 = method_of<Pairs, Int8AsPairs>();
#ifdef BRAZEN_AVX2
  routines.int4 = method_of<Quads, OffsetInt4>();
#else
  routines.int4 = method_of<Pairs, Int4As<i16>>();
#endif
  routines.scaled_int8 = method_of<Floats<f32>, Scaled<8>>();
  routines.scaled_int4 = method_of<Floats<f32>, Scaled<4>>();
  routines.float_dots = multiply_dots<32>;
  routines.int8_dots = multiply_dots<8>;
  routines.int4_dots = multiply_dots<4>;
  routines.widen_float16 = widen<f16>;
  routines.widen_bfloat16 = widen<bf16>;
  routines.narrow_to_float16 = narrow<f16>;
  routines.narrow_to_bfloat16 = narrow<bf16>;
  routines.items[0] = {pack_across<u8>, copy_every<u8>, split_pairs<u8>};
  routines.items[1] = {pack_across<u16>, copy_every<u16>, split_pairs<u16>};
  routines.items[2] = {pack_across<u32>, copy_every<u32>, split_pairs<u32>};
  routines.items[3] = {pack_across<u64>, copy_every<u64>, split_pairs<u64>};
  routines.pack_along[0] = pack_along<u32>;
  routines.pack_along[1] = pack_along<u64>;
  routines.multiply_planes = multiply_planes;
  routines.windows[0] = {sum_windows<f16>, correlate_windows<f16>};
  routines.windows[1] = {sum_windows<bf16>, correlate_windows<bf16>};
  routines.windows[2] = {sum_windows<f32>, correlate_windows<f32>};
  routines.windows[3] = {sum_windows<f64>, correlate_windows<f64>};
  routines.windows[4] = {sum_windows<i8>, nullptr};
  routines.slabs = {.width = kSlabWidth,
                    .multiply = multiply_slab,
                    .winograd = {kWinograd<3>, kWinograd<5>},
                    .sums_to_outputs = sums_to_outputs,
                    .gradients_to_sums = mix_windows<kSumGradients, kSums, 2>};
  routines.largest[0] = largest_magnitude<f16>;
  routines.largest[1] = largest_magnitude<bf16>;
  routines.largest[2] = largest_magnitude<f32>;
}

}  // namespace
}  // namespace brazen::cpu
