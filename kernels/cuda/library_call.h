// What calls to cuBLASLt and to cuDNN have in common.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/recent.h"
#include "kernels/product_layouts.h"

namespace brazen::cuda {

constexpr DType sum_dtype(DType dtype) {
  return is_half(dtype) ? DType::float32 : is_float(dtype) ? dtype : DType::int32;
}

// The largest power of two, up to 16, that divides both.
inline int alignment(const void* address, std::int64_t bytes = 0) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(address) | bytes | 16;
  return static_cast<int>(bits & -bits);
}

// A library's descriptors and chosen algorithm, for one layout at one alignment.
class LibraryCall {
 public:
  virtual ~LibraryCall() = default;

  // Returns once the work is queued, or false if the library finds only now that it cannot do it.
  // Any other failure is a DeviceError.
  bool run(const ProductData& data, Origin origin);

  // The call for a problem, or null if it is refused. Call(gpu, problem) is made when first needed.
  template <class Call, class Problem>
  static std::shared_ptr<LibraryCall> find(Gpu& gpu, const Problem& problem) {
    // Never destroyed: the library may be gone by then.
    static auto* const calls =
        new Recent<std::pair<int, Problem>, std::shared_ptr<LibraryCall>, kKeptCalls>;
    const std::lock_guard lock(mutex());
    return calls->find({gpu.stream.id().index(), problem}, [&]() -> std::shared_ptr<LibraryCall> {
      const Stream::Scope scope(gpu.stream);
      try {
        return std::make_shared<Call>(gpu, problem);
      } catch (const Refusal& refusal) {
        report(refusal, gpu);
        return nullptr;
      }
    });
  }

  // what() is the step that failed.
  struct Refusal : std::runtime_error {
    Refusal(const char* step, Status its_status) : runtime_error(step), status(its_status) {}
    Status status;
  };
  // Throws Refusal unless the status is a success.
  static void require(Status status, const char* step) {
    if (status != kSuccess) throw Refusal(step, status);
  }

 protected:
  explicit LibraryCall(Gpu& gpu) : gpu_(gpu) {}

  // Throws Refusal.
  virtual void execute(const ProductData& data, void* workspace) = 0;
  virtual bool means_unsupported(Status status) const = 0;

  Gpu& gpu_;
  std::size_t workspace_bytes_ = 0;

 private:
  static constexpr std::size_t kKeptCalls = 1024;

  // Neither a handle nor a descriptor may be used by two threads at once.
  static std::mutex& mutex();
  static void report(const Refusal& refusal, Gpu& gpu);

  bool is_refused_ = false;
};

// Null if the library is missing, refuses the case or would not keep to product_layouts.h. Only the
// alignment of the addresses matters, and a null one counts as aligned.
std::shared_ptr<LibraryCall> find_library_call(Gpu& gpu, const ProductLayout& layout,
                                               const ProductData& data);
std::shared_ptr<LibraryCall> find_library_call(Gpu& gpu, const ConvolutionLayout& layout,
                                               const ProductData& data);

}  // namespace brazen::cuda
