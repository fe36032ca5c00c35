// The functions of kernels/cpu/linalg/linalg.h on a GPU: cuSOLVER on one matrix at a time, between
// kernels that change the layout of the whole batch. Those that check their input wait for the GPU.
#pragma once

#include <cstdint>
#include <functional>

#include "jit/opaque/cuda_call.h"
#include "jit/opaque/routine.h"
#include "kernels/matrices.h"

namespace brazen::cuda {
struct Gpu;
}

namespace brazen::jit {

class GpuMatrices {
 public:
  // Without the library, or for small matrices, the values had better visit the host.
  static bool suits(const Matrices& a);

  // The matrices are the call's first input.
  GpuMatrices(const RoutineCall& call, const Matrices& a);

  void solve(const void* right, std::int64_t columns, void* solutions) const;
  // With `logarithms`, the results are signs.
  void determinants(void* results, void* logarithms) const;
  void cholesky(void* lower) const;
  void hermitian_eigen(void* values, void* vectors) const;
  void qr(Vectors vectors, void* q, void* r) const;
  void svd(Vectors vectors, void* u, void* values, void* vh) const;

 private:
  struct Arrangement;

  BufferRef allocate(std::int64_t elements_each) const;
  void* at(const void* first, std::int64_t index, std::int64_t elements_each) const;
  void* real_at(void* first, std::int64_t index, std::int64_t elements_each) const;
  void launch(std::string_view function, std::int64_t items, std::vector<GpuWord> words) const;
  void arrange(void* to, const void* from, const Arrangement& how) const;
  BufferRef arranged(const void* from, const Arrangement& how) const;

  // Calls body(index, status) for each matrix.
  void for_each(const std::function<void(std::int64_t, int*)>& body) const;
  void check_statuses(Unfit cause) const;
  void check_finite(const Buffer& matrices) const;
  // In place. Gives the row that each was exchanged with.
  BufferRef factor_lu(const Buffer& matrices) const;

  Matrices a_;
  const void* input_;
  cuda::Origin origin_;
  cuda::Gpu& gpu_;
  GpuLauncher launcher_;
  BufferRef statuses_;
};

}  // namespace brazen::jit
