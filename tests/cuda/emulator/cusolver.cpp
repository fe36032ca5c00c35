// Stands in for cuSOLVER, with the LAPACK routine of each name. See stand_ins.h.
#pragma GCC visibility push(default)
#include <cuda.h>
#include <cusolverDn.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/linalg/lapack.h"
#include "tests/cuda/emulator/stand_ins.h"

struct cusolverDnContext {
  CUcontext context = brazen::emulator::current_context();
  CUstream stream = nullptr;
};
struct cusolverDnParams {};

namespace {

using brazen::DType;
using brazen::cpu::blas;
using brazen::cpu::kIsComplex;
using brazen::cpu::Real;
using brazen::emulator::demand;
using brazen::emulator::kWorkspaceBytes;

constexpr std::size_t kHostBytes = 24;

// Device memory on the host, for as long as it lives.
template <class T>
class Borrowed : public std::vector<T> {
 public:
  Borrowed(cusolverDnHandle_t handle, const void* address, int64_t count, bool is_written = true)
      : std::vector<T>(count),
        stream_(handle->stream),
        address_(reinterpret_cast<CUdeviceptr>(address)),
        is_written_(is_written && count != 0) {
    if (count != 0) cuMemcpyDtoHAsync(this->data(), address_, count * sizeof(T), stream_);
    cuStreamSynchronize(stream_);
  }
  ~Borrowed() {
    if (is_written_) cuMemcpyHtoDAsync(address_, this->data(), this->size() * sizeof(T), stream_);
    cuStreamSynchronize(stream_);
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

 private:
  CUstream stream_;
  CUdeviceptr address_;
  bool is_written_;
};

// Enough for the unblocked form of each routine here.
template <class T>
std::vector<T> work_for(int64_t rows, int64_t columns) {
  return std::vector<T>(8 * (rows + columns));
}
int length_of(const auto& work) { return static_cast<int>(work.size()); }

cudaDataType real_type(cudaDataType type) {
  return type == CUDA_R_32F || type == CUDA_C_32F ? CUDA_R_32F : CUDA_R_64F;
}

// Calls body.operator()<T>(info).
cusolverStatus_t compute(cusolverDnHandle_t handle, cudaDataType type, int* info,
                         const auto& body) {
  demand(handle->context == brazen::emulator::current_context(),
         "the handle is of another context");
  demand(handle->stream != nullptr, "the work is not on brazen's stream");
  if (const int status = brazen::emulator::planted_status())
    return static_cast<cusolverStatus_t>(status);
  const DType part = real_type(type) == CUDA_R_32F ? DType::float32 : DType::float64;
  Borrowed<int> status(handle, info, 1);
  brazen::cpu::with_element_type(type == real_type(type) ? part : brazen::complex_type(part),
                                 [&]<class T> { body.template operator()<T>(status.data()); });
  demand(status[0] >= 0, "an argument is out of range");
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t ask_for(size_t* device_bytes, size_t* host_bytes) {
  *device_bytes = kWorkspaceBytes;
  *host_bytes = kHostBytes;
  return CUSOLVER_STATUS_SUCCESS;
}

void use_workspaces(cusolverDnHandle_t handle, void* on_device, size_t device_bytes, void* on_host,
                    size_t host_bytes) {
  demand(device_bytes >= kWorkspaceBytes && host_bytes >= kHostBytes, "a workspace is too small");
  brazen::emulator::use_workspace(on_device, handle->stream);
  std::memset(on_host, -1, kHostBytes);
}

cusolverStatus_t form_q(cusolverDnHandle_t handle, cudaDataType type, int m, int n, int k, void* a,
                        int lda, const void* tau, void* workspace, int length, int* info) {
  return compute(handle, type, info, [&]<class T>(int* status) {
    demand(length * sizeof(T) >= kWorkspaceBytes, "the workspace is too small");
    brazen::emulator::use_workspace(workspace, handle->stream);
    const Borrowed<T> matrix(handle, a, lda * n);
    const Borrowed<T> scales(handle, tau, k, false);
    blas<T, "org2r", "ung2r">(m, n, k, matrix, lda, scales, work_for<T>(m, n), status);
  });
}

}  // namespace

#define SPACES void *on_device, size_t device_bytes, void *on_host, size_t host_bytes, int *info
#define USE_SPACES use_workspaces(handle, on_device, device_bytes, on_host, host_bytes)
#define DEFINE_SIZES(name, ...)                                                                \
  cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, __VA_ARGS__,      \
                                     cudaDataType, size_t* device_bytes, size_t* host_bytes) { \
    return ask_for(device_bytes, host_bytes);                                                  \
  }
#define MATRIX cudaDataType, const void*, int64_t
#define VECTOR cudaDataType, const void*

DEFINE_SIZES(cusolverDnXgetrf, int64_t, int64_t, MATRIX)
DEFINE_SIZES(cusolverDnXpotrf, cublasFillMode_t, int64_t, MATRIX)
DEFINE_SIZES(cusolverDnXsyevd, cusolverEigMode_t, cublasFillMode_t, int64_t, MATRIX, VECTOR)
DEFINE_SIZES(cusolverDnXgeqrf, int64_t, int64_t, MATRIX, VECTOR)
DEFINE_SIZES(cusolverDnXgesvd, signed char, signed char, int64_t, int64_t, MATRIX, VECTOR, MATRIX,
             MATRIX)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_Q(name, T, type)                                                                  \
  cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, int, int, int, const T*, int, const T*, \
                                     int* length) {                                              \
    *length = kWorkspaceBytes / sizeof(T) + 1;                                                   \
    return CUSOLVER_STATUS_SUCCESS;                                                              \
  }                                                                                              \
  cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, int k, T* a, int lda,           \
                        const T* tau, T* work, int length, int* info) {                          \
    return form_q(handle, type, m, n, k, a, lda, tau, work, length, info);                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_Q(cusolverDnSorgqr, float, CUDA_R_32F)
DEFINE_Q(cusolverDnDorgqr, double, CUDA_R_64F)
DEFINE_Q(cusolverDnCungqr, cuComplex, CUDA_C_32F)
DEFINE_Q(cusolverDnZungqr, cuDoubleComplex, CUDA_C_64F)

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  *params = new cusolverDnParams;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t, int64_t m,
                                  int64_t n, cudaDataType type, void* a, int64_t lda, int64_t* ipiv,
                                  cudaDataType computed, SPACES) {
  demand(computed == type, "the types differ");
  USE_SPACES;
  return compute(handle, type, info, [&]<class T>(int* status) {
    const Borrowed<T> matrix(handle, a, lda * n);
    Borrowed<int64_t> partners(handle, ipiv, std::min(m, n));
    std::vector<int> narrow(partners.size());
    blas<T, "getrf">(m, n, matrix, lda, narrow, status);
    std::ranges::copy(narrow, partners.begin());
  });
}

cusolverStatus_t cusolverDnXgetrs(cusolverDnHandle_t handle, cusolverDnParams_t,
                                  cublasOperation_t form, int64_t n, int64_t columns,
                                  cudaDataType type, const void* a, int64_t lda,
                                  const int64_t* ipiv, cudaDataType right_type, void* b,
                                  int64_t ldb, int* info) {
  demand(right_type == type, "the types differ");
  return compute(handle, type, info, [&]<class T>(int* status) {
    const Borrowed<T> factors(handle, a, lda * n, false);
    const Borrowed<int64_t> partners(handle, ipiv, n, false);
    const Borrowed<T> right(handle, b, ldb * columns);
    blas<T, "getrs">("NTC"[form], n, columns, factors, lda,
                     std::vector<int>(partners.begin(), partners.end()), right, ldb, status);
  });
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t,
                                  cublasFillMode_t triangle, int64_t n, cudaDataType type, void* a,
                                  int64_t lda, cudaDataType computed, SPACES) {
  demand(computed == type, "the types differ");
  USE_SPACES;
  return compute(handle, type, info, [&]<class T>(int* status) {
    Borrowed<T> matrix(handle, a, lda * n);
    blas<T, "potrf">("LU"[triangle], n, matrix, lda, status);
    // The other triangle may serve as workspace.
    if (n > 1) matrix[triangle == CUBLAS_FILL_MODE_LOWER ? lda : 1] = T(-1);
  });
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t,
                                  cusolverEigMode_t job, cublasFillMode_t triangle, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, cudaDataType value_type,
                                  void* w, cudaDataType computed, SPACES) {
  demand(computed == type && value_type == real_type(type), "the types do not match");
  USE_SPACES;
  return compute(handle, type, info, [&]<class T>(int* status) {
    const Borrowed<T> matrix(handle, a, lda * n);
    const Borrowed<Real<T>> values(handle, w, n);
    const auto work = work_for<T>(n, n);
    const auto call = [&](const auto&... rest) {
      blas<T, "syev", "heev">("NV"[job], "LU"[triangle], n, matrix, lda, values, work,
                              length_of(work), rest...);
    };
    kIsComplex<T> ? call(work_for<Real<T>>(n, n), status) : call(status);
  });
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t, int64_t m,
                                  int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType scale_type, void* tau, cudaDataType computed,
                                  SPACES) {
  demand(computed == type && scale_type == type, "the types differ");
  USE_SPACES;
  return compute(handle, type, info, [&]<class T>(int* status) {
    const Borrowed<T> matrix(handle, a, lda * n);
    const Borrowed<T> scales(handle, tau, std::min(m, n));
    blas<T, "geqr2">(m, n, matrix, lda, scales, work_for<T>(m, n), status);
  });
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t, signed char u_job,
                                  signed char vt_job, int64_t m, int64_t n, cudaDataType type,
                                  void* a, int64_t lda, cudaDataType value_type, void* s,
                                  cudaDataType u_type, void* u, int64_t ldu, cudaDataType vt_type,
                                  void* vt, int64_t ldvt, cudaDataType computed, SPACES) {
  demand(m >= n, "the matrix is wide");
  demand(ldu >= m && ldvt >= n, "a leading dimension is too small");
  demand(computed == type && u_type == type && vt_type == type && value_type == real_type(type),
         "the types do not match");
  USE_SPACES;
  return compute(handle, type, info, [&]<class T>(int* status) {
    const Borrowed<T> matrix(handle, a, lda * n);
    const Borrowed<Real<T>> values(handle, s, n);
    const Borrowed<T> left(handle, u, u_job == 'N' ? 0 : ldu * (u_job == 'A' ? m : n));
    const Borrowed<T> right(handle, vt, vt_job == 'N' ? 0 : ldvt * n);
    const auto work = work_for<T>(m, n);
    const auto call = [&](const auto&... rest) {
      blas<T, "gesvd">(u_job, vt_job, m, n, matrix, lda, values, left, ldu, right, ldvt, work,
                       length_of(work), rest...);
    };
    kIsComplex<T> ? call(work_for<Real<T>>(m, n), status) : call(status);
  });
}
