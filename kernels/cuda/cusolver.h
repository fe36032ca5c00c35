// cuSOLVER's factorisations of one dense column-major matrix, in place.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "kernels/cuda/cusolver_api.h"
#include "kernels/cuda/gpu.h"
#include "kernels/matrices.h"

namespace brazen::cuda {

// Null if the library is missing, or if BRAZEN_CUSOLVER is "none".
const cusolver::Api* cusolver_library();

// Each call is queued, and writes LAPACK's INFO to `status`. Every address is the GPU's. A failure
// of the library is a DeviceError. Only one thread may use the library at a time.
class Solver {
 public:
  // Of matrices with this dtype and these extents.
  Solver(Gpu& gpu, Origin origin, const Matrices& a);

  void lu(void* matrix, std::int64_t* partners, int* status) const;
  void lu_solve(const void* factors, const std::int64_t* partners, void* right,
                std::int64_t columns, int* status) const;
  // These two read the lower triangle.
  void cholesky(void* matrix, int* status) const;
  void hermitian_eigen(void* matrix, void* values, bool wants_vectors, int* status) const;
  // Householder's reflections, and then so many columns of Q from them.
  void reflect(void* matrix, void* scales, int* status) const;
  void form_q(void* matrix, std::int64_t columns, const void* scales, int* status) const;
  // The matrix must not be wide.
  void svd(void* matrix, Vectors vectors, void* u, void* values, void* vh, int* status) const;

 private:
  void check(Status status, const char* step) const;
  void with_workspaces(const char* step, const auto& ask, const auto& run) const;
  void call_pair(const char* step, auto ask, auto run, int* status, auto... arguments) const;

  const cusolver::Api& api_;
  Gpu& gpu_;
  Stream::Scope scope_;
  Origin origin_;
  Matrices a_;
  int type_;
  int real_type_;
  Handle handle_ = nullptr;
  Handle options_ = nullptr;
};

}  // namespace brazen::cuda
