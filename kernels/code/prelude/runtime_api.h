// The part of CUDA's runtime API that code ops can use without the toolkit.
//
// A call that fails throws, so none returns an error. Every stream is the runtime's own, which is
// one of the orders that separate streams allow.
#pragma once

#include "kernels/code/prelude/launches.h"

// NOLINTBEGIN(readability-identifier-naming, *-enum-size, *-use-enum-class): CUDA's declarations.
enum cudaError { cudaSuccess };
using cudaError_t = cudaError;
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
inline constexpr cudaStream_t cudaStreamDefault = nullptr;

namespace brazen::user {

template <class T>
cudaError allocate(Memory kind, T** address, size_t bytes) {
  *address = static_cast<T*>(invocation->gpu->allocate(kind, bytes));
  return cudaSuccess;
}

}  // namespace brazen::user

template <class T>
cudaError cudaMalloc(T** address, size_t bytes) {
  return brazen::user::allocate(brazen::user::Memory::device, address, bytes);
}
template <class T>
cudaError cudaMallocAsync(T** address, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(address, bytes);
}
template <class T>
cudaError cudaMallocManaged(T** address, size_t bytes) {
  return brazen::user::allocate(brazen::user::Memory::managed, address, bytes);
}
template <class T>
cudaError cudaMallocHost(T** address, size_t bytes) {
  return brazen::user::allocate(brazen::user::Memory::pinned, address, bytes);
}

inline cudaError cudaFreeAsync(void* address, cudaStream_t /*stream*/) {
  brazen::user::invocation->gpu->release(address);
  return cudaSuccess;
}
inline cudaError cudaFree(void* address) {
  brazen::user::invocation->gpu->wait();
  return cudaFreeAsync(address, nullptr);
}
inline cudaError cudaFreeHost(void* address) { return cudaFree(address); }

inline cudaError cudaDeviceSynchronize() {
  brazen::user::invocation->gpu->wait();
  return cudaSuccess;
}
inline cudaError cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
inline cudaError cudaStreamCreate(cudaStream_t* stream) {
  *stream = nullptr;
  return cudaSuccess;
}
inline cudaError cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }

// Host memory may change, or be read, as soon as either returns.
inline cudaError cudaMemcpy(void* destination, const void* source, size_t bytes,
                            cudaMemcpyKind kind) {
  brazen::user::invocation->gpu->copy(destination, source, bytes);
  return kind == cudaMemcpyDeviceToDevice ? cudaSuccess : cudaDeviceSynchronize();
}
inline cudaError cudaMemcpyAsync(void* destination, const void* source, size_t bytes,
                                 cudaMemcpyKind kind, cudaStream_t /*stream*/ = nullptr) {
  return cudaMemcpy(destination, source, bytes, kind);
}

inline cudaError cudaMemset(void* destination, int byte, size_t bytes) {
  brazen::user::invocation->gpu->fill(destination, byte, bytes);
  return cudaSuccess;
}
inline cudaError cudaMemsetAsync(void* destination, int byte, size_t bytes,
                                 cudaStream_t /*stream*/ = nullptr) {
  return cudaMemset(destination, byte, bytes);
}

// A launch asks for the shared memory that it needs.
template <class Kernel>
cudaError cudaFuncSetAttribute(Kernel* /*kernel*/, cudaFuncAttribute /*which*/, int /*bytes*/) {
  return cudaSuccess;
}

inline cudaError cudaGetLastError() { return cudaSuccess; }
inline cudaError cudaPeekAtLastError() { return cudaSuccess; }
inline const char* cudaGetErrorName(cudaError /*error*/) { return "cudaSuccess"; }
inline const char* cudaGetErrorString(cudaError /*error*/) { return "no error"; }

// CUDA has these on the host too, for mixed types.
template <class A, class B>
constexpr auto min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B>
constexpr auto max(A a, B b) {
  return a < b ? b : a;
}
// NOLINTEND(readability-identifier-naming, *-enum-size, *-use-enum-class)

inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }

// So that a header may name them.
using curandState = struct curandStateXORWOW;
using curandState_t = curandState;
using curandStateXORWOW_t = curandState;
namespace cooperative_groups {}
namespace nvcuda::wmma {}
