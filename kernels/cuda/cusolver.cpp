#include "kernels/cuda/cusolver.h"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/error.h"

namespace brazen::cuda {
namespace {

using namespace cusolver;

int type_of(DType dtype) {
  if (is_complex(dtype)) return dtype == DType::complex64 ? kComplex64 : kComplex128;
  return dtype == DType::float32 ? kFloat32 : kFloat64;
}

}  // namespace

Solver::Solver(Gpu& gpu, Origin origin, const Matrices& a)
    : api_(*cusolver_library()),
      gpu_(gpu),
      scope_(gpu.stream),
      origin_(origin),
      a_(a),
      type_(type_of(a.dtype)),
      real_type_(type_of(part_type(a.dtype))) {
  // Never destroyed: the library may be gone by then.
  static constinit std::array<std::pair<Handle, Handle>, DeviceId::kMaxGpus> kept{};
  auto& [handle, options] = kept[gpu.stream.id().index()];
  if (handle == nullptr) check(api_.cusolverDnCreate(&handle), "cusolverDnCreate");
  if (options == nullptr) check(api_.cusolverDnCreateParams(&options), "cusolverDnCreateParams");
  check(api_.cusolverDnSetStream(handle, gpu.stream.handle()), "cusolverDnSetStream");
  handle_ = handle;
  options_ = options;
}

void Solver::check(Status status, const char* step) const {
  if (status == kSuccess) return;
  gpu_.stream.wait();  // If an earlier kernel is at fault, this says which.
  throw DeviceError(fmt::format("{} failed on {} with status {}, for {} (recorded at {})", step,
                                to_string(gpu_.stream.id()), status, origin_.op,
                                to_string(origin_.site)));
}

void Solver::with_workspaces(const char* step, const auto& ask, const auto& run) const {
  constexpr std::size_t kAlignment = 256;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(ask(&device_bytes, &host_bytes), step);
  std::size_t room = device_bytes + kAlignment;
  const Buffer buffer(gpu_.memory, room);
  void* on_device = buffer.data();
  std::align(kAlignment, device_bytes, on_device, room);
  std::vector<std::byte> on_host(host_bytes);
  check(run(on_device, device_bytes, on_host.data(), host_bytes), step);
  gpu_.stream.note_launch(origin_);
  if (host_bytes != 0) gpu_.stream.wait();  // Queued copies may still use it.
}

void Solver::call_pair(const char* step, auto ask, auto run, int* status, auto... arguments) const {
  with_workspaces(
      step, [&](auto... bytes) { return ask(handle_, options_, arguments..., type_, bytes...); },
      [&](auto... spaces) {
        return run(handle_, options_, arguments..., type_, spaces..., status);
      });
}

void Solver::lu(void* matrix, std::int64_t* partners, int* status) const {
  with_workspaces(
      "cusolverDnXgetrf",
      [&](auto... bytes) {
        return api_.cusolverDnXgetrf_bufferSize(handle_, options_, a_.rows, a_.rows, type_, matrix,
                                                a_.rows, type_, bytes...);
      },
      [&](auto... spaces) {
        return api_.cusolverDnXgetrf(handle_, options_, a_.rows, a_.rows, type_, matrix, a_.rows,
                                     partners, type_, spaces..., status);
      });
}

void Solver::lu_solve(const void* factors, const std::int64_t* partners, void* right,
                      std::int64_t columns, int* status) const {
  check(api_.cusolverDnXgetrs(handle_, options_, kAsStored, a_.rows, columns, type_, factors,
                              a_.rows, partners, type_, right, a_.rows, status),
        "cusolverDnXgetrs");
  gpu_.stream.note_launch(origin_);
}

void Solver::cholesky(void* matrix, int* status) const {
  call_pair("cusolverDnXpotrf", api_.cusolverDnXpotrf_bufferSize, api_.cusolverDnXpotrf, status,
            kLower, a_.rows, type_, matrix, a_.rows);
}

void Solver::hermitian_eigen(void* matrix, void* values, bool wants_vectors, int* status) const {
  call_pair("cusolverDnXsyevd", api_.cusolverDnXsyevd_bufferSize, api_.cusolverDnXsyevd, status,
            wants_vectors ? kWithVectors : kOnlyValues, kLower, a_.rows, type_, matrix, a_.rows,
            real_type_, values);
}

void Solver::reflect(void* matrix, void* scales, int* status) const {
  call_pair("cusolverDnXgeqrf", api_.cusolverDnXgeqrf_bufferSize, api_.cusolverDnXgeqrf, status,
            a_.rows, a_.columns, type_, matrix, a_.rows, type_, scales);
}

void Solver::form_q(void* matrix, std::int64_t columns, const void* scales, int* status) const {
  if (!std::in_range<int>(a_.rows * columns))
    throw ValueError("the matrix is too large for cuSOLVER's 32-bit indices");
  const auto form =
      [&]<class T>(Status (*ask)(Handle, int, int, int, const T*, int, const T*, int*), auto run) {
        auto* q = static_cast<T*>(matrix);
        const auto* factors = static_cast<const T*>(scales);
        int length = 0;
        with_workspaces(
            "forming Q",
            [&](std::size_t* bytes, std::size_t* /*on_host*/) {
              const Status answer =
                  ask(handle_, a_.rows, columns, a_.shorter(), q, a_.rows, factors, &length);
              *bytes = static_cast<std::size_t>(length) * item_size(a_.dtype);
              return answer;
            },
            [&](void* work, auto... /*rest*/) {
              return run(handle_, a_.rows, columns, a_.shorter(), q, a_.rows, factors,
                         static_cast<T*>(work), length, status);
            });
      };
  if (type_ == kFloat32) return form(api_.cusolverDnSorgqr_bufferSize, api_.cusolverDnSorgqr);
  if (type_ == kFloat64) return form(api_.cusolverDnDorgqr_bufferSize, api_.cusolverDnDorgqr);
  if (type_ == kComplex64) return form(api_.cusolverDnCungqr_bufferSize, api_.cusolverDnCungqr);
  form(api_.cusolverDnZungqr_bufferSize, api_.cusolverDnZungqr);
}

void Solver::svd(void* matrix, Vectors vectors, void* u, void* values, void* vh,
                 int* status) const {
  const signed char job = vectors == Vectors::none ? 'N' : vectors == Vectors::reduced ? 'S' : 'A';
  call_pair("cusolverDnXgesvd", api_.cusolverDnXgesvd_bufferSize, api_.cusolverDnXgesvd, status,
            job, job, a_.rows, a_.columns, type_, matrix, a_.rows, real_type_, values, type_, u,
            a_.rows, type_, vh, a_.columns);
}

}  // namespace brazen::cuda
