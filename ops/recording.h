// Internal: what every op does around its own work.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.h"
#include "core/flags.h"
#include "ops/evaluation.h"
#include "ops/flush.h"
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

// Spans one op. Only the outermost, which the user called, names errors and is evaluated eagerly:
// the ops inside a composite are not the user's concern.
class Recording {
 public:
  Recording(std::string_view op_name, Site site) : op_name_(op_name), site_scope_(site) {
    if (outermost == nullptr) outermost = this;
  }
  ~Recording() { outermost = outer_; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // From an Array or a NodeRef.
  template <class Value>
  Array finish(Value&& value) const {
    Array result(std::forward<Value>(value));
    if (outermost != this) return result;
    if (result.node()->birth < first_birth_ && is_float(result.dtype())) [[unlikely]] {
      give_own_node(result);
    }
    if (!flags().lazy_execution) [[unlikely]] {
      sync(std::span(&result, 1));
    }
    flusher.count(op_name_, detail::recording_site);
    return result;
  }
  Array finish_view(const Operand& base, NodeRef node) const {
    if (base.is_scalar()) return finish(std::move(node));
    return finish(Array::view_of(base.array(), std::move(node)));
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

  static inline constinit thread_local const Recording* outermost = nullptr;

  std::string_view op_name_;
  SiteScope site_scope_;
  const Recording* outer_ = outermost;
  std::uint64_t first_birth_ = detail::next_birth.load(std::memory_order_relaxed);
};

template <class ErrorType, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw ErrorType(Recording::describe(fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace brazen
