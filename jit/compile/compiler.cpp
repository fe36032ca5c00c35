#include "jit/compile/compiler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

#include "core/error.h"
#include "jit/compile/files.h"
#include "jit/compile/process.h"
#include "kernels/cpu/module.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;

fs::path find_compiler(const std::string& requested) {
  if (!requested.empty()) {
    if (const auto program = find_program(requested)) return *program;
    throw CompileError(fmt::format(
        "BRAZEN_CXX is '{}', which is not a program: set it to the name or path of g++ or clang++",
        requested));
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto program = find_program(name)) return *program;
  }
  throw CompileError(
      "brazen compiles its kernels at run time, but found no C++ compiler on PATH: install g++ or "
      "clang (for example with 'apt install g++'), or set BRAZEN_CXX");
}

}  // namespace

std::vector<std::string> compile_flags(cpu::Isa isa) {
  std::vector<std::string> flags = {
      // Kernels are compiled where the program runs, which may have an older compiler than the
      // build.
      "-std=c++20", "-O2",
      // Fusion must not change a result, but nobody reads errno or the exception flags.
      "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing",
      // Kernels use no runtime library, and linking none saves a third of the time.
      "-fno-exceptions", "-fno-rtti", "-fPIC", "-shared", "-nostdlib", "-pipe"};
  const std::vector<std::string> target = cpu::isa_flags(isa);
  flags.insert(flags.end(), target.begin(), target.end());
  return flags;
}

Compiler::Compiler(const std::string& program, cpu::Isa isa)
    : Compiler(program, compile_flags(isa)) {}

Compiler::Compiler(const std::string& program, std::vector<std::string> flags)
    : program_(find_compiler(program)), flags_(std::move(flags)) {
  // Both names count: behind a wrapper such as ccache, every compiler resolves to the same file.
  identity_ = fmt::format("{}\n{}\n{}\n", program_.filename().string(), fingerprint(program_),
                          fmt::join(flags_, " "));
}

ModuleRef Compiler::load(const fs::path& file) const { return std::make_shared<cpu::Module>(file); }

std::string Compiler::compile(std::string_view source) const try {
  const TemporaryFolder folder;
  const fs::path input = folder.path() / "kernel.cpp";
  const fs::path output = folder.path() / "kernel.so";
  const fs::path log = folder.path() / "log.txt";
  write_file_atomically(input, source);

  std::vector<std::string> command = {program_, input, "-o", output};
  command.append_range(flags_);
  // The compiler may call its own helpers, such as __popcountdi2, and the process need not have
  // them.
  command.emplace_back("-lgcc");
  const std::optional<std::string> failure = run_program(std::move(command), log);

  std::optional<std::string> object = read_file(output);
  if (failure || !object) {
    throw CompileError(fmt::format("cannot compile a kernel: {} {}\n{}", program_.string(),
                                   failure.value_or("wrote no output"),
                                   read_file(log).value_or("").substr(0, kLongestMessage)));
  }
  return std::move(*object);
} catch (const std::system_error& error) {
  throw CompileError(fmt::format("cannot compile a kernel: {}", error.what()));
}

}  // namespace brazen::jit
