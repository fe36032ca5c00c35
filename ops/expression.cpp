#include "ops/expression.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/custom.h"
#include "ops/expression/arguments.h"
#include "ops/expression/text.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/views.h"

namespace brazen {

using expression::CallTypes;
using expression::Text;

struct Elementwise::Definition : std::enable_shared_from_this<Definition> {
  std::vector<expression::Argument> arguments;
  std::vector<std::string> names;  // of the arguments, and then "dout" and "out"
  std::optional<DType> dtype;
  Site site;
  std::unique_ptr<Text> forward;
  std::vector<std::unique_ptr<Text>> gradients;  // by argument; null where there is none
  bool reads_result = false;

  // The result, with gradients that reach the operands by their expressions and no other way.
  Array with_gradients(const NodeRef& value, std::span<const NodeRef> parameters,
                       std::span<const Operand> operands, CallTypes types) {
    std::vector<Array> ruled;
    std::vector<Array> unruled;
    unsigned places = 0;  // of the ruled ones
    for (std::size_t place = 0; place < operands.size(); ++place) {
      if (operands[place].is_scalar() || !is_float(parameters[place]->dtype)) continue;
      if (gradients[place]) {
        // The broadcast's own rule then sums the gradient.
        ruled.emplace_back(nodes::broadcast(parameters[place], value->shape));
        places |= 1U << place;
      } else {
        unruled.push_back(operands[place].array());
      }
    }
    Array result(value);
    if (!unruled.empty()) {
      const auto refuse = [self = shared_from_this()](auto, auto) { return self->refuse(); };
      result = with_gradient({&result, 1}, unruled, {}, refuse)[0];
    }
    if (ruled.empty()) return result;
    // The refusal is one more input, which backward reaches only if it leads to a target.
    const bool has_refusal = !unruled.empty();
    if (has_refusal) ruled.push_back(result);
    std::vector<Array> saved(parameters.begin(), parameters.end());
    if (reads_result) saved.push_back(result);
    const auto rule = [self = shared_from_this(), places, has_refusal, types](
                          std::span<const Array> given, std::span<const Array> kept) {
      std::vector<std::optional<Array>> parts = self->backward(given[0], kept, places, types);
      if (has_refusal) parts.emplace_back(given[0]);
      return parts;
    };
    return with_gradient({&result, 1}, ruled, saved, rule)[0];
  }

  std::vector<std::optional<Array>> refuse() const {
    std::vector<std::string_view> missing;
    for (std::size_t place = 0; place < arguments.size(); ++place) {
      const bool may_be_float = is_float(arguments[place].declared.value_or(DType::float32));
      if (!gradients[place] && may_be_float) missing.push_back(names[place]);
    }
    fail<NotImplementedError>(
        "the elementwise op made at {} has no gradient expression for '{}'; give one in grad, or "
        "detach the argument",
        to_string(site), fmt::join(missing, "' or '"));
  }

  std::vector<std::optional<Array>> backward(const Array& given, std::span<const Array> saved,
                                             unsigned places, CallTypes types) {
    std::vector<NodeRef> parameters;
    for (const Array& each : saved) {
      parameters.push_back(nodes::convert(each, widen_half(each.dtype())));
    }
    parameters.insert(parameters.begin() + std::ssize(arguments),
                      nodes::convert(given, widen_half(given.dtype())));
    std::vector<std::optional<Array>> parts;
    for (std::size_t place = 0; place < arguments.size(); ++place) {
      if ((places >> place & 1) == 0) continue;
      NodeRef part = gradients[place]->record(names, parameters, types.common, literals(types));
      parts.emplace_back(Array(nodes::broadcast(std::move(part), given.shape())));
    }
    return parts;
  }

  DType literals(CallTypes types) const {
    const auto is_double = [](const auto& each) { return each.declared == DType::float64; };
    const bool has_double = dtype == DType::float64 || std::ranges::any_of(arguments, is_double);
    return has_double ? DType::float64 : types.floating;
  }
};

Elementwise::Elementwise(std::string expression, std::string_view arguments,
                         ElementwiseOptions options, Site site)
    : definition_(std::make_shared<Definition>()) {
  const Recording recording("elementwise", site);
  Definition& own = *definition_;
  own.arguments = expression::parse_arguments(arguments);
  own.names = argument_names();
  own.dtype = options.dtype;
  own.site = detail::recording_site;
  const auto make_text = [&](std::string text, std::string_view role) {
    return std::make_unique<Text>(
        std::move(text), options.header,
        fmt::format("the {} of the op made at {}", role, to_string(own.site)));
  };
  own.forward = make_text(std::move(expression), "expression");
  own.gradients.resize(own.names.size());
  for (auto& [name, text] : options.grad) {
    const auto place = std::ranges::find(own.names, name);
    if (place == own.names.end()) {
      fail<ValueError>("grad names '{}', but the arguments are {}", name,
                       fmt::join(own.names, ", "));
    }
    std::unique_ptr<Text>& gradient = own.gradients[place - own.names.begin()];
    gradient = make_text(std::move(text), fmt::format("gradient for '{}'", name));
    own.reads_result |= gradient->mentions("out");
  }
  own.names.insert(own.names.end(), {"dout", "out"});
}

std::vector<std::string> Elementwise::argument_names() const {
  return {std::from_range,
          definition_->arguments | std::views::transform(&expression::Argument::name)};
}

Array Elementwise::operator()(std::span<const Operand> operands) const {
  Definition& own = *definition_;
  const Recording recording("elementwise", operands.empty() ? own.site : operands[0].site(),
                            own.dtype ? amp::Rule::untouched : amp::Rule::plain);
  if (operands.size() != own.arguments.size()) {
    fail<TypeError>("the op takes {} arguments ({}), but got {}", own.arguments.size(),
                    fmt::join(argument_names(), ", "), operands.size());
  }
  const CallTypes types = expression::call_types(own.arguments, operands);
  Shape shape;
  std::vector<NodeRef> parameters;
  parameters.reserve(operands.size());
  for (const auto& [argument, operand] : std::views::zip(own.arguments, operands)) {
    if (!operand.is_scalar()) shape = broadcast_shapes(shape, operand.shape());
    parameters.push_back(
        nodes::convert(operand, argument.declared.value_or(widen_half(types.common))));
  }

  const DType int_result = own.dtype.value_or(expression::result_dtype(types, DType::int32));
  NodeRef value = own.forward->record(own.names, parameters, types.common, own.literals(types),
                                      is_integer(int_result) ? int_result : DType::int32);
  DType dtype = own.dtype.value_or(expression::result_dtype(types, value->dtype));
  if (Recording::widens_half()) dtype = widen_half(dtype);
  value = nodes::broadcast(nodes::cast(std::move(value), dtype), shape);
  for (const NodeRef& parameter : parameters) {
    if (value.get() == parameter.get()) value = nodes::identity(value);
    if (!value->is_placed) value = nodes::beside(std::move(value), *parameter);
  }

  const bool passes_gradient = is_float(dtype) && !flags().no_grad && shape.element_count() != 0;
  Array result =
      passes_gradient ? own.with_gradients(value, parameters, operands, types) : Array(value);
  // An assignment records the ops that AMP has seen again, and must stop here either way.
  if (flags().amp_reg != 0 && result.node() == value.get()) result = Array(nodes::identity(value));
  const auto is_bfloat16 = [](const Operand& operand) {
    return operand.dtype() == DType::bfloat16;
  };
  const auto brain_float = std::ranges::find_if(operands, is_bfloat16);
  if (brain_float != operands.end() && (flags().amp_reg & amp::kPreferHalf) != 0) {
    return recording.finish(std::move(result), *brain_float);
  }
  return recording.finish(std::move(result));
}

}  // namespace brazen
