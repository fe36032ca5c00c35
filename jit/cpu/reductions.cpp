// Chooses among the prelude's accumulators and calls them.
#include <fmt/format.h>

#include "jit/cpu/statements.h"

namespace brazen::jit {
namespace {

std::string_view combiner(Op op) {
  switch (op) {
    case Op::add:
      return "Add";
    case Op::multiply:
      return "Multiply";
    case Op::maximum:
      return "Maximum";
    case Op::minimum:
      return "Minimum";
    case Op::bitwise_or:
      return "Any";
    default:
      return "All";
  }
}

std::string accumulator(int id, const Instruction& reduction) {
  return fmt::format("{}{}", name(reduction.op), id);
}

bool is_row(const Symbols& symbols, const Instruction& reduction) {
  return contains(symbols.schedule.vector_axes, reduction.axis);
}

std::string column(const Symbols& symbols, const Instruction& reduction) {
  return symbols.within_strip(symbols.schedule.vector_axis_of(reduction.axes));
}

}  // namespace

std::string begin_reduction(Symbols& symbols, int id) {
  const Phase& phase = symbols.schedule.phase;
  const Instruction& reduction = phase[id];
  const DType term_dtype = phase[reduction.operand_slots[0]].dtype;
  const Op op = combining_op(reduction.op, term_dtype);
  const std::string object = accumulator(id, reduction);
  const std::string_view result_type = Symbols::type(reduction.dtype);
  std::string kind = "Reduce";
  std::string types = fmt::format("{}, {}", combiner(op), Symbols::type(term_dtype));
  std::string arguments = fmt::format("identity_of<{}>()", types);
  std::string preamble;
  if (is_arg_reduction(reduction.op)) {
    kind = "Search";
    types += fmt::format(", {}", result_type);
  }

  if (is_row(symbols, reduction)) {
    kind = "Row" + kind;
    if (reduction.has_fixed_order()) {
      preamble = fmt::format("RowMemory<{}> {}_memory;\n", result_type, object);
      arguments += fmt::format(", {}_memory", object);
    }
  } else {
    kind = "Column" + kind;
    const Region& region = symbols.geometry.accumulators.at(id);
    const int strip = symbols.schedule.vector_axis_of(reduction.axes);
    arguments +=
        ", " + symbols.scratch(object + "_memory", fmt::format("Scratch<{}>", result_type), region);
    arguments +=
        strip == kNone ? ", 1" : fmt::format(", {} - {}", symbols.end(strip), symbols.first(strip));
    if (reduction.has_fixed_order() || is_arg_reduction(reduction.op)) {
      arguments += ", " + symbols.size(region.pitch, "pitch");
    }
    if (reduction.has_fixed_order()) types += fmt::format(", {}", reduction.combines_blocks);
  }

  if (reduction.has_fixed_order()) {
    const Axis& axis = phase.space.axes[reduction.axis];
    kind = "Ordered" + kind;
    arguments += ", " + symbols.extent(reduction.axis);
    const Size length = axis.block_axis == kNone ? axis.extent : axis.run_length;
    // Only whether it is short matters, and a constant saves asking at every term.
    const bool is_long = symbols.schedule.has_stretches && !at_most(length, kShortExtent);
    arguments += ", " + (is_long ? "kBlock" : symbols.size(length));
  }
  return fmt::format("{}{}<{}> {}({});", preamble, kind, types, object, arguments);
}

std::string accumulate(Symbols& symbols, int id) {
  const Instruction& reduction = symbols.schedule.phase[id];
  // With no edges a stretch starts with the row or with a strip, which has whole steps. So only the
  // first vector of a step can begin a block.
  if (symbols.vector.number != 0 && symbols.vector.stretch->edges.empty() &&
      reduction.has_fixed_order() && is_row(symbols, reduction)) {
    return fmt::format("{}.add_within_block({});", accumulator(id, reduction),
                       symbols.value(reduction.operand_slots[0]));
  }
  return fmt::format(
      "{}.add({}, {}, {});", accumulator(id, reduction), symbols.value(reduction.operand_slots[0]),
      symbols.position(reduction.axis),
      is_row(symbols, reduction) ? std::string(symbols.live()) : column(symbols, reduction));
}

std::string end_term(int id, const Instruction& reduction) {
  if (!reduction.has_fixed_order()) return "";
  return fmt::format("{}.end_term({});", accumulator(id, reduction),
                     Names::position(reduction.axis));
}

std::string reduction_result(Symbols& symbols, int id) {
  const Instruction& reduction = symbols.schedule.phase[id];
  return fmt::format("{}.result({})", accumulator(id, reduction),
                     is_row(symbols, reduction) ? "" : column(symbols, reduction));
}

}  // namespace brazen::jit
