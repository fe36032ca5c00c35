#include "kernels/cuda/library_call.h"

#include <fmt/format.h>

#include <optional>

#include "core/error.h"
#include "core/log.h"

namespace brazen::cuda {
namespace {

// cuBLASLt asks for more than the pool promises.
constexpr std::size_t kWorkspaceAlignment = 256;

}  // namespace

std::mutex& LibraryCall::mutex() {
  static constinit std::mutex instance;
  return instance;
}

void LibraryCall::report(const Refusal& refusal, Gpu& gpu) {
  gpu.stream.wait();  // If an earlier kernel is at fault, this says which.
  logger().debug("{} gave status {}", refusal.what(), refusal.status);
}

bool LibraryCall::run(const ProductData& data, Origin origin) {
  const std::lock_guard lock(mutex());
  if (is_refused_) return false;
  std::optional<Buffer> buffer;
  void* workspace = nullptr;
  if (workspace_bytes_ != 0) {
    std::size_t bytes = workspace_bytes_ + kWorkspaceAlignment;
    workspace = buffer.emplace(gpu_.memory, bytes).data();
    std::align(kWorkspaceAlignment, workspace_bytes_, workspace, bytes);
  }
  const Stream::Scope scope(gpu_.stream);
  try {
    execute(data, workspace);
  } catch (const Refusal& refusal) {
    report(refusal, gpu_);
    is_refused_ = means_unsupported(refusal.status);
    if (is_refused_) return false;
    throw DeviceError(fmt::format("{} failed on {} with status {}, for {} (recorded at {})",
                                  refusal.what(), to_string(gpu_.stream.id()), refusal.status,
                                  origin.op, to_string(origin.site)));
  }
  gpu_.stream.note_launch(origin);
  return true;
}

}  // namespace brazen::cuda
