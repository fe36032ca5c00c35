#include "jit/compile/compiler.h"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "jit/compile/files.h"
#include "jit/compile/process.h"
#include "kernels/cpu/module.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;

// The largest generated kernel takes a few seconds.
constexpr Seconds kLimitForKernels(20);

fs::path find_compiler(const std::string& requested) {
  if (!requested.empty()) return find_program(requested).value_or("");
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto program = find_program(name)) return *program;
  }
  return {};
}

std::string why_missing(const std::string& requested) {
  if (requested.empty()) {
    return "there is no C++ compiler on PATH: install g++ or clang (for example with 'apt install "
           "g++'), or set BRAZEN_CXX";
  }
  return fmt::format(
      "BRAZEN_CXX is '{}', which is not a program: set it to a C++ compiler, such as g++ or "
      "clang++",
      requested);
}

// Loading part of a library would crash. Its table of sections comes last.
bool is_whole(std::string_view object) {
  Elf64_Ehdr header{};
  return object.starts_with(ELFMAG) &&
         object.copy(reinterpret_cast<char*>(&header), sizeof header) == sizeof header &&
         header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize <= object.size();
}

Seconds time_limit(Seconds usual) {
  const std::string text = environment_variable("BRAZEN_COMPILE_TIMEOUT");
  if (text.empty()) return usual;
  double seconds = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr == end && seconds > 0) return Seconds(seconds);
  throw ValueError(
      fmt::format("BRAZEN_COMPILE_TIMEOUT is '{}', but must be a number of seconds", text));
}

// The flags say what the code needs of a processor of this architecture, unless they ask for
// whatever this one has.
std::string processor_for(const std::vector<std::string>& flags) {
  utsname system{};
  uname(&system);
  std::string processor = system.machine;
  if (std::ranges::any_of(flags, [](const auto& flag) { return flag.contains("=native"); })) {
    std::ifstream file("/proc/cpuinfo");
    file.exceptions(std::ios::badbit);
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("flags") || line.starts_with("Features")) return processor + line;
    }
  }
  return processor;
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
    : Compiler(program, compile_flags(isa), kLimitForKernels) {}

Compiler::Compiler(const std::string& program, std::vector<std::string> flags, Seconds limit)
    : requested_(program),
      program_(find_compiler(program)),
      flags_(std::move(flags)),
      limit_(time_limit(limit)),
      environment_(copy_of_environment()),
      temporary_root_(environment_variable("TMPDIR")),
      options_(fmt::format("{}\n{}\n", processor_for(flags_), fmt::join(flags_, " "))) {
  std::erase_if(environment_,
                [](const std::string& entry) { return entry.starts_with("TMPDIR="); });
  // Both names count: behind a wrapper such as ccache, every compiler resolves to the same file.
  if (!program_.empty())
    identity_ = fmt::format("{}\n{}\n", program_.filename().string(), fingerprint(program_));
}

ModuleRef Compiler::load(const fs::path& file) const { return std::make_shared<cpu::Module>(file); }

std::string Compiler::describe() const {
  compile("");
  const TemporaryFolder folder(temporary_root_);
  run_program({program_, "--version"}, folder.path() / "log", limit_);
  const std::string text = read_file(folder.path() / "log").value_or("");
  return fmt::format("{}: {}", program_.string(), text.substr(0, text.find('\n')));
}

std::string Compiler::compile(std::string_view source) const try {
  if (program_.empty()) throw CompileError(why_missing(requested_));
  const TemporaryFolder folder(temporary_root_);
  static constinit std::atomic_flag has_tidied;
  if (!has_tidied.test_and_set()) folder.remove_abandoned();
  const fs::path input = folder.path() / "kernel.cpp";
  const fs::path output = folder.path() / "kernel.so";
  const fs::path log = folder.path() / "log.txt";
  // GCC passes the file's name to the assembler, which some characters in it would confuse.
  write_file_atomically(input, fmt::format("#line 1 \"<kernel>\"\n{}", source));

  std::vector<std::string> command = {program_, input, "-o", output};
  command.append_range(flags_);
  // The compiler may call its own helpers, such as __popcountdi2, and the process need not have
  // them.
  command.emplace_back("-lgcc");
  // A compiler that is killed leaves its own files there too.
  std::vector<std::string> environment = environment_;
  environment.push_back("TMPDIR=" + folder.path().string());
  const std::optional<std::string> failure =
      run_program(std::move(command), log, limit_, std::move(environment));

  std::optional<std::string> object = read_file(output);
  if (failure || !object || !is_whole(*object)) {
    throw CompileError(
        fmt::format("cannot compile a kernel: {} {}\n{}", program_.string(),
                    failure.value_or(object ? "wrote no whole library" : "wrote no output"),
                    read_file(log).value_or("").substr(0, kLongestMessage)));
  }
  return std::move(*object);
} catch (const std::system_error& error) {
  throw CompileError(fmt::format("cannot compile a kernel: {}", error.what()));
}

}  // namespace brazen::jit
