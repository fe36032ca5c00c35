// An emulated device. It serves the requests on its standard input, which is a socket.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "tests/cuda/emulator/protocol.h"
#include "tests/cuda/emulator/threads.h"

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming): not every compiler has their
// header.
extern "C" void __asan_poison_memory_region(const volatile void* address, std::size_t bytes);
extern "C" void __asan_unpoison_memory_region(const volatile void* address, std::size_t bytes);
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)

// What `extern __shared__` names.
extern "C" {
[[gnu::visibility("default")]] alignas(
    1024) std::array<char, brazen::emulator::kMostSharedBytes> dynamic_shared_memory;
}

namespace brazen::emulator {
namespace {

using Word = unsigned long long;

// An allocation of exactly its size, so that the sanitizer sees one byte too many.
struct Block {
  std::shared_ptr<char> data;
  std::size_t size;

  std::string contents() const { return {data.get(), size}; }
};

struct Module {
  void* library;
  int file;
};

std::map<std::uint64_t, Block> blocks;
std::map<std::uint64_t, Module> modules;

void allocate(std::uint64_t address, std::size_t size) {
  void* data = nullptr;
  if (posix_memalign(&data, 256, size) != 0) fault("the host is out of memory");
  std::memset(data, 0xa5, size);
  blocks.emplace(address, Block{{static_cast<char*>(data), std::free}, size});
}

void share(std::uint64_t address, std::size_t size, const std::string& path) {
  const int file = open(path.c_str(), O_RDWR);
  void* wanted = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, file, 0) !=
      wanted)
    fault("cannot map managed memory");
  close(file);
  blocks.emplace(
      address,
      Block{{static_cast<char*>(wanted), [size](char* data) { munmap(data, size); }}, size});
}

bool is_live(std::uint64_t address) {
  return blocks.contains(address / kAddressRange * kAddressRange);
}

Block& block_of(std::uint64_t address) {
  const auto found = blocks.find(address / kAddressRange * kAddressRange);
  if (found == blocks.end()) fault("an address is not that of a live allocation on this device");
  return found->second;
}

char* resolve(std::uint64_t address) {
  return block_of(address).data.get() + address % kAddressRange;
}

// The file stays open while it is loaded, since dlopen tells objects apart by their names.
Module load(const std::string& object) {
  const int file = memfd_create("kernel", 0);
  if (write(file, object.data(), object.size()) != std::ssize(object))
    fault("cannot hold a module");
  void* library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
  if (library == nullptr) fault(dlerror());
  return {library, file};
}

const Entry& kernel_of(std::uint64_t module, const char* name) {
  if (!modules.contains(module)) fault("a kernel's module has been unloaded");
  void* entry = dlsym(modules[module].library, (name + std::string("_entry")).c_str());
  if (entry == nullptr) fault(dlerror());
  return *static_cast<const Entry*>(entry);
}

// Makes the addresses among the arguments the host's, and gives the contents of their blocks.
std::map<Block*, std::string> resolve_arguments(const Entry& kernel, std::vector<Word>& words) {
  std::map<Block*, std::string> saved;
  Word* first = words.data();
  for (const short* size = kernel.parameters; *size != 0; ++size) {
    for (Word& word : std::span(first, *size < 0 ? -*size / sizeof(Word) : 0)) {
      if (word == 0 || (!kernel.is_generated && !is_live(word))) continue;
      saved.try_emplace(&block_of(word), block_of(word).contents());
      word = reinterpret_cast<Word>(resolve(word));
    }
    const std::size_t words_taken = padded(std::abs(*size)) / sizeof(Word);
    first += words_taken;
  }
  return saved;
}

// Runs the kernel in both orders of blocks and threads, from the same memory.
void launch(const Request& request, const std::string& payload) {
  const Entry& kernel = kernel_of(request.target, payload.c_str());
  const std::string words = payload.substr(payload.find('\0') + 1);
  std::vector<Word> arguments(words.size() / sizeof(Word) + 1);
  std::memcpy(arguments.data(), words.data(), words.size());
  std::map<Block*, std::string> saved = resolve_arguments(kernel, arguments);
  gridDim = request.grid;
  blockDim = request.block;
  may_depend_on_order = false;
  if (!kernel.is_generated) {
    __asan_poison_memory_region(dynamic_shared_memory.data(), dynamic_shared_memory.size());
    __asan_unpoison_memory_region(dynamic_shared_memory.data(), request.count);
  }
  for (const bool is_reversed : {false, true}) {
    for (Word block = 0; block < gridDim.count(); ++block) {
      blockIdx = gridDim.position(is_reversed ? gridDim.count() - 1 - block : block);
      std::memset(dynamic_shared_memory.data(), 0x5a, request.count);
      run_block(kernel, reinterpret_cast<const char*>(arguments.data()), is_reversed);
    }
    std::fflush(stdout);
    if (may_depend_on_order) return;
    for (auto& [block, bytes] : saved) {
      std::string result = block->contents();
      if (is_reversed && result != bytes) fault("a result depends on the order of threads");
      std::memcpy(block->data.get(), bytes.data(), bytes.size());
      bytes = std::move(result);
    }
  }
}

void serve(const Request& request, const std::string& payload) {
  using Kind = Request::Kind;
  switch (request.kind) {
    case Kind::allocate:
      return allocate(request.target, request.count);
    case Kind::share:
      share(request.target, request.count, payload);
      send_text(STDIN_FILENO, "");
      return;
    case Kind::release:
      if (blocks.erase(request.target) == 0) fault("memory was freed twice");
      return;
    case Kind::write:
      std::memcpy(resolve(request.target), payload.data(), payload.size());
      return;
    case Kind::read:
      send_text(STDIN_FILENO, std::string(resolve(request.target), request.count));
      return;
    case Kind::load:
      modules[request.target] = load(payload);
      return;
    case Kind::unload:
      dlclose(modules[request.target].library);
      close(modules.extract(request.target).mapped().file);
      return;
    case Kind::signature: {
      std::string sizes;
      for (const short* size = kernel_of(request.target, payload.c_str()).parameters; *size != 0;
           ++size) {
        sizes += std::to_string(std::abs(*size)) + " ";
      }
      send_text(STDIN_FILENO, sizes);
      return;
    }
    case Kind::launch:
      return launch(request, payload);
    case Kind::wait:
      send_text(STDIN_FILENO, "");
      return;
  }
}

}  // namespace
}  // namespace brazen::emulator

extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "detect_leaks=0:redzone=256:quarantine_size_mb=16:symbolize=0:print_legend=0";
}

int main() {
  using namespace brazen::emulator;
  std::signal(SIGINT, SIG_IGN);  // A GPU does not hear Ctrl-C.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  Request request{};
  for (std::string payload; receive_bytes(STDIN_FILENO, &request, sizeof request) &&
                            receive_text(STDIN_FILENO, payload);) {
    serve(request, payload);
  }
}
