// Every kernel is launched through here, so that a profile scope can time it.
#pragma once

#include <atomic>
#include <functional>
#include <span>

#include "core/buffer.h"
#include "core/explanation.h"

namespace brazen::jit {

namespace detail {
inline constinit std::atomic<int> open_recorders = 0;

void measure(DeviceId device, const std::function<KernelReport()>& describe,
             std::span<Buffer* const> overwritten, const std::function<void()>& run);
}  // namespace detail

// Whether any thread is.
inline bool is_profiling() { return detail::open_recorders.load(std::memory_order_relaxed) != 0; }

// Calls run() once or, in a profile scope, as often as that asks. describe() gives a KernelReport,
// and is called only in a scope, before the first run. `overwritten` are the buffers that run()
// both reads and writes: each run finds them as the first did. Needs the evaluator's lock.
//
// What can be allocated, copied or compiled beforehand should be. A first run that prepares
// something (kernels/preparations.h) is made again, unless it is on the CPU and overwrites.
template <class Describe, class Run>
void run_profiled(DeviceId device, const Describe& describe, std::span<Buffer* const> overwritten,
                  const Run& run) {
  if (is_profiling()) [[unlikely]] {
    detail::measure(device, std::cref(describe), overwritten, std::cref(run));
  } else {
    run();
  }
}

}  // namespace brazen::jit
