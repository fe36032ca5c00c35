#include "jit/compile/compiler.h"

#include <gmock/gmock.h>

#include <csignal>

#include "core/error.h"
#include "jit/compile/files.h"
#include "kernels/cpu/module.h"
#include "tests/support/scoped_variable.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;
using cpu::Isa;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// At the baseline, GCC turns this into a call to its support library.
constexpr const char* kCountBits =
    "extern \"C\" int count_bits(unsigned long x) { return __builtin_popcountl(x); }";

class CompilerTest : public testing::Test {
 protected:
  fs::path script(const std::string& name, const std::string& body) const {
    fs::path path = folder.path() / name;
    write_file_atomically(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  void expect_working(const Compiler& compiler) const {
    write_file_atomically(folder.path() / "built.so", compiler.compile(kCountBits));
    const cpu::Module module(folder.path() / "built.so");
    EXPECT_EQ(reinterpret_cast<int (*)(unsigned long)>(module.symbol("count_bits"))(0xF1), 5);
  }

  static void expect_failure(const fs::path& program, const std::string& message) {
    EXPECT_THAT([&] { Compiler(program, Isa::baseline).compile(kCountBits); },
                ThrowsMessage<CompileError>(AllOf(HasSubstr(program), HasSubstr(message))));
  }

  const TemporaryFolder folder;
};

TEST_F(CompilerTest, GccAndClangBuildForEverySupportedIsa) {
  for (const char* program : {"g++", "clang++"}) {
    for (const Isa isa : cpu::supported_isas()) expect_working(Compiler(program, isa));
  }
}

TEST_F(CompilerTest, PathsMayHoldSpacesAndQuotesAndNothingIsLeftBehind) {
  const fs::path temporary = folder.path() / "it's a \"folder\" $HOME; *";
  fs::create_directory(temporary);
  const ScopedVariable variable("TMPDIR", temporary);
  expect_working(Compiler(script("my 'c++' \"wrapper\"", "exec g++ \"$@\""), Isa::baseline));
  EXPECT_TRUE(fs::is_empty(temporary));
}

TEST_F(CompilerTest, SurvivesAMissingTemporaryFolder) {
  const ScopedVariable variable("TMPDIR", folder.path() / "absent");
  expect_working(Compiler("", Isa::baseline));
}

TEST_F(CompilerTest, WorksWhenTheApplicationIgnoresItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_NO_THROW(expect_working(Compiler("g++", Isa::baseline)));
  std::signal(SIGCHLD, previous);
}

TEST_F(CompilerTest, AnErrorCarriesTheCompilersMessage) {
  EXPECT_THAT([] { Compiler("", Isa::baseline).compile("int x = not_declared;"); },
              ThrowsMessage<CompileError>(AllOf(HasSubstr("error"), HasSubstr("not_declared"))));
}

TEST_F(CompilerTest, SaysHowACompilerFailed) {
  expect_failure(script("failing", "exit 3"), "exited with status 3");
  expect_failure(script("killed", "kill -KILL $$"), "killed by signal 9");
  expect_failure(script("idle", "true"), "wrote no output");
  expect_failure(folder.path() / "absent", "BRAZEN_CXX");
  expect_failure(folder.path(), "BRAZEN_CXX");

  const fs::path garbled = script("garbled", "");
  fs::resize_file(garbled, 1);
  expect_failure(garbled, "could not be started");
}

TEST_F(CompilerTest, WithNoCompilerItSaysWhatToInstall) {
  const ScopedVariable variable("PATH", folder.path());
  EXPECT_THAT([] { Compiler("", Isa::baseline).compile(""); },
              ThrowsMessage<CompileError>(HasSubstr("install g++")));
}

TEST_F(CompilerTest, OptionsFollowTheFlagsAndIdentityTheFileBehindALink) {
  const fs::path program = script("version-1", "true");
  const fs::path link = folder.path() / "c++";
  fs::create_symlink(program, link);
  const std::string original = Compiler(link, Isa::baseline).identity();
  EXPECT_EQ(Compiler(link, Isa::baseline).identity(), original);
  EXPECT_NE(Compiler(link, Isa::avx2).options(), Compiler(link, Isa::baseline).options());
  fs::last_write_time(program, fs::last_write_time(program) - std::chrono::hours(1));
  EXPECT_NE(Compiler(link, Isa::baseline).identity(), original);
}

}  // namespace
}  // namespace brazen::jit
