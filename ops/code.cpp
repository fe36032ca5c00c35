#include "ops/code.h"

#include <algorithm>
#include <mutex>

#include "ops/code_recorder.h"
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
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (std::any_of(outputs.begin(), output,
                    [&](const Array& other) { return other.is_same(*output); }))
      fail<ValueError>("output {} is given twice", output - outputs.begin());
    // One that cannot be written must say so before any other is.
    if (output->is_view()) Destination{*output};
    recorder.add_in_place(*output->node());
  }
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
