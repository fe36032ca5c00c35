// A compiled kernel, loaded for as long as this object lives.
#pragma once

#include <memory>

namespace brazen {

class Module {
 public:
  virtual ~Module() = default;

  // The address of an extern "C" function or variable, or on a GPU the driver's handle for the
  // function. Throws CompileError if there is none.
  virtual void* symbol(const char* name) const = 0;
};

using ModuleRef = std::shared_ptr<const Module>;

}  // namespace brazen
