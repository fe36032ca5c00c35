// brazen's own declarations of the driver and NVRTC, against the toolkit's headers.
#include "kernels/cuda/api.h"

#include <cuda.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#ifdef HAS_LIBRARY_HEADERS
#include <cublasLt.h>
#include <cudnn_graph.h>
#if __has_include(<cusolverDn.h>)
#include <cusolverDn.h>
#endif
#endif

#if __has_include(<cufftXt.h>)
#include <cufftXt.h>
#endif

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

#include <cstddef>
#include <string>
#include <type_traits>

#include "kernels/cuda/cublas_api.h"
#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/cufft_api.h"
#include "kernels/cuda/cusolver_api.h"
#include "kernels/cuda/nccl_api.h"

// brazen asks for the first version, since drivers before CUDA 12.8 have no other.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

namespace brazen::cuda {
namespace {

// A type as the calling convention sees it: an enum is an int, and a handle points to anything.
template <class T>
std::string shape() {
  using Pointee = std::remove_pointer_t<T>;
  if constexpr (std::is_pointer_v<T>) {
    return shape<std::remove_cv_t<Pointee>>() + (std::is_const_v<Pointee> ? " const*" : "*");
  } else if constexpr (std::is_class_v<T> || std::is_void_v<T>) {
    return "opaque";
  } else {
    return std::to_string(sizeof(T));
  }
}

template <class Result, class... Parameters>
std::string signature(Result (* /*function*/)(Parameters...)) {
  return (shape<Result>() + ... + (", " + shape<Parameters>()));
}

// The toolkit's macros turn a name into its versioned symbol.
#define EXPANDED(name) #name
#define EXPECT_DECLARED(name, version, parameters)                                               \
  EXPECT_STREQ(#name version, EXPANDED(name));                                                   \
  EXPECT_EQ(signature(std::add_pointer_t<Status parameters>()), signature(decltype (&(name))())) \
      << #name;

TEST(CudaApi, EntryPointsMatchTheToolkit){BRAZEN_CUDA_DRIVER(EXPECT_DECLARED)
                                              BRAZEN_CUDA_NVRTC(EXPECT_DECLARED)}
#define EXPECT_CONSTANT(name, value, original) EXPECT_EQ(name, static_cast<int>(original));

TEST(CudaApi, ConstantsMatchTheToolkit) {
  BRAZEN_CUDA_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(NVRTC_SUCCESS));
}

TEST(CudaApi, PoolPropertiesMatchTheToolkit) {
  EXPECT_EQ(sizeof(PoolProperties), sizeof(CUmemPoolProps));
  EXPECT_EQ(offsetof(PoolProperties, allocation_type), offsetof(CUmemPoolProps, allocType));
  EXPECT_EQ(offsetof(PoolProperties, location_type), offsetof(CUmemPoolProps, location.type));
  EXPECT_EQ(offsetof(PoolProperties, device), offsetof(CUmemPoolProps, location.id));
}

#if __has_include(<cufftXt.h>)
TEST(CudaApi, CufftMatchesItsHeader) {
  using namespace cufft;
  BRAZEN_CUFFT(EXPECT_DECLARED)
  BRAZEN_CUFFT_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(CUFFT_SUCCESS));
}
#endif

#if __has_include(<nccl.h>)
TEST(CudaApi, NcclMatchesItsHeader) {
  using namespace nccl;
  BRAZEN_NCCL(EXPECT_DECLARED)
  BRAZEN_NCCL_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(ncclSuccess));
  EXPECT_EQ(sizeof(Id), sizeof(ncclUniqueId));
}
#endif

#ifdef HAS_LIBRARY_HEADERS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // The handles of graphs and plans.

TEST(CudaApi, CublasMatchesItsHeader) {
  using namespace cublas;
  BRAZEN_CUBLAS(EXPECT_DECLARED)
  BRAZEN_CUBLAS_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(CUBLAS_STATUS_SUCCESS));
  using Original = cublasLtMatmulHeuristicResult_t;
  EXPECT_EQ(sizeof(Suggestion), sizeof(Original));
  EXPECT_EQ(offsetof(Suggestion, workspace_bytes), offsetof(Original, workspaceSize));
  EXPECT_EQ(offsetof(Suggestion, status), offsetof(Original, state));
}

#ifdef CUSOLVER_VERSION
TEST(CudaApi, CusolverMatchesItsHeader) {
  using namespace cusolver;
  BRAZEN_CUSOLVER(EXPECT_DECLARED)
  BRAZEN_CUSOLVER_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(CUSOLVER_STATUS_SUCCESS));
}
#endif

TEST(CudaApi, CudnnMatchesItsHeader) {
  using namespace cudnn;
  BRAZEN_CUDNN(EXPECT_DECLARED)
  BRAZEN_CUDNN_CONSTANTS(EXPECT_CONSTANT)
  EXPECT_EQ(kSuccess, static_cast<int>(CUDNN_STATUS_SUCCESS));
}
#endif

}  // namespace
}  // namespace brazen::cuda
