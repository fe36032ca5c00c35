// Compiles the CPU's hot kernels while the program goes on: in batches, one compiler at a time.
//
// A compiler that is missing, fails or hangs costs one warning, and requests then stay unready. At
// exit, the process waits a little for what is queued, so that the next run finds it on disk.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/module.h"

namespace brazen::jit {

struct ModuleRequest {
  std::vector<std::string> sources;
  std::vector<ModuleRef> modules{};  // one for each source, to be read once it is ready
  std::atomic<bool> is_ready{false};

  // The queue's own.
  std::atomic<bool> is_queued{false};
  int failures = 0;
};

// It is ready at once if every module is in memory or on disk. Sources that agree up to their first
// #include must be fit to share a file.
std::shared_ptr<ModuleRequest> request_modules(std::vector<std::string> sources);

// Cheap to repeat, which is how a request that the queue refused or dropped gets another turn.
void compile_later(const std::shared_ptr<ModuleRequest>& request);

// For a request that is ready, but whose modules are of no use. It is never ready again.
void give_up(ModuleRequest& request, std::string_view cause);

bool is_compiling();
// Until the queue is empty. Throws Interrupted.
void wait_for_compiles();

// What exit() does, for a process that may end without it. Nothing is compiled later afterwards.
void finish_compiles();

// Gives the warning now if there is neither a compiler nor a cache that could stand in for one.
void warn_if_nothing_can_be_compiled();

}  // namespace brazen::jit
