// What programs take from the helper_cuda.h of CUDA's samples.
#pragma once

#include "kernels/code/prelude/logging.h"

#define BRAZEN_CHECK_CUDA(status, action)                                               \
  do {                                                                                  \
    const auto brazen_status = (status);                                                \
    if (brazen_status != 0) LOGf << (action) << "failed with status" << +brazen_status; \
  } while (false)
#define checkCudaErrors(...) BRAZEN_CHECK_CUDA((__VA_ARGS__), #__VA_ARGS__)
#define getLastCudaError(message) BRAZEN_CHECK_CUDA(cudaGetLastError(), message)
