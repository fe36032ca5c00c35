#include <fmt/format.h>

#include "jit/ir/kernel.h"

namespace brazen::jit {
namespace {

std::string axis_name(int axis) { return fmt::format("i{}", axis); }

std::string array_name(int source) {
  return source < 0 ? fmt::format("temporary{}", temporary_number(source))
                    : fmt::format("node{}", source);
}

std::string print_value(const Phase& phase, const Instruction& value) {
  const std::string index =
      value.has_index() ? phase.space.print(
                              value.index, [](Size size) { return to_string(size); }, axis_name)
                        : "";
  std::string operands;
  for (const int operand : value.operands()) operands += fmt::format(" %{}", operand);
  switch (value.code) {
    case Code::constant:
      return fmt::format("constant {:#x}", value.bits);
    case Code::parameter:
      return "parameter " + array_name(value.source);
    case Code::position:
      return "position " + index;
    case Code::in_range:
      return fmt::format("0 <= {} < {}", index, to_string(value.bound));
    case Code::load:
      return fmt::format("load {}[{}]", array_name(value.source), index);
    case Code::gather:
      return fmt::format("gather {}[{} +{} * {}]", array_name(value.source), index, operands,
                         to_string(value.stride));
    case Code::map:
      return fmt::format("{}{}", name(value.op), operands);
    case Code::reduce:
      return fmt::format("{}{} over {}{}", name(value.op), operands, axis_name(value.axis),
                         value.combines_blocks ? " (blocks)" : "");
    case Code::store:
      return fmt::format("store{} to {}[{}]", operands, array_name(value.source), index);
  }
  return {};
}

}  // namespace

std::string to_string(const Phase& phase) {
  std::string text;
  for (const int axis : members(phase.used_axes())) {
    if (axis >= std::ssize(phase.space.axes)) break;  // the verifier prints faulty phases
    const Axis& loop = phase.space.axes[axis];
    text += fmt::format("axis {} < {}", axis_name(axis), to_string(loop.extent));
    if (!loop.extent.constant()) text += fmt::format(" (now {})", loop.extent.hint());
    if (loop.block_axis != kNone) text += " in block " + axis_name(loop.block_axis);
    text += '\n';
  }
  for (int id = 0; id < phase.size(); ++id) {
    text += fmt::format("%{}: {} = {}\n", id, info(phase[id].dtype).short_name,
                        print_value(phase, phase[id]));
  }
  return text;
}

}  // namespace brazen::jit
