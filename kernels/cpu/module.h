// A compiled kernel's shared object.
#pragma once

#include <memory>
#include <string>

#include "kernels/module.h"

namespace brazen::cpu {

class Module final : public brazen::Module {
 public:
  // Points the object's `brazen_host` variable, if it exports one, at host_table(). The file may
  // be deleted afterwards. Throws CompileError if it cannot be loaded.
  explicit Module(const std::string& path);

  void* symbol(const char* name) const override;

 private:
  struct Unload {
    void operator()(void* handle) const;
  };

  std::unique_ptr<void, Unload> handle_;
};

}  // namespace brazen::cpu
