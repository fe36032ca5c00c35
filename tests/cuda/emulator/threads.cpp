#include "tests/cuda/emulator/threads.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

brazen::emulator::Dimension threadIdx, blockIdx, blockDim, gridDim;
bool may_depend_on_order;

namespace brazen::emulator {
namespace {

constexpr int kWarp = 32;
constexpr std::size_t kStackBytes = 256 << 10;

using Context = std::array<void*, 5>;  // for __builtin_setjmp; swapcontext makes a system call

struct Thread {
  enum class State : char { ready, at_shuffle, at_product, at_barrier, done } state = State::done;
  Context context{};
  const void* site = nullptr;  // of the call that it waits in
  unsigned mask = 0;
  unsigned long long offered = 0;
};
using State = Thread::State;

std::array<Thread, 1024> threads;
std::array<Fragments, kWarp> fragments_of_lanes;
Context scheduler;
const Entry* running_kernel = nullptr;
const char* running_arguments = nullptr;
int running = 0;
std::array<unsigned long long, kWarp> offers;
std::array<Dimension, 1024> positions;

[[gnu::noinline, gnu::noipa]] void jump(Context& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline, gnu::noipa]] void switch_to(Context& to, Context& from) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

void pause(State state, const void* site) {
  Thread& self = threads[running];
  self.state = state;
  self.site = site;
  switch_to(scheduler, self.context);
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
  running = number;
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

void demand_agreement(std::span<const Thread> group, const char* otherwise) {
  const auto agrees = [&](const Thread& each) {
    return each.state == group[0].state && each.site == group[0].site;
  };
  if (running_kernel->is_generated && !std::ranges::all_of(group, agrees)) fault(otherwise);
}

bool has(std::span<const Thread> group, State state) {
  return std::ranges::contains(group, state, &Thread::state);
}

// Makes ready the lanes whose partners have all arrived or exited.
void complete_shuffles(std::span<Thread> warp) {
  unsigned waiting = 0;
  unsigned elsewhere = 0;
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    const State state = warp[lane].state;
    offers[lane] = state == State::at_shuffle ? warp[lane].offered : 0;
    if (state != State::done) (state == State::at_shuffle ? waiting : elsewhere) |= 1U << lane;
  }
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    if ((waiting >> lane & 1) != 0 && (warp[lane].mask & elsewhere) == 0)
      warp[lane].state = State::ready;
  }
  if (!has(warp, State::ready)) fault("a shuffle waits for a lane that is at a barrier");
}

void run_warp(int first, int count, bool is_reversed) {
  const std::span warp(&threads[first], count);
  while (true) {
    for (int step = 0; step < count; ++step) {
      running = first + (is_reversed ? count - 1 - step : step);
      threadIdx = positions[running];
      if (threads[running].state == State::ready) switch_to(threads[running].context, scheduler);
    }
    demand_agreement(warp, "a warp diverged at a shuffle, a product or a barrier");
    if (has(warp, State::at_shuffle)) {
      complete_shuffles(warp);
    } else if (warp[0].state == State::at_product) {
      multiply_on_tensor_cores(fragments_of_lanes.data());
      for (Thread& each : warp) each.state = State::ready;
    } else {
      return;
    }
  }
}

}  // namespace

void run_block(const Entry& kernel, const char* arguments, bool is_reversed) {
  const int count = static_cast<int>(blockDim.count());
  if (kernel.is_generated && count % kWarp != 0) fault("a block is not made of whole warps");
  static int started = 0;
  while (started < count) start(started++);
  static Dimension positioned{};
  if (std::memcmp(&positioned, &blockDim, sizeof blockDim) != 0) {
    for (int number = 0; number < count; ++number) positions[number] = blockDim.position(number);
    positioned = blockDim;
  }
  running_kernel = &kernel;
  running_arguments = arguments;
  kernel.spoil_shared_memory();
  const std::span block = std::span(threads).first(count);
  const int warps = (count + kWarp - 1) / kWarp;
  for (State resumed = State::done; has(block, resumed); resumed = State::at_barrier) {
    for (Thread& each : block) {
      if (each.state == resumed) each.state = State::ready;
    }
    for (int step = 0; step < warps; ++step) {
      const int first = kWarp * (is_reversed ? warps - 1 - step : step);
      run_warp(first, std::min(kWarp, count - first), is_reversed);
    }
    demand_agreement(block, "a block diverged at a barrier");
  }
}

void fault(const char* message) {
  std::fprintf(stderr, "emulated GPU: %s\n", message);
  std::fflush(stdout);
  std::_Exit(1);
}

}  // namespace brazen::emulator

void __syncthreads() {
  brazen::emulator::pause(brazen::emulator::State::at_barrier, __builtin_return_address(0));
}

const unsigned long long* exchange_in_warp(unsigned mask, unsigned long long value) {
  using namespace brazen::emulator;
  if (running_kernel->is_generated && mask != ~0U) fault("only whole warps can shuffle");
  threads[running].mask = mask;
  threads[running].offered = value;
  pause(State::at_shuffle, __builtin_return_address(0));
  return offers.data();
}

void multiply_in_warp(const brazen::emulator::Fragments& fragments) {
  using namespace brazen::emulator;
  fragments_of_lanes[running % kWarp] = fragments;
  pause(State::at_product, __builtin_return_address(0));
}
