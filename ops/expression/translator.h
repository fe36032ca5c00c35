// Internal: runs a syntax tree on values that stand for the steps of a program.
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ops/expression/library.h"
#include "ops/expression/source.h"
#include "ops/syntax/tree.h"

namespace brazen::expression {

class Translator {
 public:
  explicit Translator(const Source& source) : source_(source) {}
  Program run();

 private:
  using Expression = syntax::Expression;
  using Statement = syntax::Statement;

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

  template <class... Args>
  [[noreturn]] static void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw syntax::Unsupported(fmt::format(format, std::forward<Args>(args)...));
  }

  // Starts a frame, and gives the one before.
  Frame enter(std::size_t visible_constants, std::size_t visible_functions);
  void descend();
  DType type(const std::string& words) const;
  Binding* find(std::string_view name);

  Value evaluate(const Expression& node);
  Value apply(const Expression& node, std::vector<Value> values);
  Value element(const std::string& name, Value index);
  Value value_named(const std::string& name);
  Value call(std::string_view name, std::vector<Value> arguments);
  Value call_library(const LibraryFunction& function, const std::vector<Value>& arguments);
  std::size_t choose_overload(std::string_view name, const std::vector<Value>& arguments);
  void deduce(const syntax::Function& function, const std::vector<Value>& arguments);
  Value call_own(std::size_t place, const std::vector<Value>& arguments);

  // In statements.cpp.
  bool is_finished();
  void declare(const syntax::Variable& variable, Value value);
  void declare_table(const Statement& statement);
  void assign(const std::string& name, Value value);
  Value select_result(Value condition, std::optional<Value> if_set, Value if_clear);
  void give(Value value);
  void branch(Value condition, const Statement& if_set, const Statement& if_clear);
  Value condition_of(const Statement& statement);
  bool continues(const Statement& loop);
  void execute_all(const std::vector<Statement>& statements);
  void execute(const Statement& statement);

  const Source& source_;
  syntax::Header header_;
  ProgramBuilder builder_;
  std::vector<Binding> constants_;
  Frame frame_;
  int depth_ = 0;
  int visits_ = 0;
};

}  // namespace brazen::expression
