#include "ops/custom.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "ops/custom_call.h"
#include "ops/elementwise.h"
#include "ops/nodes.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

// The value of a custom_call, whose operands are the inputs and then the saved arrays.
struct Call : Buffer {
  GradientFunction rule;
  std::size_t input_count = 0;
  std::vector<std::pair<Shape, DType>> outputs;
  std::map<std::size_t, int> saved_outputs;  // by position among the saved arrays
};

NodeRef result_of(const NodeRef& call, int number, const NodeRef& value) {
  if (!is_inexact(value->dtype)) return value;
  return make_node(Op::custom_result, value->dtype, value->shape, {value.get(), call.get()},
                   {.axis = number});
}

}  // namespace

std::vector<Array> with_gradient(std::span<const Array> outputs, std::span<const Array> inputs,
                                 std::span<const Array> saved, GradientFunction rule, Site site) {
  const Recording recording("Function", site);
  const auto call = std::make_shared<Call>();
  call->rule = std::move(rule);
  call->input_count = inputs.size();
  std::vector<Node*> operands;
  for (const Array& input : inputs) operands.push_back(input.node());
  for (const Array& output : outputs) call->outputs.emplace_back(output.shape(), output.dtype());
  for (std::size_t number = 0; number < saved.size(); ++number) {
    operands.push_back(saved[number].node());
    const auto output = std::ranges::find(outputs, operands.back(), &Array::node);
    if (output != outputs.end())
      call->saved_outputs[number] = static_cast<int>(output - outputs.begin());
  }
  // It is stored from the start, so that it only remembers its operands and no kernel sees them.
  const NodeRef node = make_node(Op::custom_call, DType::float32, Shape(), operands);
  node->keeps_value = true;
  store(*node, call);
  std::vector<Array> results;
  results.reserve(outputs.size());
  for (int number = 0; number < std::ssize(outputs); ++number) {
    results.push_back(recording.finish(result_of(node, number, outputs[number].share_node())));
  }
  return results;
}

std::vector<std::optional<Array>> apply_custom_rule(Ancestry& ancestry, int position,
                                                    const std::map<int, Array>& of_results) {
  const NodeRef node = ancestry.value(position);
  const auto& call = *std::static_pointer_cast<Call>(node->value);
  const std::vector<int>& operands = ancestry[position].operands;
  std::vector<Array> gradients;
  for (int number = 0; const auto& [shape, dtype] : call.outputs) {
    const auto given = of_results.find(number++);
    gradients.emplace_back(given != of_results.end() ? nodes::identity(given->second.share_node())
                                                     : nodes::filled(shape, 0, dtype));
  }
  std::vector<Array> saved;
  for (std::size_t slot = call.input_count; slot < operands.size(); ++slot) {
    const NodeRef value = ancestry.value(operands[slot]);
    // A saved output has this rule for its own gradient, which a second derivative needs.
    const auto output = call.saved_outputs.find(saved.size());
    saved.emplace_back(output == call.saved_outputs.end() ? nodes::identity(value)
                                                          : result_of(node, output->second, value));
  }
  std::vector<std::optional<Array>> parts = call.rule(gradients, saved);
  if (parts.size() != call.input_count) {
    fail<ValueError>("the Function at {} has {} inputs, but gave {} gradients",
                     to_string(node->site), call.input_count, parts.size());
  }
  for (std::size_t slot = 0; slot < parts.size(); ++slot) {
    const Node& input = *ancestry[operands[slot]].node;
    std::optional<Array>& part = parts[slot];
    if (!part) continue;
    if (part->shape() != input.shape) {
      fail<ValueError>("the Function at {} gave a gradient of shape {} for an input of shape {}",
                       to_string(node->site), to_string(part->shape()), to_string(input.shape));
    }
    part = astype(*part, widen_half(input.dtype));
  }
  return parts;
}

}  // namespace brazen
