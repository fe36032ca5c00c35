// Drives the host's GCC or Clang to turn generated source into a shared object.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/waiting.h"
#include "jit/compile/toolchain.h"
#include "kernels/cpu/isa.h"

namespace brazen::jit {

// The flags that every kernel is compiled with. Both GCC and Clang accept them.
std::vector<std::string> compile_flags(cpu::Isa isa);

class Compiler final : public Toolchain {
 public:
  // `program` is a path or a name on PATH; if it is empty, the first of c++, g++ and clang++.
  Compiler(const std::string& program, cpu::Isa isa);
  // For users' source. The flags come after the source file, where libraries must be.
  Compiler(const std::string& program, std::vector<std::string> flags,
           Seconds limit = std::chrono::minutes(2));

  const std::string& options() const override { return options_; }
  const std::string& identity() const override { return identity_; }
  std::string compile(std::string_view source) const override;
  ModuleRef load(const std::filesystem::path& file) const override;

  // Its path and version, once it has compiled a trial. Throws CompileError.
  std::string describe() const;

 private:
  std::string requested_;
  std::filesystem::path program_;  // empty if there is none
  std::vector<std::string> flags_;
  Seconds limit_;
  // Copies, since the application may change its own while another thread compiles.
  std::vector<std::string> environment_;
  std::string temporary_root_;
  std::string options_;
  std::string identity_;
};

}  // namespace brazen::jit
