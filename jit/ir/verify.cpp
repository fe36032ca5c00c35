#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/error.h"
#include "jit/ir/kernel.h"

namespace brazen::jit {
namespace {

std::size_t expected_operands(const Instruction& value) {
  if (value.op == Op::expression) return value.operand_slots.size();
  if (value.code == Code::map) {
    return value.op == Op::where ? 3 : std::max(1, info(value.op).operand_count);
  }
  return value.code == Code::gather || value.is_reduce() || value.is_store() ? 1 : 0;
}

bool is_index_type(DType dtype) { return dtype == DType::int32 || dtype == DType::int64; }

bool is_well_typed(const Phase& phase, const Instruction& value) {
  const auto operand = [&](int slot) { return phase[value.operand_slots[slot]].dtype; };
  if (value.code == Code::position)
    return is_index_type(value.dtype) || value.dtype == DType::uint32;
  if (value.code == Code::in_range) return value.dtype == DType::boolean;
  if (value.code == Code::gather) return is_index_type(operand(0));
  if (value.op == Op::expression) return !is_half(value.dtype);
  if (value.operands().empty() || value.op == Op::cast) return true;
  if (is_arg_reduction(value.op) || value.op == Op::narrow_index) return is_index_type(value.dtype);
  if (value.op == Op::where) {
    return operand(0) == DType::boolean && operand(1) == value.dtype && operand(2) == value.dtype;
  }
  for (int slot = 1; slot < std::ssize(value.operands()); ++slot) {
    if (operand(slot) != operand(0)) return false;
  }
  if (value.has_fixed_order() && is_half(value.dtype)) return false;
  const Typing typing = info(value.op).typing;
  const bool is_predicate = typing == Typing::classify || typing == Typing::comparison;
  return value.dtype == (is_predicate ? DType::boolean : operand(0));
}

const char* find_fault(const Phase& phase, int id, const std::set<int>& written) {
  const Instruction& value = phase[id];
  if (value.operands().size() != expected_operands(value)) return "has the wrong operand count";
  for (const int operand : value.operands()) {
    if (operand >= id || phase[operand].is_store())
      return "reads something that is not a value yet";
  }
  if (!is_well_typed(phase, value)) return "has the wrong dtype";
  if (std::cmp_greater(std::bit_width(value.loop_axes()), phase.space.axes.size()))
    return "names an unknown axis";
  if (value.is_store() && value.axes != phase.space.axes_of(value.index)) {
    return "writes several values to one element";
  }
  if (value.is_access() && !value.is_store() && written.contains(value.source)) {
    return "reads an array that the same phase writes";
  }
  return nullptr;
}

}  // namespace

void verify(const Phase& phase) {
  std::set<int> written;
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store()) written.insert(value.source);
  }
  for (int id = 0; id < phase.size(); ++id) {
    if (const char* fault = find_fault(phase, id, written)) {
      throw Error(fmt::format("internal error: %{} {} in\n{}", id, fault, to_string(phase)));
    }
  }
}

}  // namespace brazen::jit
