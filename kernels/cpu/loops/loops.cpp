#include "kernels/cpu/loops/loops.h"

#include <fmt/format.h>

#include <utility>

#include "core/error.h"
#include "kernels/cpu/loops/table.h"

namespace brazen::cpu {
namespace {

template <Isa kIsa>
void add_every_width(LoopTable& table) {
  add_loops<kIsa, 1>(table);
  add_loops<kIsa, 2>(table);
  add_loops<kIsa, 4>(table);
  add_loops<kIsa, 8>(table);
}

const LoopTable& table() {
  static constinit LoopTable loops{};
  [[maybe_unused]] static const bool is_filled = [] {
    [[maybe_unused]] const Isa isa = active_isa();
#ifdef __x86_64__
    if (isa == Isa::avx512) return add_every_width<Isa::avx512>(loops), true;
    if (isa == Isa::avx2) return add_every_width<Isa::avx2>(loops), true;
#endif
    return add_every_width<Isa::baseline>(loops), true;
  }();
  return loops;
}

int place(DType dtype) { return std::to_underlying(dtype); }

template <class Loop>
Loop* existing(Loop* loop, std::string_view what, DType dtype) {
  if (loop == nullptr) throw Error(fmt::format("no loop computes {} of {}", what, name(dtype)));
  return loop;
}

}  // namespace

MapLoop* map_loop(Op op, DType dtype) {
  return existing(table().maps[std::to_underlying(op)][place(block_type(dtype))], name(op), dtype);
}

MapLoop* cast_loop(DType to, DType from) {
  return existing(table().casts[place(to)][place(block_type(from))], "a cast", from);
}

MapLoop* widening_loop(DType half) {
  return existing(table().widening[place(half)], "a load", half);
}

MapLoop* narrowing_loop(DType half) {
  return existing(table().narrowing[place(half)], "a store", half);
}

MapLoop* streaming_loop(DType dtype) {
  return existing(table().streaming[place(dtype)], "a store", dtype);
}

void finish_streaming() {
#ifdef __x86_64__
  __builtin_ia32_sfence();
#endif
}

CountingLoop* counting_loop(DType dtype) {
  return existing(table().counting[place(dtype)], "positions", dtype);
}

CheckLoop* check_loop(DType dtype) {
  return existing(table().checks[place(dtype)], "a check", dtype);
}

const Accumulator& accumulator(Op reduction, DType terms, DType result, Along along,
                               bool terms_are_blocks) {
  const bool is_ordered = is_float(terms) && (reduction == Op::sum || reduction == Op::prod);
  const bool is_second =
      is_arg_reduction(reduction) ? result == DType::int64 : is_ordered && terms_are_blocks;
  const int op = std::to_underlying(reduction) - std::to_underlying(Op::sum);
  const Accumulator& found =
      (along == Along::row ? table().rows
                           : table().columns)[op][place(block_type(terms))][is_second];
  existing(found.begin, name(reduction), terms);
  return found;
}

}  // namespace brazen::cpu
