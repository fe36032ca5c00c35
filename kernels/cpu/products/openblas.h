// brazen's private copy of OpenBLAS, which is loaded on first use and computes on the calling
// thread unless it is lent the pool.
#pragma once

#include <string_view>

namespace brazen::cpu {

// cblas_dgemm, and the values that cblas.h gives its enumerations.
using Dgemm = void(int order, int left_form, int right_form, int rows, int columns, int depth,
                   double alpha, const double* left, int left_stride, const double* right,
                   int right_stride, double beta, double* result, int result_stride);
inline constexpr int kRowMajor = 101;
inline constexpr int kAsItIs = 111;
inline constexpr int kTransposed = 112;

// Null if the library is neither beside this binary nor where the build put it.
Dgemm* openblas_dgemm();

// By a name without the library's prefix, such as "dgetrf_". Throws NotImplementedError if the
// library is missing.
void* openblas_function(std::string_view name);

// While the newest of these has `is_wanted`, OpenBLAS shares out each call among brazen's threads.
// Only one thread may call the library meanwhile, and not from within parallel_for.
class OpenBlasThreads {
 public:
  explicit OpenBlasThreads(bool is_wanted);
  ~OpenBlasThreads();
  OpenBlasThreads(const OpenBlasThreads&) = delete;
  OpenBlasThreads& operator=(const OpenBlasThreads&) = delete;

 private:
  bool were_lent_;
};

}  // namespace brazen::cpu
