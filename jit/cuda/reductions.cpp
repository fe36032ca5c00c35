// Sets up the prelude's accumulators and calls them. A reduction whose result has lanes has one
// accumulator for each.
#include <fmt/format.h>

#include <algorithm>

#include "jit/cuda/statements.h"

namespace brazen::jit {
namespace {

// The digits of a pairwise counter. Few serve nearly every loop, and they take local memory.
constexpr int kFewLevels = 12;
constexpr int kAllLevels = 63;

std::string accumulator(const CudaSymbols& symbols, int id) {
  return fmt::format("{}{}", name(symbols.phase[id].op), id);
}

std::string own(const CudaSymbols& symbols, int id) {
  return symbols.has_lanes(symbols.phase[id].axes) ? "[lane]" : "[0]";
}

// Such as "EACH_LANE sum4[lane]".
std::string each_accumulator(const CudaSymbols& symbols, int id) {
  return (symbols.has_lanes(symbols.phase[id].axes) ? "EACH_LANE " : "") +
         accumulator(symbols, id) + own(symbols, id);
}

bool is_row(const CudaSymbols& symbols, int id) {
  return symbols.has_lanes(only(symbols.phase[id].axis));
}

std::string operation(const Phase& phase, const Instruction& reduction) {
  const Op op = reduction.op;
  std::string_view kind = op == Op::sum ? "Sum" : "Product";
  if (op != Op::sum && op != Op::prod)
    kind = op == Op::max || op == Op::argmax ? "Maximum" : "Minimum";
  std::string text = fmt::format(
      "{}<{}>", kind, CudaSymbols::register_type(phase[reduction.operand_slots[0]].dtype));
  return is_arg_reduction(op) ? fmt::format("Search<{}, {}>", text, Names::type(reduction.dtype))
                              : text;
}

bool is_pairwise(const Phase& phase, const Instruction& reduction) {
  return reduction.has_fixed_order() &&
         (reduction.combines_blocks ||
          !at_most(phase.space.axes[reduction.axis].extent, kShortExtent));
}

bool needs_levels(const CudaSymbols& symbols, int id) {
  return is_pairwise(symbols.phase, symbols.phase[id]) &&
         !(is_row(symbols, id) && symbols.layout.holds_rows);
}

}  // namespace

std::string declare_accumulator(CudaSymbols& symbols, int id, int loop) {
  const Instruction& reduction = symbols.phase[id];
  const ThreadLoop& terms = symbols.layout.loops.at(loop);
  std::string_view order = reduction.has_fixed_order() ? "left_to_right" : "any";
  if (is_pairwise(symbols.phase, reduction)) order = "pairwise";
  const std::string_view count = symbols.has_lanes(reduction.axes) ? "kLanes" : "1";
  const std::string strip =
      is_row(symbols, id) ? "Strip" : fmt::format("StripOf<Index, {}, 1, 1>", terms.terms);
  std::string text =
      fmt::format("Accumulator<{}, Order::{}, {}> {}[{}];", operation(symbols.phase, reduction),
                  order, strip, accumulator(symbols, id), count);
  if (!needs_levels(symbols, id)) return text;
  const Size steps =
      divide_up(terms.range, is_row(symbols, id) ? symbols.layout.strip.span() : terms.terms);
  return fmt::format("{}\n{} {}_levels[{}][{}];", text, Names::type(reduction.dtype),
                     accumulator(symbols, id), count,
                     at_most(steps, (1 << kFewLevels) - 1) ? kFewLevels : kAllLevels);
}

std::string add_term(CudaSymbols& symbols, int id, int loop) {
  const Instruction& reduction = symbols.phase[id];
  std::string term = symbols.read(reduction.operand_slots[0]);
  if (is_arg_reduction(reduction.op)) {
    term = fmt::format("{{{}, {}({})}}", term, Names::type(reduction.dtype),
                       symbols.coordinate(reduction.axis));
  }
  if (is_row(symbols, id)) {
    return fmt::format("EACH_LANE {}[0].add(lane, {}, {}.is_live(lane));", accumulator(symbols, id),
                       term, Names::position(reduction.axis));
  }
  return fmt::format("{0}.add(term{1}, {2}, terms{1}.is_live(term{1}));",
                     each_accumulator(symbols, id), loop, term);
}

std::string end_step(CudaSymbols& symbols, int id, int loop) {
  const std::string counter =
      fmt::format("{}_levels{}, step{}", accumulator(symbols, id), own(symbols, id), loop);
  return fmt::format("{}.end_step({});", each_accumulator(symbols, id),
                     needs_levels(symbols, id) ? counter : "");
}

std::string finish_accumulator(CudaSymbols& symbols, int id, int loop) {
  const Layout& layout = symbols.layout;
  const std::string object = accumulator(symbols, id);
  const std::string counter =
      fmt::format("{}_levels{}, share{}.steps", object, own(symbols, id), loop);
  std::string text = fmt::format("{}.finish({});", each_accumulator(symbols, id),
                                 needs_levels(symbols, id) ? counter : "");
  if (exchange_bytes(symbols, id, loop) == 0) return text;
  if (is_row(symbols, id)) {
    return fmt::format("{}\ncombine_warps<{}>({}, exchange);", text,
                       layout.members.hint() / layout.strip.threads, object);
  }
  return fmt::format("{}\ncombine_members<{}>({}, exchange, block_tasks);", text,
                     layout.block_threads, object);
}

std::string accumulated(const CudaSymbols& symbols, int id) {
  return fmt::format("{}{}.total{}", accumulator(symbols, id), own(symbols, id),
                     is_arg_reduction(symbols.phase[id].op) ? ".place" : "");
}

int exchange_bytes(const CudaSymbols& symbols, int id, int loop) {
  const Layout& layout = symbols.layout;
  const Instruction& reduction = symbols.phase[id];
  if (!layout.loops.at(loop).is_shared) return 0;
  const int widest = std::max(
      {4, item_size(reduction.dtype), item_size(symbols.phase[reduction.operand_slots[0]].dtype)});
  const int bytes = is_arg_reduction(reduction.op) ? 2 * widest : widest;
  if (is_row(symbols, id)) {
    return layout.members.is(layout.strip.threads)
               ? 0
               : bytes * layout.block_threads / layout.strip.threads;
  }
  return bytes * layout.block_threads *
         (symbols.has_lanes(reduction.axes) ? layout.strip.lanes() : 1);
}

}  // namespace brazen::jit
