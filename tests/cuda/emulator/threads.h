// Runs the threads of a block one at a time, each until it waits for others. Kernels include this
// too, so it includes nothing.
#pragma once

namespace brazen::emulator {

struct Dimension {
  unsigned x;
};

// What a compiled kernel exports, as NAME_entry.
struct Entry {
  void (*run)(const unsigned long long* arguments);
  void (*spoil_shared_memory)();
  const signed char* parameters;  // their sizes, negative for a pointer, then a 0
};

// A warp runs as far as it can before the next starts, which is what shows a missing barrier.
void run_block(const Entry& kernel, const unsigned long long* arguments, int threads,
               bool is_reversed);

[[noreturn]] void fault(const char* message);

}  // namespace brazen::emulator

#pragma GCC visibility push(default)
extern "C" {
extern brazen::emulator::Dimension threadIdx, blockIdx, gridDim;
void __syncthreads();
unsigned shuffle_from_lane(unsigned mask, unsigned value, unsigned lane);
}
#pragma GCC visibility pop
