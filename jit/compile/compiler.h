// Drives the host's GCC or Clang to turn generated source into a shared object.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/isa.h"

namespace brazen::jit {

// The flags that every kernel is compiled with. Both GCC and Clang accept them.
std::vector<std::string> compile_flags(cpu::Isa isa);

class Compiler {
 public:
  // `program` is a path or a name on PATH; if it is empty, the first of c++, g++ and clang++.
  // Throws CompileError if there is no such program.
  Compiler(const std::string& program, cpu::Isa isa);

  // Everything but the source that decides what compile() returns. It is taken from the compiler's
  // file and not from running it, so a warm cache starts no process.
  const std::string& identity() const { return identity_; }

  // Returns the shared object's bytes, or throws CompileError with the compiler's message.
  std::string compile(std::string_view source) const;

 private:
  std::filesystem::path program_;
  std::vector<std::string> flags_;
  std::string identity_;
};

}  // namespace brazen::jit
