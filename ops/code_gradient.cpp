// A code op's gradient is another code op, over its inputs, `dout` and its outputs.
#include <mutex>

#include "ops/code_recorder.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/recording.h"

namespace brazen {
namespace {

class CodeGradient {
 public:
  CodeGradient(Ancestry& ancestry, int position)
      : ancestry_(ancestry),
        position_(position),
        forward_(*ancestry[position].node),
        call_(jit::call_of(*operand(0))) {
    const std::lock_guard guard(call_.lock);
    program_ = call_.program;
  }

  const jit::CodeCall& call() const { return call_; }

  // What reaches one input from one output.
  Array part(int input, int output, const Array& gradient) {
    jit::CodeDefinition definition = definition_for(input);
    std::vector<NodeRef> inputs;
    for (const jit::CodeArray& array : std::span(call_.arrays).first(call_.input_count)) {
      inputs.push_back(array.slot != 0 ? operand(array.slot)
                                       : nodes::filled(array.shape, 0, array.dtype));
    }
    std::string aliases = fmt::format("@alias(dout, in{})", inputs.size());
    inputs.push_back(gradient.share_node());
    if (definition.body.contains("pout") || definition.header.contains("pout")) {
      for (int number = 0; number < std::ssize(call_.outputs()); ++number) {
        if (number == output) aliases += fmt::format("@alias(pout, in{})", inputs.size());
        aliases += fmt::format("@alias(pout{}, in{})", number, inputs.size());
        inputs.push_back(code_output(ancestry_.value(position_), call_, number));
      }
    }
    definition.aliases = aliases;

    CodeRecorder recorder(inputs.size() + 1);
    for (const NodeRef& node : inputs) recorder.add_input(*node);
    recorder.add_output(call_.arrays[input].dtype, call_.arrays[input].shape);
    recorder.call().data = call_.data;
    const NodeRef node = recorder.record(definition, forward_.device);
    node->site = forward_.site;
    return Array(node);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail<ValueError>("the code op at {} {}", to_string(forward_.site), reason);
  }

 private:
  NodeRef operand(int slot) const { return ancestry_.value(ancestry_[position_].operands[slot]); }

  jit::CodeDefinition definition_for(int input) const {
    const jit::CodeDefinition forward = program_->definition();
    if (forward.gradient_number >= 0)
      refuse("has no second derivative: wrap it in a Function whose grad can be differentiated");
    if (input >= std::ssize(forward.gradients) || forward.gradients[input].empty()) {
      refuse(fmt::format("has no {}_grad_src for input {}: write one, or detach that input",
                         forward_.device.is_cuda() ? "cuda" : "cpu", input));
    }
    return {.header = forward.header,
            .body = forward.gradients[input],
            .gradients = {},
            .flags = forward.flags,
            .gradient_number = input};
  }

  Ancestry& ancestry_;
  int position_;
  const Node& forward_;
  jit::CodeCall& call_;
  std::shared_ptr<jit::Program> program_;
};

}  // namespace

Array code_gradient(Ancestry& ancestry, int position, int slot,
                    const std::map<int, Array>& of_outputs) {
  CodeGradient rule(ancestry, position);
  const auto inputs = std::span(rule.call().arrays).first(rule.call().input_count);
  const auto input = std::ranges::find(inputs, slot, &jit::CodeArray::slot);
  if (input == inputs.end()) {
    rule.refuse(
        "writes in place over values that need a gradient: pass that array as an input too, with a "
        "gradient source, or detach it");
  }
  std::optional<Array> sum;
  for (const auto& [output, gradient] : of_outputs) {
    const Array part = rule.part(static_cast<int>(input - inputs.begin()), output, gradient);
    sum = sum ? *sum + part : part;
  }
  return sum.value();
}

}  // namespace brazen
