// Internal: one expression of an element-wise op, and its program for each set of types so far.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/pool.h"
#include "ops/expression/source.h"

namespace brazen::expression {

class Text {
 public:
  // `role` names it in messages. Throws ValueError if it is empty or nests too deeply.
  Text(std::string expression, std::string_view header, std::string role);

  bool mentions(std::string_view name) const { return names_.contains(name); }

  // On parameters of these names. `floating` is the dtype that a Python float would take. It is
  // thread-safe, and throws CompileError.
  NodeRef record(std::span<const std::string> names, std::span<const NodeRef> parameters,
                 DType common, DType floating, DType int_result = DType::int32);

 private:
  struct Key {
    std::uint64_t dtypes;  // four bits each
    int device;

    auto operator<=>(const Key&) const = default;
  };

  Program make_program(const Source& source, DeviceId device) const;

  std::string expression_;
  std::string header_;
  std::string role_;
  std::set<std::string, std::less<>> names_;
  bool names_double_ = false;
  SpinLock lock_;
  std::map<Key, Program> programs_;
};

}  // namespace brazen::expression
