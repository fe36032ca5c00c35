// The parts of NCCL that brazen uses, listed as in api.h.
#pragma once

#include "kernels/cuda/api.h"

namespace brazen::cuda::nccl {

// clang-format off
#define BRAZEN_NCCL_CONSTANTS(X)          \
  X(kSum,      0,   ncclSum)              \
  X(kByte,     1,   ncclUint8)            \
  X(kFloat32,  7,   ncclFloat32)          \
  X(kFloat64,  8,   ncclFloat64)          \
  X(kIdBytes,  128, NCCL_UNIQUE_ID_BYTES)
// clang-format on

BRAZEN_NCCL_CONSTANTS(BRAZEN_CONSTANT)

// Made by one rank, and given to all that are to meet.
struct Id {
  std::array<char, kIdBytes> bytes;
};

#define BRAZEN_NCCL(X)                                                              \
  X(ncclGetUniqueId, "", (Id*))                                                     \
  X(ncclCommInitRank, "", (Handle*, int, Id, int))                                  \
  X(ncclAllReduce, "", (const void*, void*, std::size_t, int, int, Handle, Handle)) \
  X(ncclAllGather, "", (const void*, void*, std::size_t, int, Handle, Handle))      \
  X(ncclBroadcast, "", (const void*, void*, std::size_t, int, int, Handle, Handle))

struct Api {
  BRAZEN_NCCL(BRAZEN_ENTRY_POINT)
};

}  // namespace brazen::cuda::nccl
