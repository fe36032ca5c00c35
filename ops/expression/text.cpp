#include "ops/expression/text.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/log.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/syntax/tree.h"

namespace brazen::expression {
namespace {

// Where a node over these operands would be computed.
DeviceId device_of(std::span<const NodeRef> operands) {
  Node probe;
  probe.device = flags().device();
  for (const NodeRef& operand : operands) follow_placement(probe, *operand);
  return probe.device;
}

}  // namespace

Text::Text(std::string expression, std::string_view header, std::string role)
    : expression_(std::move(expression)), header_(header), role_(std::move(role)) {
  const std::vector<syntax::Token> tokens = syntax::tokenize(expression_);
  if (tokens.size() == 1) fail<ValueError>("{} is empty", role_);
  if (expression_.contains('\0') || header_.contains('\0')) {
    fail<ValueError>("{} or its header holds a null character", role_);
  }
  // The compiler sees the expression in brackets, which would make `a) * (b` valid.
  for (int depth = 0; const syntax::Token& token : tokens) {
    if (token.text == "(") ++depth;
    if (token.text == ")" && --depth < 0) fail<ValueError>("{} has a ')' with no '('", role_);
    names_.emplace(token.text);
  }
  const std::vector<syntax::Token> helpers = syntax::tokenize(header_);
  names_double_ =
      mentions("double") || std::ranges::contains(helpers, "double", &syntax::Token::text);
  // A macro can name an argument in the expression's place.
  for (const syntax::Token& token : helpers) {
    if (token.directive == "define") names_.emplace(token.text);
  }
}

Program Text::make_program(const Source& source, DeviceId device) const {
  try {
    return translate(source);
  } catch (const syntax::Unsupported& reason) {
    logger().debug("{} is called for each element, since {}", role_, reason.what());
  }
  try {
    return compile(source, device);
  } catch (const CompileError& error) {
    fail<CompileError>("{} is not valid with T = {}: {}", role_, name(source.common), error.what());
  }
}

NodeRef Text::record(std::span<const std::string> names, std::span<const NodeRef> parameters,
                     DType common, DType floating, DType int_result) {
  const DType real = names_double_ ? DType::float64 : widen_half(floating);
  const DeviceId device = device_of(parameters);
  Key key{0, static_cast<int>(device.code())};
  const auto add_to_key = [&](DType dtype) {
    key.dtypes = key.dtypes << 4 | std::to_underlying(dtype);
  };
  add_to_key(common);
  add_to_key(real);
  add_to_key(int_result);
  for (const NodeRef& parameter : parameters) add_to_key(parameter->dtype);

  std::unique_lock guard(lock_);
  auto found = programs_.find(key);
  if (found == programs_.end()) {
    guard.unlock();
    Source source{header_, expression_, {}, widen_half(common), real, int_result};
    for (std::size_t place = 0; place < parameters.size(); ++place) {
      source.parameters.push_back({names[place], parameters[place]->dtype});
    }
    Program program = make_program(source, device);
    guard.lock();
    found = programs_.try_emplace(key, std::move(program)).first;
  }
  guard.unlock();
  return expression::record(found->second, parameters);
}

}  // namespace brazen::expression
