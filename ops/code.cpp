#include "ops/code.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "core/view.h"
#include "ops/code_recorder.h"
#include "ops/host.h"
#include "ops/overwriting.h"
#include "ops/recording.h"
#include "ops/writing.h"

namespace brazen {
namespace {

CodeRecorder with_inputs(const std::vector<Array>& inputs, std::size_t output_count) {
  if (output_count == 0) fail<ValueError>("it needs at least one output");
  CodeRecorder recorder(inputs.size() + output_count);
  for (const Array& input : inputs) recorder.add_input(*input.node());
  return recorder;
}

NodeRef record(CodeRecorder& recorder, const Code& source) {
  const DeviceId device = recorder.device();
  const jit::CodeDefinition definition =
      device.is_cuda() ? jit::CodeDefinition{source.cuda_header, source.cuda_src,
                                             source.cuda_grad_src, source.flags}
                       : jit::CodeDefinition{source.cpu_header, source.cpu_src, source.cpu_grad_src,
                                             source.flags};
  if (definition.body.empty()) {
    fail<ValueError>("it would run on {}, but has no {}_src: write one, or set use_cuda={}",
                     to_string(device), device.is_cuda() ? "cuda" : "cpu",
                     device.is_cuda() ? 0 : 1);
  }
  jit::CodeCall& call = recorder.call();
  if (std::ssize(definition.gradients) > call.input_count) {
    fail<ValueError>("it has {} gradient sources for {} inputs", definition.gradients.size(),
                     call.input_count);
  }
  call.data.assign(source.data.begin(), source.data.end());
  NodeRef node = recorder.record(definition, device);
  if (std::ranges::any_of(call.outputs(), &jit::CodeArray::is_capacity))
    sync(std::array{Array(node)}, Wait::no);
  return node;
}

// Each output is written back whole, so of two that share an element, one would undo the other.
void refuse_overlaps(const std::vector<Array>& outputs) {
  for (auto first = outputs.begin(); first != outputs.end(); ++first) {
    const Array base = first->base();
    const auto shares_base = [&](const Array& other) { return other.base().is_same(base); };
    if (std::any_of(outputs.begin(), first, shares_base) ||
        std::none_of(first + 1, outputs.end(), shares_base))
      continue;
    const FlagScope on_host({});
    const NodeRef numbered = nodes::reshape(nodes::iota(base.size()), base.shape());
    std::vector<std::int64_t> positions;
    for (const Array& output : outputs | std::views::filter(shares_base)) {
      positions.append_range(to_vector<std::int64_t>(Array(replay(output.view_steps(), numbered))));
    }
    std::ranges::sort(positions);
    if (std::ranges::adjacent_find(positions) != positions.end())
      fail<ValueError>("output {} and a later one share elements; pass their base once",
                       first - outputs.begin());
  }
}

}  // namespace

Array code(const Shape& shape, DType dtype, const std::vector<Array>& inputs, const Code& source,
           Site site) {
  const Recording recording("code", site);
  CodeRecorder recorder = with_inputs(inputs, 1);
  recorder.add_output(dtype, shape);
  return recording.finish(code_output(record(recorder, source), recorder.call(), 0));
}

std::vector<Array> code(const std::vector<Shape>& shapes, const std::vector<DType>& dtypes,
                        const std::vector<Array>& inputs, const Code& source, Site site) {
  const Recording recording("code", site);
  if (shapes.size() != dtypes.size())
    fail<ValueError>("it has {} shapes, but {} dtypes", shapes.size(), dtypes.size());
  CodeRecorder recorder = with_inputs(inputs, shapes.size());
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    recorder.add_output(dtypes[number], shapes[number]);
  }
  const NodeRef node = record(recorder, source);
  std::vector<Array> outputs;
  outputs.reserve(shapes.size());
  for (int number = 0; number < std::ssize(shapes); ++number) {
    outputs.push_back(recording.finish(code_output(node, recorder.call(), number)));
  }
  return outputs;
}

void code(const std::vector<Array>& inputs, const std::vector<Array>& outputs, const Code& source,
          Site site) {
  const Recording recording("code", site);
  CodeRecorder recorder = with_inputs(inputs, outputs.size());
  for (const Array& output : outputs) {
    // One that cannot be written must say so before any other is.
    if (output.is_view()) Destination{output};
    recorder.add_in_place(*output.node());
  }
  refuse_overlaps(outputs);
  const NodeRef node = record(recorder, source);
  for (int number = 0; const Array& output : outputs) {
    overwrite(recording, output, Array(code_output(node, recorder.call(), number++)));
  }
}

void set_compile_flags(const Array& output, const std::vector<std::string>& flags) {
  std::vector<NodeRef> operands = {output.share_node()};
  Op reader = Op::reshape;
  while (reader != Op::code && !operands.empty()) {
    reader = operands[0]->op;
    if (reader != Op::code && reader != Op::code_result && reader != Op::reshape) break;
    operands = pending_operands(*operands[0]);
  }
  constexpr std::string_view kAdvice = "pass the options to code() itself";
  if (reader != Op::code || operands.empty())
    fail<ValueError>("compile_options: the array is not a code op's pending output; {}", kAdvice);
  jit::CodeCall& call = jit::call_of(*operands[0]);
  std::unique_lock lock(call.lock);
  const std::shared_ptr<jit::Program> old = call.program;
  lock.unlock();
  jit::CodeDefinition definition = old->definition();
  definition.flags = flags;
  const auto program = jit::Program::find(definition, old->signature(), old->device());
  lock.lock();
  if (call.has_started) fail<ValueError>("compile_options: the code op has run; {}", kAdvice);
  call.program = program;
}

}  // namespace brazen
