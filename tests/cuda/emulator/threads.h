// Runs the threads of a block one at a time, each until it waits for others. Kernels include this
// too, so it includes nothing.
#pragma once

namespace brazen::emulator {

struct Dimension {
  unsigned x, y, z;

  unsigned long long count() const { return 1ULL * x * y * z; }
  Dimension position(unsigned long long number) const {
    return {unsigned(number % x), unsigned(number / x % y), unsigned(number / x / y)};
  }
};

// The room that an argument takes among those of a launch.
constexpr unsigned long padded(unsigned long bytes) { return (bytes + 15) / 16 * 16; }

// What a compiled kernel exports, as NAME_entry.
struct Entry {
  void (*run)(const char* arguments);
  void (*spoil_shared_memory)();
  const short* parameters;  // their sizes, negative if one may hold addresses, then a 0
  bool is_generated;        // then its warps must be whole, and never diverge
};

// A warp runs as far as it can before the next starts, which is what shows a missing barrier.
void run_block(const Entry& kernel, const char* arguments, bool is_reversed);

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

[[noreturn, gnu::visibility("default")]] void fault(const char* message);

}  // namespace brazen::emulator

#pragma GCC visibility push(default)
extern "C" {
extern brazen::emulator::Dimension threadIdx, blockIdx, blockDim, gridDim;
extern bool may_depend_on_order;  // set by an atomic of a user's kernel
void __syncthreads();
// Waits for the lanes of the mask, and gives what each lane has offered.
const unsigned long long* exchange_in_warp(unsigned mask, unsigned long long value);
void multiply_in_warp(const brazen::emulator::Fragments& fragments);
}
#pragma GCC visibility pop
