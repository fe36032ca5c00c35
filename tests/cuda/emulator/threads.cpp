#include "tests/cuda/emulator/threads.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

brazen::emulator::Dimension threadIdx, blockIdx, gridDim;

namespace brazen::emulator {
namespace {

constexpr int kWarp = 32;
constexpr std::size_t kStackBytes = 256 << 10;

using Context = std::array<void*, 5>;  // for __builtin_setjmp; swapcontext makes a system call

struct Thread {
  enum class State : char { at_shuffle, at_product, at_barrier, done } state = State::done;
  Context context{};
  const void* site = nullptr;  // of the call that it waits in
  unsigned offered = 0;
  unsigned source_lane = 0;
  unsigned received = 0;
};
using State = Thread::State;

std::array<Thread, 1024> threads;
std::array<Fragments, kWarp> fragments_of_lanes;
Context scheduler;
const Entry* running_kernel = nullptr;
const unsigned long long* running_arguments = nullptr;

[[gnu::noinline, gnu::noipa]] void jump(Context& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline, gnu::noipa]] void switch_to(Context& to, Context& from) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

Thread& pause(State state, const void* site) {
  Thread& self = threads[threadIdx.x];
  self.state = state;
  self.site = site;
  switch_to(scheduler, self.context);
  return self;
}

[[noreturn]] void serve() {
  while (true) {
    pause(State::done, nullptr);
    running_kernel->run(running_arguments);
  }
}

[[gnu::noinline, gnu::noipa]] void start(int number) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {std::malloc(kStackBytes), 0, kStackBytes};
  makecontext(&context, serve, 0);
  threadIdx.x = number;
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

State common_state(std::span<const Thread> group, const char* otherwise) {
  const auto agrees = [&](const Thread& each) {
    return each.state == group[0].state && each.site == group[0].site;
  };
  if (!std::ranges::all_of(group, agrees)) fault(otherwise);
  return group[0].state;
}

void run_warp(int first, bool is_reversed) {
  const std::span warp(&threads[first], kWarp);
  while (true) {
    for (int step = 0; step < kWarp; ++step) {
      threadIdx.x = first + (is_reversed ? kWarp - 1 - step : step);
      switch_to(threads[threadIdx.x].context, scheduler);
    }
    const State state = common_state(warp, "a warp diverged at a shuffle, a product or a barrier");
    if (state == State::at_shuffle) {
      for (Thread& each : warp) each.received = warp[each.source_lane].offered;
    } else if (state == State::at_product) {
      multiply_on_tensor_cores(fragments_of_lanes.data());
    } else {
      return;
    }
  }
}

}  // namespace

void run_block(const Entry& kernel, const unsigned long long* arguments, int count,
               bool is_reversed) {
  if (count % kWarp != 0) fault("a block is not made of whole warps");
  static int started = 0;
  while (started < count) start(started++);
  running_kernel = &kernel;
  running_arguments = arguments;
  kernel.spoil_shared_memory();
  do {
    for (int first = 0; first < count; first += kWarp) {
      run_warp(is_reversed ? count - kWarp - first : first, is_reversed);
    }
  } while (common_state(std::span(threads).first(count), "a block diverged at a barrier") !=
           State::done);
}

void fault(const char* message) {
  std::fprintf(stderr, "emulated GPU: %s\n", message);
  std::_Exit(1);
}

}  // namespace brazen::emulator

void __syncthreads() {
  brazen::emulator::pause(brazen::emulator::State::at_barrier, __builtin_return_address(0));
}

unsigned shuffle_from_lane(unsigned mask, unsigned value, unsigned lane) {
  using namespace brazen::emulator;
  if (mask != ~0U) fault("only whole warps can shuffle");
  threads[threadIdx.x].offered = value;
  threads[threadIdx.x].source_lane = lane;
  return pause(State::at_shuffle, __builtin_return_address(0)).received;
}

void multiply_in_warp(const brazen::emulator::Fragments& fragments) {
  using namespace brazen::emulator;
  fragments_of_lanes[threadIdx.x % kWarp] = fragments;
  pause(State::at_product, __builtin_return_address(0));
}
