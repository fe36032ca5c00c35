// Runs the syntax tree on values that stand for the steps of a program.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

#include "ops/expression/library.h"
#include "ops/expression/operators.h"
#include "ops/expression/source.h"
#include "ops/syntax/tree.h"

namespace brazen::expression {
namespace {

using syntax::Expression;
using syntax::Statement;

// Beyond these, a loop is better left as a loop.
constexpr int kMaxVisits = 1 << 16;
constexpr std::size_t kMaxSteps = 2048;
constexpr int kMaxDepth = 2 * syntax::kMaxNesting;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw syntax::Unsupported(fmt::format(format, std::forward<Args>(args)...));
}

std::vector<syntax::Token> tokens_of(std::string_view text) {
  const std::vector<syntax::Token> all = syntax::tokenize(text);
  std::vector<syntax::Token> kept;
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (!is_ignored(all, place)) kept.push_back(all[place]);
  }
  return kept;
}

struct Binding {
  std::string_view name;
  std::vector<Value> values;  // one, unless it is a table
  bool is_const = false;
  bool is_table = false;
};

// One call of a function, at some point in it.
struct Frame {
  std::vector<Binding> variables{};
  std::map<std::string_view, DType> types{};
  std::size_t visible_functions = 0;
  bool calls_primitives = false;
  std::optional<DType> result_type{};  // unless it is to be deduced
  std::optional<Value> result{};       // where `has_returned` holds
  Value has_returned = 0;
};

// NOLINTBEGIN(misc-no-recursion): kMaxDepth bounds it.
class Translator {
 public:
  explicit Translator(const Source& source)
      : source_(source), header_(syntax::parse_header(tokens_of(source.header), {"T"})) {}

  Program run() {
    enter(0, 0);
    for (const Statement& constant : header_.constants) execute(constant);
    constants_ = frame_.variables;
    enter(constants_.size(), header_.functions.size());
    for (std::uint64_t place = 0; const auto& [name, dtype] : source_.parameters) {
      frame_.variables.push_back({name, {builder_.add({Op::buffer, dtype, {}, place++})}});
    }
    const Expression whole = syntax::parse_expression(tokens_of(source_.expression), {"T"});
    Program program = builder_.finish(evaluate(whole));
    if (program.size() > kMaxSteps) refuse("it takes more than {} primitives", kMaxSteps);
    return program;
  }

 private:
  // Starts a frame, and gives the one before.
  Frame enter(std::size_t visible_constants, std::size_t visible_functions) {
    Frame frame{.types = {{"T", source_.common}},
                .visible_functions = visible_functions,
                .has_returned = builder_.constant(false, DType::boolean)};
    frame.variables.append_range(std::views::take(constants_, visible_constants));
    return std::exchange(frame_, std::move(frame));
  }

  void descend() {
    if (++depth_ > kMaxDepth || ++visits_ > kMaxVisits) refuse("it is too long to unroll");
  }

  DType type(const std::string& words) const {
    if (const auto own = frame_.types.find(words); own != frame_.types.end()) return own->second;
    if (const auto dtype = syntax::type_named(words)) return *dtype;
    refuse("'{}' is not a known type", words);
  }

  Binding* find(std::string_view name) {
    const auto found = std::ranges::find_last(frame_.variables, name, &Binding::name);
    return found.empty() ? nullptr : &found.front();
  }

  std::int64_t constant_index(const Expression& index) {
    const std::optional<Scalar> number = builder_.known(evaluate(index));
    if (!number || number->is_float()) refuse("an index is not a constant");
    return static_cast<std::int64_t>(number->integer());
  }

  Value evaluate(const Expression& node) {
    descend();
    const Value value = node.kind == Expression::Kind::element ? element(node) : apply(node);
    --depth_;
    return value;
  }

  Value element(const Expression& node) {
    const std::int64_t index = constant_index(node.operands[0]);
    const Binding* table = find(node.text);
    if (table == nullptr || !table->is_table || index < 0 || index >= std::ssize(table->values)) {
      refuse("'{}' has no element {}", node.text, index);
    }
    return table->values[index];
  }

  Value apply(const Expression& node) {
    std::vector<Value> values;
    values.reserve(node.operands.size());
    for (const Expression& operand : node.operands) values.push_back(evaluate(operand));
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
      default:
        return value_named(node.text);
    }
  }

  Value value_named(const std::string& name) {
    if (const Binding* variable = find(name); variable != nullptr && !variable->is_table) {
      return variable->values[0];
    }
    if (const auto number = number_named(name, source_.real)) {
      return builder_.constant(number->value, number->dtype);
    }
    refuse("'{}' is not a known value", name);
  }

  Value call(std::string_view name, std::vector<Value> arguments) {
    if (frame_.calls_primitives) return builder_.map(*primitive_named(name), std::move(arguments));
    const auto& own = header_.functions;
    const auto found = std::ranges::find(own, name, &syntax::Function::name);
    if (found != own.end()) {
      const std::size_t place = found - own.begin();
      if (place >= frame_.visible_functions || find(name) != nullptr ||
          std::ranges::count(own, name, &syntax::Function::name) > 1) {
        refuse("'{}' is recursive, hidden or overloaded", name);
      }
      return call_own(place, arguments);
    }
    const auto function = library_function(name.substr(name.starts_with("std::") ? 5 : 0));
    if (!function || function->body.empty() || find(name) != nullptr ||
        function->argument_count != std::ssize(arguments)) {
      refuse("'{}' has no primitive for these arguments", name);
    }
    return call_library(*function, arguments);
  }

  Value call_library(const LibraryFunction& function, const std::vector<Value>& arguments) {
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

  void deduce(const syntax::Function& function, const std::vector<Value>& arguments) {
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

  Value call_own(std::size_t place, const std::vector<Value>& arguments) {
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
    if (!is_finished()) refuse("'{}' may not return a value", function.name);
    return *std::exchange(frame_, std::move(caller)).result;
  }

  bool is_finished() { return frame_.has_returned == builder_.constant(true, DType::boolean); }

  void declare(const syntax::Variable& variable, Value value) {
    if (variable.type != "auto") value = builder_.cast(value, type(variable.type));
    frame_.variables.push_back({variable.name, {value}, variable.is_const});
  }

  void declare_table(const Statement& statement) {
    const DType dtype = type(statement.variable.type);
    const std::int64_t length = constant_index(statement.values[0]);
    Binding table{statement.variable.name, {}, true, true};
    for (const Expression& item : statement.values | std::views::drop(1)) {
      table.values.push_back(builder_.cast(evaluate(item), dtype));
    }
    if (length != 0 && length != std::ssize(table.values)) refuse("a table is not filled");
    frame_.variables.push_back(std::move(table));
  }

  void assign(const std::string& name, Value value) {
    Binding* variable = find(name);
    if (variable == nullptr || variable->is_const) refuse("'{}' cannot be assigned", name);
    variable->values[0] = builder_.cast(value, builder_.dtype(variable->values[0]));
  }

  Value select_result(Value condition, std::optional<Value> if_set, Value if_clear) {
    if (!if_set) return if_clear;
    if (builder_.dtype(*if_set) != builder_.dtype(if_clear)) refuse("results differ in type");
    return builder_.select(condition, *if_set, if_clear);
  }

  void give(Value value) {
    if (frame_.result_type) value = builder_.cast(value, *frame_.result_type);
    frame_.result = select_result(frame_.has_returned, frame_.result, value);
    frame_.has_returned = builder_.constant(true, DType::boolean);
  }

  void branch(Value condition, const Statement& if_set, const Statement& if_clear) {
    if (const auto holds = builder_.known(condition)) {
      return execute(holds->integer() != 0 ? if_set : if_clear);
    }
    Frame taken = frame_;
    execute(if_set);
    std::swap(taken, frame_);
    execute(if_clear);
    for (const auto& [own, other] : std::views::zip(frame_.variables, taken.variables)) {
      if (!own.is_const) own.values[0] = builder_.select(condition, other.values[0], own.values[0]);
    }
    frame_.has_returned = builder_.select(condition, taken.has_returned, frame_.has_returned);
    frame_.result =
        frame_.result ? select_result(condition, taken.result, *frame_.result) : taken.result;
  }

  Value condition_of(const Statement& statement) {
    return builder_.cast(evaluate(statement.values[0]), DType::boolean);
  }

  bool continues(const Statement& loop) {
    const std::optional<Scalar> holds = builder_.known(condition_of(loop));
    if (!holds) refuse("the length of a loop depends on data");
    return holds->integer() != 0;
  }

  void execute_all(const std::vector<Statement>& statements) {
    const std::size_t outer_variables = frame_.variables.size();
    for (const Statement& statement : statements) {
      if (!is_finished()) execute(statement);
    }
    frame_.variables.resize(outer_variables);
  }

  void execute(const Statement& statement) {
    descend();
    const std::vector<Expression>& values = statement.values;
    switch (statement.kind) {
      case Statement::Kind::block:
        execute_all(statement.body);
        break;
      case Statement::Kind::declaration:
        declare(statement.variable, values.empty()
                                        ? builder_.constant(0, type(statement.variable.type))
                                        : evaluate(values[0]));
        break;
      case Statement::Kind::table:
        declare_table(statement);
        break;
      case Statement::Kind::assignment:
        assign(statement.variable.name, evaluate(values[0]));
        break;
      case Statement::Kind::branch:
        branch(condition_of(statement), statement.body[0], statement.body[1]);
        break;
      case Statement::Kind::loop:
        while (!is_finished() && continues(statement)) execute_all(statement.body);
        break;
      case Statement::Kind::result:
        give(evaluate(values[0]));
        break;
    }
    --depth_;
  }

  const Source& source_;
  syntax::Header header_;
  ProgramBuilder builder_;
  std::vector<Binding> constants_;
  Frame frame_;
  int depth_ = 0;
  int visits_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Program translate(const Source& source) { return Translator(source).run(); }

}  // namespace brazen::expression
