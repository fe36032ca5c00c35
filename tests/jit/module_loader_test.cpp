#include "jit/compile/module_loader.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "core/error.h"
#include "core/stats.h"
#include "jit/compile/compiler.h"
#include "jit/compile/files.h"
#include "jit/compile/kernel_cache.h"
#include "kernels/cpu/host_table.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string returning(int value) {
  return "extern \"C\" int answer() { return " + std::to_string(value) + "; }";
}

int answer(const ModuleRef& module) {
  return reinterpret_cast<int (*)()>(module->symbol("answer"))();
}

ModuleRef load(ModuleLoader& loader, const std::string& source) {
  return loader.load({&source, 1}).front();
}

class ModuleLoaderTest : public testing::Test {
 protected:
  ModuleLoader make_loader(std::size_t capacity = 8, const char* compiler = "g++") const {
    return {std::make_unique<Compiler>(compiler, cpu::Isa::baseline), DiskCache(root), capacity};
  }

  int64_t compiles() const { return counters.kernels_compiled - compiled_before; }

  const TemporaryFolder folder;
  const fs::path root = folder.path() / "a \"quoted\" cache";
  const int64_t compiled_before = counters.kernels_compiled;
  ModuleLoader loader = make_loader();
};

TEST_F(ModuleLoaderTest, KeepsOrderAndCompilesDuplicatesOnce) {
  const std::vector sources = {returning(1), returning(2), returning(1), returning(3)};
  const std::vector<ModuleRef> modules = loader.load(sources);
  std::vector<int> answers(modules.size());
  std::ranges::transform(modules, answers.begin(), answer);
  EXPECT_THAT(answers, testing::ElementsAre(1, 2, 1, 3));
  EXPECT_EQ(compiles(), 3);

  fs::remove_all(root);
  EXPECT_EQ(loader.load(sources), modules);
  EXPECT_EQ(compiles(), 3);
}

TEST_F(ModuleLoaderTest, ABatchIsNotTakenForALoadedModuleOfItsFirstSource) {
  const std::vector<std::string> batch = {returning(1), "extern \"C\" int other() { return 2; }"};
  const ModuleRef alone = load(loader, batch[0]);
  EXPECT_NO_THROW(loader.keep(batch, loader.compile(batch))->symbol("other"));
  EXPECT_NO_THROW(make_loader().find(batch[1])->symbol("other"));
}

TEST_F(ModuleLoaderTest, TheDiskServesANewLoaderWithTheSameCompilerOnly) {
  load(loader, returning(1));
  ModuleLoader same = make_loader();
  EXPECT_EQ(answer(load(same, returning(1))), 1);
  EXPECT_EQ(compiles(), 1);
  ModuleLoader other = make_loader(8, "clang++");
  EXPECT_EQ(answer(load(other, returning(1))), 1);
  EXPECT_EQ(compiles(), 2);
}

TEST_F(ModuleLoaderTest, ADamagedEntryIsCompiledAgainAndReplaced) {
  ModuleLoader forgetful = make_loader(0);
  load(forgetful, returning(1));
  for (const auto& file : fs::recursive_directory_iterator(root)) {
    if (file.is_regular_file()) fs::resize_file(file, file.file_size() / 2);
  }
  EXPECT_EQ(answer(load(forgetful, returning(1))), 1);
  EXPECT_EQ(answer(load(forgetful, returning(1))), 1);
  EXPECT_EQ(compiles(), 2);
}

TEST_F(ModuleLoaderTest, AnEvictedModuleUnloadsWithItsLastOwner) {
  ModuleLoader small = make_loader(2);
  const std::weak_ptr used_again = load(small, returning(1));
  ModuleRef evicted = load(small, returning(2));
  load(small, returning(1));
  load(small, returning(3));
  EXPECT_FALSE(used_again.expired());
  EXPECT_EQ(answer(evicted), 2);

  const void* address = evicted->symbol("answer");
  Dl_info found;
  EXPECT_NE(dladdr(address, &found), 0);
  evicted.reset();
  EXPECT_EQ(dladdr(address, &found), 0);
}

TEST_F(ModuleLoaderTest, WorksWithoutAUsableCacheFolder) {
  write_file_atomically(root, "a file where the folder should be");
  const ModuleRef first = load(loader, returning(1));
  EXPECT_EQ(answer(load(loader, returning(2))), 2);
  EXPECT_EQ(answer(first), 1);
}

TEST_F(ModuleLoaderTest, FailuresAreTypedAndLeaveTheLoaderUsable) {
  const std::vector<std::string> sources = {returning(1), "not_a_type x;"};
  EXPECT_THAT([&] { loader.load(sources); }, ThrowsMessage<CompileError>(HasSubstr("not_a_type")));
  EXPECT_THAT([&] { load(loader, "extern \"C\" void nowhere(); void call() { nowhere(); }"); },
              ThrowsMessage<CompileError>(HasSubstr("nowhere")));
  EXPECT_THAT([&] { load(loader, returning(1))->symbol("question"); },
              ThrowsMessage<CompileError>(HasSubstr("question")));
}

TEST(LoadModules, PastesInThePreludeAndSetsTheHostTable) {
  const std::vector<std::string> sources = {
      "#include \"kernels/cpu/prelude/host.h\"\n"
      "const brazen::prelude::HostTable* brazen_host;\n"
      "extern \"C\" const void* table() { return brazen_host; }\n"};
  const ModuleRef module = load_modules(sources).front();
  EXPECT_EQ(reinterpret_cast<const void* (*)()>(module->symbol("table"))(), &cpu::host_table());
}

}  // namespace
}  // namespace brazen::jit
