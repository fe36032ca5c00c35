// A compiled kernel's shared object, loaded for as long as this object lives.
#pragma once

#include <memory>
#include <string>

namespace brazen::cpu {

class Module {
 public:
  // Points the object's `brazen_host` variable, if it exports one, at host_table(). The file may
  // be deleted afterwards. Throws CompileError if it cannot be loaded.
  explicit Module(const std::string& path);

  // The address of an extern "C" function or variable. Throws CompileError if there is none.
  void* symbol(const char* name) const;

 private:
  struct Unload {
    void operator()(void* handle) const;
  };

  std::unique_ptr<void, Unload> handle_;
};

}  // namespace brazen::cpu
