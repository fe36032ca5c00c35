// Users' scalar C++, which kernels call for each element of an Op::expression.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/device.h"
#include "jit/schedule/split.h"

namespace brazen::jit {

struct ScalarFunction {
  std::string text;  // the inside of a namespace, which declares `brazen_function`
  std::vector<DType> parameters;
  std::set<Op> primitives;  // those that it calls

  auto operator<=>(const ScalarFunction&) const = default;
};

// Its number for Attributes::bits, which equal functions share. Thread-safe.
std::uint64_t register_function(ScalarFunction function);

// Compiles the function alone, which is quickest if the guess is right. Throws CompileError.
DType find_result_type(const ScalarFunction& function, DType guess, DeviceId device);

// The #include lines and definitions of the functions that a kernel calls, at global scope.
std::string scalar_definitions(const Kernel& kernel, bool is_cuda);

// It depends on the text alone, so that a kernel has the same source in every process.
std::string scalar_function_name(std::uint64_t number);

}  // namespace brazen::jit
