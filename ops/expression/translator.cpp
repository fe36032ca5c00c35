#include "ops/expression/translator.h"

#include <algorithm>
#include <ranges>

#include "ops/expression/operators.h"
#include "ops/syntax/macros.h"

namespace brazen::expression {
namespace {

// Beyond these, a loop is better left as a loop, and a table as a table.
constexpr int kMaxVisits = 1 << 16;
constexpr std::size_t kMaxSteps = 1024;
constexpr std::size_t kMaxSelectedElements = 16;
constexpr int kMaxDepth = 2 * syntax::kMaxNesting;

std::vector<syntax::Token> tokens_of(std::string_view text) {
  const std::vector<syntax::Token> all = syntax::tokenize(text);
  std::vector<syntax::Token> kept;
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (!is_ignored(all, place)) kept.push_back(all[place]);
  }
  return kept;
}

}  // namespace

Program translate(const Source& source) { return Translator(source).run(); }

Program Translator::run() {
  syntax::Macros macros;
  header_ = syntax::parse_header(macros.expand(tokens_of(source_.header)), {"T"});
  enter(0, 0);
  for (const Statement& constant : header_.constants) execute(constant);
  constants_ = frame_.variables;
  enter(constants_.size(), header_.functions.size());
  for (std::uint64_t place = 0; const auto& [name, dtype] : source_.parameters) {
    frame_.variables.push_back({name, {builder_.add({Op::buffer, dtype, {}, place++})}});
  }
  const Expression whole =
      syntax::parse_expression(macros.expand(tokens_of(source_.expression)), {"T"});
  Value result = evaluate(whole);
  if (builder_.dtype(result) == DType::int32) result = builder_.cast(result, source_.int_result);
  Program program = builder_.finish(result);
  if (program.size() > kMaxSteps) refuse("it takes more than {} primitives", kMaxSteps);
  return program;
}

Translator::Frame Translator::enter(std::size_t visible_constants, std::size_t visible_functions) {
  Frame frame{.types = {{"T", source_.common}},
              .visible_functions = visible_functions,
              .has_returned = builder_.constant(false, DType::boolean)};
  frame.variables.append_range(std::views::take(constants_, visible_constants));
  return std::exchange(frame_, std::move(frame));
}

void Translator::descend() {
  if (++depth_ > kMaxDepth || ++visits_ > kMaxVisits) refuse("it is too long to unroll");
}

DType Translator::type(const std::string& words) const {
  if (const auto own = frame_.types.find(words); own != frame_.types.end()) return own->second;
  if (const auto dtype = syntax::type_named(words)) return *dtype;
  refuse("'{}' is not a known type", words);
}

Translator::Binding* Translator::find(std::string_view name) {
  const auto found = std::ranges::find_last(frame_.variables, name, &Binding::name);
  return found.empty() ? nullptr : &found.front();
}

// NOLINTBEGIN(misc-no-recursion): kMaxDepth bounds it.
Value Translator::evaluate(const Expression& node) {
  descend();
  std::vector<Value> values;
  values.reserve(node.operands.size());
  for (const Expression& operand : node.operands) values.push_back(evaluate(operand));
  const Value value = apply(node, std::move(values));
  --depth_;
  return value;
}

Value Translator::element(const std::string& name, Value index) {
  const Binding* table = find(name);
  if (table == nullptr || !table->is_table || is_float(builder_.dtype(index))) {
    refuse("'{}' is not a table at an integer", name);
  }
  if (const std::optional<Scalar> known = builder_.known(index)) {
    const WideInteger place = known->integer();
    if (place < 0 || place >= std::ssize(table->values)) refuse("'{}' is too short", name);
    return table->values[place];
  }
  if (table->values.size() > kMaxSelectedElements) refuse("'{}' is too long to select from", name);
  Value chosen = table->values.back();
  for (int place = 0; place + 1 < std::ssize(table->values); ++place) {
    const Value is_there =
        apply_binary(builder_, "==", index, builder_.constant(place, DType::int32));
    chosen = builder_.select(is_there, table->values[place], chosen);
  }
  return chosen;
}

Value Translator::apply(const Expression& node, std::vector<Value> values) {
  switch (node.kind) {
    case Expression::Kind::unary:
      return apply_unary(builder_, node.text, values[0]);
    case Expression::Kind::binary:
      return apply_binary(builder_, node.text, values[0], values[1]);
    case Expression::Kind::conditional:
      return apply_conditional(builder_, values[0], values[1], values[2]);
    case Expression::Kind::cast:
      return builder_.cast(values[0], type(node.text));
    case Expression::Kind::call:
      return call(node.text, std::move(values));
    case Expression::Kind::element:
      return element(node.text, values[0]);
    default:
      return value_named(node.text);
  }
}

Value Translator::value_named(const std::string& name) {
  if (const Binding* variable = find(name); variable != nullptr && !variable->is_table) {
    return variable->values[0];
  }
  if (const auto number = number_named(name, source_.real)) {
    return builder_.constant(number->value, number->dtype);
  }
  refuse("'{}' is not a known value", name);
}

Value Translator::call(std::string_view name, std::vector<Value> arguments) {
  if (frame_.calls_primitives) return builder_.map(*primitive_named(name), std::move(arguments));
  if (find(name) != nullptr) refuse("'{}' is a variable", name);
  if (std::ranges::contains(header_.functions, name, &syntax::Function::name)) {
    return call_own(choose_overload(name, arguments), arguments);
  }
  const auto function = library_function(name.substr(name.starts_with("std::") ? 5 : 0));
  if (!function || function->body.empty() || function->argument_count != std::ssize(arguments)) {
    refuse("'{}' has no primitive for these arguments", name);
  }
  return call_library(*function, arguments);
}

Value Translator::call_library(const LibraryFunction& function,
                               const std::vector<Value>& arguments) {
  using enum LibraryFunction::Conversion;
  DType dtype = DType::int32;
  for (const Value value : arguments) dtype = syntax::usual_type(dtype, builder_.dtype(value));
  if (function.conversion == floating && !is_float(dtype)) dtype = source_.real;
  if (function.conversion == single) dtype = DType::float32;
  Frame caller = enter(0, 0);
  frame_.calls_primitives = true;
  frame_.types["F"] = dtype;
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    const std::string_view name = std::string_view("abc").substr(place, 1);
    frame_.variables.push_back({name, {builder_.cast(arguments[place], dtype)}});
  }
  const Value result = evaluate(syntax::parse_expression(syntax::tokenize(function.body), {"F"}));
  frame_ = std::move(caller);
  return result;
}

// Among several, only an exact match is taken: that needs no ranking of conversions.
std::size_t Translator::choose_overload(std::string_view name,
                                        const std::vector<Value>& arguments) {
  const auto matches = [&](const syntax::Variable& parameter, Value value) {
    const auto dtype = parameter.type == "T" ? source_.common : syntax::type_named(parameter.type);
    return dtype == builder_.dtype(value);
  };
  const bool is_overloaded =
      std::ranges::count(header_.functions, name, &syntax::Function::name) > 1;
  std::vector<std::size_t> found;
  for (std::size_t place = 0; place < header_.functions.size(); ++place) {
    const syntax::Function& function = header_.functions[place];
    if (function.name != name) continue;
    if (is_overloaded && !function.template_types.empty()) refuse("'{}' is overloaded", name);
    if (!is_overloaded || std::ranges::equal(function.parameters, arguments, matches)) {
      found.push_back(place);
    }
  }
  if (found.size() != 1) refuse("no one '{}' has the arguments' types", name);
  if (found[0] >= frame_.visible_functions) refuse("'{}' is recursive", name);
  return found[0];
}

void Translator::deduce(const syntax::Function& function, const std::vector<Value>& arguments) {
  for (const std::string& name : function.template_types) {
    std::optional<DType> deduced;
    for (const auto& [parameter, value] : std::views::zip(function.parameters, arguments)) {
      if (parameter.type != name) continue;
      if (deduced && deduced != builder_.dtype(value)) refuse("'{}' has two types", name);
      deduced = builder_.dtype(value);
    }
    if (!deduced) refuse("'{}' cannot be deduced", name);
    frame_.types[name] = *deduced;
  }
}

Value Translator::call_own(std::size_t place, const std::vector<Value>& arguments) {
  const syntax::Function& function = header_.functions[place];
  if (function.parameters.size() != arguments.size()) {
    refuse("'{}' takes other arguments", function.name);
  }
  Frame caller = enter(function.constants_before, place);
  deduce(function, arguments);
  for (const auto& [parameter, value] : std::views::zip(function.parameters, arguments)) {
    declare(parameter, value);
  }
  if (function.result_type != "auto") frame_.result_type = type(function.result_type);
  execute(function.body);
  if (!is_finished()) refuse("'{}' is not plain statements that return a value", function.name);
  return *std::exchange(frame_, std::move(caller)).result;
}
// NOLINTEND(misc-no-recursion)

}  // namespace brazen::expression
