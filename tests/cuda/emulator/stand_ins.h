// For the stand-ins of cuBLASLt and cuDNN, which compute on the host.
//
// A call that breaks a documented rule ends the process: an error status would only send brazen to
// its generated kernels, and no test would notice. Where a library may give less than brazen's
// contract unless it is told not to, its stand-in does, and the values come out wrong.
//
// EMULATED_LIBRARY_STATUS makes the calls that compute fail with that status.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>

#include "tests/cuda/emulator/elements.h"

namespace brazen::emulator {

inline void demand(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "emulated library: %s\n", rule);
  std::abort();
}

inline int planted_status() {
  const char* text = std::getenv("EMULATED_LIBRARY_STATUS");
  return text != nullptr ? std::stoi(text) : 0;
}

inline CUcontext current_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

inline double as_tf32(double value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & ~0x1fffU);
}

inline std::vector<double> read_values(const void* from, DType dtype, std::size_t count,
                                       CUstream stream) {
  std::string bytes(count * item_size(dtype), '\0');
  cuMemcpyDtoHAsync(bytes.data(), reinterpret_cast<CUdeviceptr>(from), bytes.size(), stream);
  cuStreamSynchronize(stream);
  return decode(dtype, bytes);
}

// False if the device has failed, now or earlier.
inline bool write_values(void* to, DType dtype, std::span<const double> values, CUstream stream) {
  const std::string bytes = encode(dtype, values);
  cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(to), bytes.data(), bytes.size(), stream);
  return cuStreamSynchronize(stream) == CUDA_SUCCESS;
}

// What every algorithm here asks for, and overwrites.
inline constexpr std::size_t kWorkspaceBytes = 1000;

inline void use_workspace(void* workspace, CUstream stream) {
  demand(workspace != nullptr && is_aligned(workspace, 256), "the workspace is not aligned");
  write_values(workspace, DType::int8, std::vector(kWorkspaceBytes, -1.0), stream);
}

}  // namespace brazen::emulator
