#include "ops/code_recorder.h"

#include <algorithm>
#include <limits>

#include "ops/recording.h"

namespace brazen {

CodeRecorder::CodeRecorder(std::size_t array_count) {
  if (array_count > kMostCodeArrays)
    fail<ValueError>("it has {} arrays, and the limit is {}", array_count, kMostCodeArrays);
  call_->arrays.reserve(array_count);
  operands_.reserve(array_count + 1);
  operands_.push_back(nullptr);  // for the call itself
}

int CodeRecorder::add_operand(Node& node) {
  if (node.is_placed && !(placed_ && placed_->is_cuda())) placed_ = node.device;
  if (node.shape.element_count() == 0) return 0;
  operands_.push_back(&node);
  return static_cast<int>(operands_.size()) - 1;
}

void CodeRecorder::add_input(Node& input) {
  call_->arrays.push_back({input.dtype, input.shape, add_operand(input)});
  ++call_->input_count;
}

void CodeRecorder::add_output(DType dtype, Shape shape) {
  const bool is_capacity =
      shape.rank() != 0 && shape[0] < 0 && shape[0] != std::numeric_limits<std::int64_t>::min();
  if (is_capacity) shape[0] = -shape[0];
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
    fail<ValueError>("only a first extent can be negative, as a capacity; got {}",
                     to_string(shape));
  checked_byte_count(shape, item_size(dtype));
  call_->arrays.push_back({dtype, shape, 0, is_capacity});
}

void CodeRecorder::add_in_place(Node& old) {
  const auto inputs = std::span(call_->arrays).first(call_->input_count);
  const auto is_old = [&](const jit::CodeArray& array) { return operands_[array.slot] == &old; };
  const auto same = std::ranges::find_if(inputs, is_old);
  const bool is_shared = same != inputs.end() && std::ranges::none_of(call_->outputs(), is_old);
  call_->arrays.push_back({old.dtype, old.shape, is_shared ? same->slot : add_operand(old)});
}

NodeRef CodeRecorder::record(const jit::CodeDefinition& definition, DeviceId device) {
  jit::CodeSignature signature{
      .arrays = {}, .input_count = call_->input_count, .checks_bounds = flags().check_bounds};
  signature.arrays.reserve(call_->arrays.size());
  for (const jit::CodeArray& array : call_->arrays) {
    signature.arrays.push_back({array.dtype, array.shape.rank()});
    std::int64_t reach = 1;  // An empty array has extents and strides too.
    for (const std::int64_t extent : array.shape) {
      reach =
          std::min<std::int64_t>(reach, 1LL << 31) * std::clamp<std::int64_t>(extent, 1, 1LL << 31);
    }
    signature.has_wide_indices |= reach > std::numeric_limits<std::int32_t>::max();
  }
  try {
    call_->program = jit::Program::find(definition, signature, device);
  } catch (const ValueError& error) {
    fail<ValueError>("{}", error.what());
  }
  const NodeRef call = make_stored_node(DType::boolean, Shape(), call_);
  operands_[0] = call.get();
  const jit::CodeArray& first = call_->outputs()[0];
  NodeRef node = call_->has_results() ? make_node(Op::code, DType::float32, Shape(), operands_)
                                      : make_node(Op::code, first.dtype, first.shape, operands_);
  node->device = device;
  node->is_placed = placed_.has_value();
  return node;
}

NodeRef code_output(const NodeRef& node, const jit::CodeCall& call, int number) {
  if (!call.has_results()) return node;
  const jit::CodeArray& output = call.outputs()[number];
  const Shape& shape = output.is_capacity
                           ? static_cast<jit::CodeResults&>(*node->value).shapes[number]
                           : output.shape;
  NodeRef result = make_node(Op::code_result, output.dtype, shape, {node.get()}, {.axis = number});
  result->device = node->device;
  return result;
}

}  // namespace brazen
