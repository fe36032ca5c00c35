// Instantiates the loops that compute each element by itself.
#pragma once

#include "kernels/cpu/loops/element_types.h"
#include "kernels/cpu/prelude/arithmetic.h"
#include "kernels/cpu/prelude/convert.h"
#include "kernels/cpu/prelude/division.h"
#include "kernels/cpu/prelude/exponential.h"
#include "kernels/cpu/prelude/logarithm.h"
#include "kernels/cpu/prelude/random.h"
#include "kernels/cpu/prelude/special.h"
#include "kernels/cpu/prelude/trigonometry.h"

namespace brazen::prelude {
namespace {

constexpr int kMostCheapCost = 6;

template <class Function, class Result, class... Operands>
void map_loop(void* result, i64 count, const void* first, const void* second, const void* third,
              unsigned uniform) {
  const void* const blocks[] = {first, second, third};
  const auto run = [&](Reader<Operands>... readers) __attribute__((always_inline)) {
    for_each_vector<Function::kCost <= kMostCheapCost>(
        count, BRAZEN_STEP(at, live) {
          store(static_cast<Result*>(result) + at, Function::of(readers.next(live)...), live);
        });
  };
  [&]<int... kSlot>(LaneList<kSlot...> /*slots*/) __attribute__((always_inline)) {
    run(Reader<Operands>(blocks[kSlot], (uniform >> kSlot & 1) != 0)...);
  }(FirstLanes<sizeof...(Operands)>{});
}

#define BRAZEN_FUNCTION(name, operands, typing, cost, file)                 \
  struct Function_##name {                                                  \
    static constexpr int kCost = cost;                                      \
    BRAZEN_INLINE static auto of(auto... x) { return prelude::name(x...); } \
  };
BRAZEN_ELEMENTWISE_OPS(BRAZEN_FUNCTION)
BRAZEN_INTERNAL_OPS(BRAZEN_FUNCTION)
BRAZEN_FUNCTION(where, 3, other, 1, vector)
BRAZEN_FUNCTION(narrow_index, 1, other, 1, loop)
#undef BRAZEN_FUNCTION

template <class To, class From>
struct Cast {
  static constexpr int kCost = kIsReal<From> && !kIsFloat<Vec<To>> ? kMostCheapCost + 1 : 1;
  BRAZEN_INLINE static Vec<To> of(Vec<From> x) { return cast<To, From>(x); }
};

// Whether an op that is typed so is ever recorded on T. Only Philox is typed as `other`.
template <Typing kTyping, class T>
consteval bool takes() {
  constexpr bool kIsInteger = kIsNumber<T> && !kIsReal<T>;
  switch (kTyping) {
    case Typing::other:
      return __is_same(T, u32);
    case Typing::floating:
    case Typing::rounding:
    case Typing::classify:
      return kIsReal<T>;
    case Typing::bitwise:
      return kIsInteger || __is_same(T, b8);
    case Typing::integral:
      return kIsInteger;
    default:
      return kIsNumber<T>;
  }
}

template <class Function, int kOperands, Typing kTyping, class T>
void add_map(cpu::MapLoop*& entry) {
  using Result =
      std::conditional_t<kTyping == Typing::classify || kTyping == Typing::comparison, b8, T>;
  if constexpr (!takes<kTyping, T>()) {
    return;
  } else if constexpr (kOperands == 1) {
    entry = map_loop<Function, Result, T>;
  } else if constexpr (kOperands == 2) {
    entry = map_loop<Function, Result, T, T>;
  } else {
    entry = map_loop<Function, Result, T, T, T>;
  }
}

template <class T>
void streaming_loop(void* result, i64 count, const void* block, const void* /*second*/,
                    const void* /*third*/, unsigned /*uniform*/) {
  T* const to = static_cast<T*>(result);
  for (i64 at = 0, next = lanes_to_align(to); at < count; at = next, next += kLanes) {
    const int live = lesser(next, count) - at;
    store_streaming(to + at, load(static_cast<const InBlock<T>*>(block) + at, live), live);
  }
}

template <class T>
void counting_loop(void* result, i64 count, i64 start, i64 step) {
  Vec<T> numbers = add(splat<T>(start), multiply(lane_numbers<T>(), splat<T>(step)));
  for_each_vector<true>(
      count, BRAZEN_STEP(at, live) {
        store(static_cast<T*>(result) + at, numbers, live);
        numbers = add(numbers, splat<T>(u64(step) * kLanes));
      });
}

template <class T>
void check_loop(void* result, i64 count, const void* indices, i64 bound, i64* status) {
  Reader<T> reader(indices, false);
  for_each_vector<false>(
      count, BRAZEN_STEP(at, live) {
        store(static_cast<T*>(result) + at, check_index(reader.next(live), bound, live, status),
              live);
      });
}

template <class T>
void add_maps_of(cpu::LoopTable& table, int place) {
  const auto entry = [&](Op op) -> cpu::MapLoop*& { return table.maps[int(op)][place]; };
#define BRAZEN_ADD_MAP(name, operands, typing, ...) \
  add_map<Function_##name, operands, Typing::typing, T>(entry(Op::name));
  BRAZEN_ELEMENTWISE_OPS(BRAZEN_ADD_MAP)
  BRAZEN_INTERNAL_OPS(BRAZEN_ADD_MAP)
#undef BRAZEN_ADD_MAP
  table.streaming[place] = streaming_loop<T>;
  if constexpr (kIsHalf<T>) {
    table.widening[place] = map_loop<Cast<f32, f32>, f32, T>;
    table.narrowing[place] = map_loop<Cast<f32, f32>, T, f32>;
  } else {
    entry(Op::where) = map_loop<Function_where, T, b8, T, T>;
  }
  if constexpr (__is_same(T, i64))
    entry(Op::narrow_index) = map_loop<Function_narrow_index, i32, T>;
  if constexpr (__is_same(T, i32) || __is_same(T, i64)) table.checks[place] = check_loop<T>;
  if constexpr (__is_same(T, i32) || __is_same(T, i64) || __is_same(T, u32))
    table.counting[place] = counting_loop<T>;
}

inline void add_maps(cpu::LoopTable& table) {
  for_each_type([&]<class To>(int to) {
    if constexpr (kIsBuiltHere<To>) add_maps_of<To>(table, to);
    for_each_type([&]<class From>(int from) {
      if constexpr (!kIsHalf<From> && kIsBuiltHere<To, From>)
        table.casts[to][from] = map_loop<Cast<To, From>, InBlock<To>, From>;
    });
  });
}

}  // namespace
}  // namespace brazen::prelude
