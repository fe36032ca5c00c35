// The parts of cuBLASLt that brazen uses, listed as in api.h.
#pragma once

#include "kernels/cuda/api.h"

namespace brazen::cuda::cublas {

// clang-format off
#define BRAZEN_CUBLAS_CONSTANTS(X)                                    \
  X(kNotSupported,   15, CUBLAS_STATUS_NOT_SUPPORTED)                 \
  X(kFloat32,        0,  CUDA_R_32F)                                  \
  X(kFloat64,        1,  CUDA_R_64F)                                  \
  X(kFloat16,        2,  CUDA_R_16F)                                  \
  X(kInt8,           3,  CUDA_R_8I)                                   \
  X(kInt32,          10, CUDA_R_32I)                                  \
  X(kBfloat16,       14, CUDA_R_16BF)                                 \
  X(kComputeFloat32, 68, CUBLAS_COMPUTE_32F)                          \
  X(kComputeFloat64, 70, CUBLAS_COMPUTE_64F)                          \
  X(kComputeInt32,   72, CUBLAS_COMPUTE_32I)                          \
  X(kComputeTf32,    77, CUBLAS_COMPUTE_32F_FAST_TF32)                \
  X(kAsStored,       0,  CUBLAS_OP_N)                                 \
  X(kTransposed,     1,  CUBLAS_OP_T)                                 \
  X(kOperationOnA,   3,  CUBLASLT_MATMUL_DESC_TRANSA)                 \
  X(kOperationOnB,   4,  CUBLASLT_MATMUL_DESC_TRANSB)                 \
  X(kEpilogue,       7,  CUBLASLT_MATMUL_DESC_EPILOGUE)               \
  X(kBiasAddress,    8,  CUBLASLT_MATMUL_DESC_BIAS_POINTER)           \
  X(kAddBias,        4,  CUBLASLT_EPILOGUE_BIAS)                      \
  X(kBatchCount,     5,  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)          \
  X(kBatchStride,    6,  CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) \
  X(kMostWorkspace,  1,  CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)    \
  X(kReductions,     3,  CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)  \
  X(kAlignmentOfA,   5,  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES)  \
  X(kAlignmentOfB,   6,  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES)  \
  X(kAlignmentOfC,   7,  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES)  \
  X(kAlignmentOfD,   8,  CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)  \
  X(kInComputeType,  2,  CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
// clang-format on

BRAZEN_CUBLAS_CONSTANTS(BRAZEN_CONSTANT)

struct Algorithm {
  std::array<std::uint64_t, 8> opaque;
};

struct Suggestion {
  Algorithm algorithm;
  std::size_t workspace_bytes;
  Status status;
  std::array<int, 5> unused;
};

#define BRAZEN_CUBLAS(X)                                                                        \
  X(cublasLtCreate, "", (Handle*))                                                              \
  X(cublasLtMatmulDescCreate, "", (Handle*, int, int))                                          \
  X(cublasLtMatmulDescSetAttribute, "", (Handle, int, const void*, std::size_t))                \
  X(cublasLtMatmulDescDestroy, "", (Handle))                                                    \
  X(cublasLtMatrixLayoutCreate, "", (Handle*, int, std::uint64_t, std::uint64_t, std::int64_t)) \
  X(cublasLtMatrixLayoutSetAttribute, "", (Handle, int, const void*, std::size_t))              \
  X(cublasLtMatrixLayoutDestroy, "", (Handle))                                                  \
  X(cublasLtMatmulPreferenceCreate, "", (Handle*))                                              \
  X(cublasLtMatmulPreferenceSetAttribute, "", (Handle, int, const void*, std::size_t))          \
  X(cublasLtMatmulPreferenceDestroy, "", (Handle))                                              \
  X(cublasLtMatmulAlgoGetHeuristic, "",                                                         \
    (Handle, Handle, Handle, Handle, Handle, Handle, Handle, int, Suggestion*, int*))           \
  X(cublasLtMatmul, "",                                                                         \
    (Handle, Handle, const void*, const void*, Handle, const void*, Handle, const void*,        \
     const void*, Handle, void*, Handle, const Algorithm*, void*, std::size_t, Handle))

struct Api {
  BRAZEN_CUBLAS(BRAZEN_ENTRY_POINT)
};

}  // namespace brazen::cuda::cublas
