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

// A lane's operands of mma.sync, whose shape always has 8 columns.
struct Fragments {
  enum class Type : char { f16, bf16, s8, b1 } type;
  int rows;
  int depth;
  void* c;
  const unsigned* a;
  const unsigned* b;
};

// Given those of all 32 lanes.
void multiply_on_tensor_cores(const Fragments* lanes);

[[noreturn]] void fault(const char* message);

}  // namespace brazen::emulator

#pragma GCC visibility push(default)
extern "C" {
extern brazen::emulator::Dimension threadIdx, blockIdx, gridDim;
void __syncthreads();
unsigned shuffle_from_lane(unsigned mask, unsigned value, unsigned lane);
void multiply_in_warp(const brazen::emulator::Fragments& fragments);
}
#pragma GCC visibility pop
