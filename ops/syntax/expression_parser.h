// Internal: the part of the parser that statements build on.
#pragma once

#include <optional>
#include <utility>

#include "ops/syntax/tree.h"

namespace brazen::syntax {

class ExpressionParser {
 public:
  ExpressionParser(std::span<const Token> tokens, std::vector<std::string> types,
                   Dialect dialect = Dialect::cpp)
      : types_(std::move(types)), tokens_(tokens), dialect_(dialect) {}

  Expression whole_expression();

 protected:
  // Counts one level of recursion.
  class Level {
   public:
    explicit Level(ExpressionParser& parser) : depth_(parser.depth_) {
      if (++depth_ > kMaxNesting) throw TooDeep(parser.peek().text.begin());
    }
    ~Level() { --depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    int& depth_;
  };

  Expression expression();
  Expression joined(Expression::Kind kind, std::string_view text,
                    std::vector<Expression> operands) const;
  template <class... Operands>
  Expression joined(Expression::Kind kind, std::string_view text, Operands... operands) const {
    std::vector<Expression> list;
    list.reserve(sizeof...(operands));
    (list.push_back(std::move(operands)), ...);
    return joined(kind, text, std::move(list));
  }

  const Token& peek(std::size_t ahead = 0) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  [[noreturn]] void refuse() const { throw Unexpected(peek(), std::nullopt); }
  std::string new_name();
  // Its words, joined by spaces. Takes nothing unless a type comes next.
  std::optional<std::string> accept_type();
  // Up to and with `closer`.
  std::vector<Expression> list(std::string_view closer);

  std::vector<std::string> types_;
  std::size_t next_ = 0;

 private:
  bool is_type(std::string_view word) const;
  Expression binary(int loosest);
  Expression unary();
  Expression primary();
  Expression named();
  Expression cast_of_bracket(const std::string& type);

  std::span<const Token> tokens_;
  Dialect dialect_;
  int depth_ = 0;
};

}  // namespace brazen::syntax
