// What NVRTC gives the kernels of a code op, for the host compiler.
#pragma once

// NOLINTBEGIN(*-deprecated-headers)
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
// NOLINTEND(*-deprecated-headers)
#include <vector_functions.h>

#include <algorithm>
#include <limits>

// The toolkit has made these mean nothing.
#undef __global__
#undef __device__
#undef __forceinline__
#undef __launch_bounds__
#undef __shared__

#include "tests/cuda/emulator/entry.h"

constexpr int warpSize = 32;

namespace brazen::emulator {

inline unsigned lane() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}

template <class T>
T shuffle(unsigned mask, T value, unsigned source) {
  unsigned long long word = 0;
  memcpy(&word, &value, sizeof value);
  memcpy(&value, exchange_in_warp(mask, word) + source, sizeof value);
  return value;
}

template <class T, class Update>
T atomic(T* address, const Update& update) {
  may_depend_on_order = true;
  const T old = *address;
  *address = update(old);
  return old;
}

}  // namespace brazen::emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return brazen::emulator::shuffle(mask, value,
                                   brazen::emulator::lane() / width * width + source % width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return brazen::emulator::shuffle(mask, value, brazen::emulator::lane() ^ distance);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = 32) {
  const unsigned own = brazen::emulator::lane();
  return brazen::emulator::shuffle(mask, value,
                                   own % width + distance < width ? own + distance : own);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = 32) {
  const unsigned own = brazen::emulator::lane();
  return brazen::emulator::shuffle(mask, value, own % width >= distance ? own - distance : own);
}
inline void __syncwarp(unsigned mask = ~0U) { exchange_in_warp(mask, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote) {
  const unsigned long long* votes = exchange_in_warp(mask, vote != 0 ? 1 : 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane) ballot |= (votes[lane] & 1) << lane;
  return ballot & mask;
}

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return brazen::emulator::atomic(address, [&](T old) { return old + value; });
}
template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return brazen::emulator::atomic(address, [&](T old) { return std::max(old, value); });
}
template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return brazen::emulator::atomic(address, [&](T old) { return std::min(old, value); });
}
template <class T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return brazen::emulator::atomic(address, [&](T old) { return old == expected ? value : old; });
}

template <class A, class B>
auto min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B>
auto max(A a, B b) {
  return a < b ? b : a;
}
template <class T>
T __ldg(const T* address) {
  return *address;
}
inline int __popc(unsigned word) { return __builtin_popcount(word); }
#define __expf expf
#define __logf logf
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline void __trap() { brazen::emulator::fault("a kernel has trapped"); }
