// The prelude's functions as loops over a block of elements, built ahead of time for each
// instruction set. The interpreter is made of these, and so gives the bits of compiled kernels.
//
// A block is laid out as an array is, except that it holds half types as float32. No loop touches
// memory past `count` elements, but for a uniform operand, which fills kUniformBytes.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/op.h"
#include "kernels/cpu/isa.h"

namespace brazen::cpu {

inline constexpr int kUniformBytes = 64;

constexpr DType block_type(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

// Bit k of `uniform` is set if operand k is the same for every element.
using MapLoop = void(void* result, std::int64_t count, const void* first, const void* second,
                     const void* third, unsigned uniform);
// start, start + step and so on, wrapped to the type.
using CountingLoop = void(void* result, std::int64_t count, std::int64_t start, std::int64_t step);
// Copies indices, and reports one outside [-bound, bound) through `status`.
using CheckLoop = void(void* result, std::int64_t count, const void* indices, std::int64_t bound,
                       std::int64_t* status);

// One of the prelude's accumulators, in `state_bytes` that are aligned to a cache line. Terms come
// in order, and a block of them starts at a multiple of the vector's bytes.
struct Accumulator {
  struct Start {
    std::int64_t terms;
    std::int64_t length;  // of the whole reduction, of which the terms may be one block
    // For columns: see reduce.h for the rows that `memory` must have.
    void* memory = nullptr;
    std::int64_t width = 0;
    std::int64_t pitch = 0;
  };

  int state_bytes;
  void (*begin)(void* state, const Start& start);
  // A row takes `count` terms from `position` on. Columns take one term each, from `column` on.
  void (*add)(void* state, std::int64_t count, const void* terms, bool is_uniform,
              std::int64_t position, std::int64_t column);
  void (*end_term)(void* state, std::int64_t position);  // null if there is nothing to do
  void (*read)(const void* state, void* result, std::int64_t count, std::int64_t column);
};

// All of these throw Error for types that no op records.

// `dtype` is that of the last operand. The result is not rounded to a half type.
MapLoop* map_loop(Op op, DType dtype);
// To a half type, it rounds.
MapLoop* cast_loop(DType to, DType from);
// From the memory of a half type to a block, and back.
MapLoop* widening_loop(DType half);
MapLoop* narrowing_loop(DType half);
// From a block to memory, past the cache where it can. Follow it with finish_streaming().
MapLoop* streaming_loop(DType dtype);
void finish_streaming();
CountingLoop* counting_loop(DType dtype);
CheckLoop* check_loop(DType dtype);

enum class Along : std::uint8_t { row, columns };
// With `terms_are_blocks`, it finishes a reduction whose blocks were computed separately.
const Accumulator& accumulator(Op reduction, DType terms, DType result, Along along,
                               bool terms_are_blocks = false);

}  // namespace brazen::cpu
