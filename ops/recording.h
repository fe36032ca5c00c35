// Internal: what every op does around its own work.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/blocking.h"
#include "core/error.h"
#include "core/flags.h"
#include "ops/amp.h"
#include "ops/amp_expression.h"
#include "ops/evaluation.h"
#include "ops/flush.h"
#include "ops/nan_check.h"
#include "ops/nodes.h"
#include "ops/operand.h"

namespace brazen {

// Names the errors of a binding while it converts its arguments, before any op is being recorded.
class CallerScope {
 public:
  explicit CallerScope(const std::string_view& name) : outer_(std::exchange(current, &name)) {}
  ~CallerScope() { current = outer_; }
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;

  static inline constinit thread_local const std::string_view* current = nullptr;

 private:
  const std::string_view* outer_;
};

// Spans one op. Only the outermost, which the user called, names errors, is subject to AMP and is
// evaluated eagerly: the ops inside a composite are not the user's concern.
class Recording {
 public:
  Recording(std::string_view op_name, Site site, amp::Rule rule = amp::Rule::untouched)
      : op_name_(op_name), site_scope_(site), rule_(rule) {
    wait_for_turn(outermost == nullptr);
    if (outermost == nullptr) outermost = this;
  }
  ~Recording() { outermost = outer_; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // From an Array or a NodeRef. An op that has an AMP rule passes its operands too.
  template <class Value, std::same_as<Operand>... Operands>
  Array finish(Value&& value, const Operands&... operands) const {
    Array result(std::forward<Value>(value));
    if (outermost != this || (result.is_deferred() && flags().can_defer())) return result;
    if (flags().amp_reg != 0 && rule_ != amp::Rule::untouched) [[unlikely]] {
      apply_amp(result, {(operands.is_scalar() ? DType::boolean : operands.dtype())...});
    }
    if (result.node()->birth < first_birth_ && is_inexact(result.dtype())) [[unlikely]] {
      give_own_node(result);
    }
    if (!flags().lazy_execution || flags().check_nan) [[unlikely]] {
      evaluate_now(result);
    }
    flusher.count(op_name_, detail::recording_site);
    return result;
  }
  Array finish_view(const Operand& base, NodeRef node) const {
    if (base.is_scalar()) return finish(std::move(node));
    return finish(Array::view_of(base.array(), std::move(node)));
  }

  bool is_outermost() const { return outermost == this; }
  // Whether the op that the user called must compute half types in float32, which no cast of its
  // result could make up for.
  static bool widens_half() {
    return (flags().amp_reg & amp::kPreferFloat32) != 0 && outermost->rule_ == amp::Rule::plain;
  }
  // The dtype of new data for which the user named none.
  DType source_type(DType usual) const {
    return outermost == this ? amp::result_type(amp::Rule::source, usual) : usual;
  }

  // The message, after the name of the op that the user called if there is one.
  static std::string describe(std::string_view message) {
    const std::string_view* name =
        outermost != nullptr ? &outermost->op_name_ : CallerScope::current;
    return name == nullptr ? std::string(message) : fmt::format("{}: {}", *name, message);
  }

 private:
  // An op that changes nothing still makes another array, which has a gradient of its own.
  [[gnu::noinline]] static void give_own_node(Array& result) {
    NodeRef node = nodes::identity(result.share_node());
    result = result.is_view() ? Array::view_of(result, std::move(node)) : Array(std::move(node));
  }

  [[gnu::noinline]] void apply_amp(Array& result, std::initializer_list<DType> operands) const {
    NodeRef node = amp::apply(rule_, result.share_node(), operands, first_birth_);
    if (node.get() != result.node()) result = Array(std::move(node));
  }

  [[gnu::noinline]] void evaluate_now(const Array& result) const {
    const bool is_kept = amp::keep_operands(*result.node());
    if (flags().check_nan) check_nan(result, op_name_, first_birth_);
    if (is_kept || !flags().lazy_execution) sync(std::span(&result, 1));
  }

  static inline constinit thread_local const Recording* outermost = nullptr;

  std::string_view op_name_;
  SiteScope site_scope_;
  amp::Rule rule_;
  const Recording* outer_ = outermost;
  std::uint64_t first_birth_ = detail::next_birth.load(std::memory_order_relaxed);
};

template <class ErrorType, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw ErrorType(Recording::describe(fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace brazen
