// Turns source into code that one device can run.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/module.h"

namespace brazen::jit {

// Any number of threads may use one at once.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  // Everything but the source that decides what an object means and where it can run.
  virtual const std::string& options() const = 0;
  // Which compiler this is, or empty if there is none. It is taken from the compiler's file and not
  // from running it, so a warm cache starts no process.
  virtual const std::string& identity() const = 0;
  // Returns the object's bytes, or throws CompileError with the compiler's message.
  virtual std::string compile(std::string_view source) const = 0;
  // The file starts with an object, and may be deleted afterwards. Throws CompileError.
  virtual ModuleRef load(const std::filesystem::path& file) const = 0;

 protected:
  static constexpr std::size_t kLongestMessage = 8000;
};

}  // namespace brazen::jit
