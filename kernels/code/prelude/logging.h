// LOGi, CHECK and their kin, for the host's side of a code op.
#pragma once

// NOLINTBEGIN(*-deprecated-headers): users' code calls these unqualified.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
// NOLINTEND(*-deprecated-headers)

#include "kernels/code/prelude/interface.h"

namespace brazen::user {

inline const Invocation* invocation;  // One op runs at a time.

// `<<` puts a space between items, and `>>` does not.
class Message {
 public:
  Message() = default;
  Message(const char* file, int line) { append("%s:%d:", file, line); }

  template <class T>
  Message& operator<<(const T& item) {
    return *this >> ' ' >> item;
  }
  Message& operator>>(char item) { return append("%c", item); }
  Message& operator>>(const char* item) { return append("%s", item); }
  Message& operator>>(const void* item) { return append("%p", item); }
  Message& operator>>(double item) { return append("%g", item); }
  Message& operator>>(int item) { return append("%d", item); }
  Message& operator>>(unsigned item) { return append("%u", item); }
  Message& operator>>(long item) { return append("%ld", item); }
  Message& operator>>(unsigned long item) { return append("%lu", item); }
  Message& operator>>(long long item) { return append("%lld", item); }
  Message& operator>>(unsigned long long item) { return append("%llu", item); }
  // A string, a shape or a container.
  template <class T, class = decltype(static_cast<const T*>(nullptr)->begin())>
  Message& operator>>(const T& items) {
    if constexpr (is_text(static_cast<const T*>(nullptr))) {
      return *this >> items.c_str();
    } else {
      const char* separator = "";
      *this >> '[';
      for (const auto& item : items) *this >> separator >> item, separator = ", ";
      return *this >> ']';
    }
  }

  const char* text() const { return text_; }

 private:
  template <class T, class = decltype(&T::c_str)>
  static constexpr bool is_text(const T* /*type*/) {
    return true;
  }
  static constexpr bool is_text(const void* /*type*/) { return false; }

  template <class... Items>
  Message& append(const char* format, Items... items) {
    const size_t used = strlen(text_);
    snprintf(text_ + used, sizeof text_ - used, format, items...);
    return *this;
  }

  char text_[2048] = "";  // NOLINT(*-avoid-c-arrays)
};

[[noreturn]] inline void fail(const Message& message, Failure kind = Failure::check) {
  invocation->host->fail(kind, message.text());
  __builtin_unreachable();
}

// No exception may leave a parallel region, so a bad index there waits for the op to end.
inline Message deferred;
inline void throw_deferred() {
  if (deferred.text()[0] == '\0') return;
  const Message message = deferred;
  deferred = {};
  fail(message, Failure::index);
}

// `&` binds less tightly than `<<`, so these get the whole message.
struct Print {
  void operator&(const Message& message) const { fprintf(stderr, "%s\n", message.text()); }
};
struct Throw {
  [[noreturn]] void operator&(const Message& message) const { fail(message); }
};

}  // namespace brazen::user

// NOLINTBEGIN(bugprone-macro-parentheses): the user's items follow.
#define LOGi brazen::user::Print() & brazen::user::Message(__FILE__, __LINE__)
#define LOGir LOGi
#define LOGw LOGi
#define LOGe LOGi
#define LOGf brazen::user::Throw() & brazen::user::Message(__FILE__, __LINE__)
#define CHECK(...) (__VA_ARGS__) ? void() : LOGf << "the check `" #__VA_ARGS__ "` failed."
#define CHECKop(left, compare, right) CHECK((left)compare(right)) << (left) << #compare << (right)
#define ASSERT CHECK
#define ASSERTop CHECKop
// NOLINTEND(bugprone-macro-parentheses)
