// An emulated device. It serves the requests on its standard input, which is a socket.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "tests/cuda/emulator/protocol.h"
#include "tests/cuda/emulator/threads.h"

namespace brazen::emulator {
namespace {

using Word = unsigned long long;

// An allocation of exactly its size, so that the sanitizer sees one byte too many.
struct Block {
  std::unique_ptr<char, void (*)(void*)> data;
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

// Runs the kernel in both orders of blocks and threads, from the same memory.
void launch(const Request& request, const std::string& payload) {
  const Entry& kernel = kernel_of(request.target, payload.c_str());
  const std::string words = payload.substr(payload.find('\0') + 1);
  std::vector<Word> arguments(words.size() / sizeof(Word) + 1);
  std::memcpy(arguments.data(), words.data(), words.size());
  std::map<Block*, std::string> saved;
  for (int at = 0; kernel.parameters[at] != 0; ++at) {
    if (kernel.parameters[at] > 0 || arguments[at] == 0) continue;
    saved[&block_of(arguments[at])] = block_of(arguments[at]).contents();
    arguments[at] = reinterpret_cast<Word>(resolve(arguments[at]));
  }
  gridDim.x = request.count;
  for (const bool is_reversed : {false, true}) {
    for (unsigned block = 0; block < gridDim.x; ++block) {
      blockIdx.x = is_reversed ? gridDim.x - 1 - block : block;
      run_block(kernel, arguments.data(), static_cast<int>(request.threads), is_reversed);
    }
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
    case Kind::signature:
      send_text(STDIN_FILENO, reinterpret_cast<const char*>(
                                  kernel_of(request.target, payload.c_str()).parameters));
      return;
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
