// Ops whose C++ or CUDA source users write. docs/code-ops.md describes what the source may use.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/operand.h"

namespace brazen {

struct Code {
  std::string cpu_src{};
  std::vector<std::string> cpu_grad_src{};  // one for each input, from the first
  std::string cpu_header{};
  std::string cuda_src{};
  std::vector<std::string> cuda_grad_src{};
  std::string cuda_header{};
  std::map<std::string, double> data{};  // new values do not recompile
  std::vector<std::string> flags{};      // for the compiler, such as "-I/some/folder"
};

// A negative first extent is a capacity, and such an op runs at once.
Array code(const Shape& shape, DType dtype, const std::vector<Array>& inputs, const Code& source,
           Site site = Site::here());
std::vector<Array> code(const std::vector<Shape>& shapes, const std::vector<DType>& dtypes,
                        const std::vector<Array>& inputs, const Code& source,
                        Site site = Site::here());
// The outputs start with their present values, and are assigned to.
void code(const std::vector<Array>& inputs, const std::vector<Array>& outputs, const Code& source,
          Site site = Site::here());

// Replaces the flags of the code op that `output` comes from. Throws ValueError once that has run.
void set_compile_flags(const Array& output, const std::vector<std::string>& flags);

}  // namespace brazen
