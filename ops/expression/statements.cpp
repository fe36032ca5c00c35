// Both sides of a branch are run and their variables merged, and loops are unrolled.
#include <ranges>

#include "ops/expression/translator.h"

namespace brazen::expression {

bool Translator::is_finished() {
  return frame_.has_returned == builder_.constant(true, DType::boolean);
}

void Translator::declare(const syntax::Variable& variable, Value value) {
  if (variable.type != "auto") value = builder_.cast(value, type(variable.type));
  frame_.variables.push_back({variable.name, {value}, variable.is_const});
}

// NOLINTBEGIN(misc-no-recursion): descend bounds it.
void Translator::declare_table(const Statement& statement) {
  const DType dtype = type(statement.variable.type);
  const std::optional<Scalar> length = builder_.known(evaluate(statement.values[0]));
  Binding table{statement.variable.name, {}, true, true};
  for (const Expression& item : statement.values | std::views::drop(1)) {
    table.values.push_back(builder_.cast(evaluate(item), dtype));
  }
  if (!length || table.values.empty() ||
      (length->real() != 0 && length->integer() != std::ssize(table.values))) {
    refuse("a table is not filled");
  }
  frame_.variables.push_back(std::move(table));
}

void Translator::assign(const std::string& name, Value value) {
  Binding* variable = find(name);
  if (variable == nullptr || variable->is_const) refuse("'{}' cannot be assigned", name);
  variable->values[0] = builder_.cast(value, builder_.dtype(variable->values[0]));
}

Value Translator::select_result(Value condition, std::optional<Value> if_set, Value if_clear) {
  if (!if_set) return if_clear;
  if (builder_.dtype(*if_set) != builder_.dtype(if_clear)) refuse("results differ in type");
  return builder_.select(condition, *if_set, if_clear);
}

void Translator::give(Value value) {
  if (frame_.result_type) value = builder_.cast(value, *frame_.result_type);
  frame_.result = select_result(frame_.has_returned, frame_.result, value);
  frame_.has_returned = builder_.constant(true, DType::boolean);
}

void Translator::branch(Value condition, const Statement& if_set, const Statement& if_clear) {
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

Value Translator::condition_of(const Statement& statement) {
  return builder_.cast(evaluate(statement.values[0]), DType::boolean);
}

bool Translator::continues(const Statement& loop) {
  const std::optional<Scalar> holds = builder_.known(condition_of(loop));
  if (!holds) refuse("the length of a loop depends on data");
  return holds->integer() != 0;
}

void Translator::execute_all(const std::vector<Statement>& statements) {
  const std::size_t outer_variables = frame_.variables.size();
  for (const Statement& statement : statements) {
    if (!is_finished()) execute(statement);
  }
  frame_.variables.resize(outer_variables);
}

void Translator::execute(const Statement& statement) {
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
// NOLINTEND(misc-no-recursion)

}  // namespace brazen::expression
