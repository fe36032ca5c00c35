#include "kernels/cuda/stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"

namespace brazen::cuda {
namespace {

std::string to_string(Origin origin) {
  return fmt::format("{} (recorded at {})", origin.op, to_string(origin.site));
}

}  // namespace

Stream::Scope::Scope(const Stream& stream) : stream_(stream) {
  stream.api.cuCtxGetCurrent(&outer_);
  if (outer_ != stream.context_) stream.api.cuCtxSetCurrent(stream.context_);
}

Stream::Scope::~Scope() {
  if (outer_ != stream_.context_) stream_.api.cuCtxSetCurrent(outer_);
}

Stream::Stream(DeviceId id) : api(driver()), id_(id) {
  if (id.index() >= api.device_count) {
    throw DeviceError(fmt::format("there is no device {}: the last is cuda:{}", to_string(id),
                                  api.device_count - 1));
  }
  check(api.cuDeviceGet(&device_, id.index()), "opening the device");
  check(api.cuDevicePrimaryCtxRetain(&context_, device_), "opening the device");
  const Scope scope(*this);
  // A blocking stream is ordered with the default stream, which other libraries use.
  check(api.cuStreamCreate(&stream_, kBlockingStream), "creating a stream");
}

void Stream::launch(Handle function, const Grid& grid, void** parameters, Origin origin) {
  const Scope scope(*this);
  const Status status = with_memory([&] {
    const auto& [blocks, threads, shared_bytes] = grid;
    return api.cuLaunchKernel(function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                              threads[2], shared_bytes, stream_, parameters, nullptr);
  });
  if (status != kSuccess) fail(status, "launching the kernel for " + to_string(origin));
  note_launch(origin);
}

void Stream::copy(void* destination, const void* source, std::size_t bytes) {
  const Scope scope(*this);
  check(api.cuMemcpyAsync(reinterpret_cast<Address>(destination), reinterpret_cast<Address>(source),
                          bytes, stream_),
        "copying memory");
}

void Stream::note_launch(Origin origin) {
  const std::lock_guard lock(mutex_);
  if (launched_++ == finished_) oldest_unfinished_ = origin;
  newest_ = origin;
}

void Stream::wait() {
  std::unique_lock lock(mutex_);
  const std::int64_t awaited = launched_;
  lock.unlock();
  const Scope scope(*this);
  check(api.cuStreamSynchronize(stream_), "waiting for results");
  lock.lock();
  finished_ = std::max(finished_, awaited);
}

void Stream::fail_for_memory(std::size_t bytes) const {
  const std::string wanted = bytes == 0 ? "a kernel's memory"
                                        : fmt::format("{} bytes ({:.2f} GiB)", bytes,
                                                      static_cast<double>(bytes) / (1 << 30));
  throw MemoryError(fmt::format("cannot allocate {}: {} is out of memory", wanted, to_string(id_)));
}

void Stream::fail(Status status, std::string_view action) {
  std::string message =
      fmt::format("{} failed while {}: {}", to_string(id_), action, describe(api, status));
  const std::lock_guard lock(mutex_);
  if (const std::int64_t running = launched_ - finished_; running == 1) {
    message += "; the kernel in flight was for " + to_string(newest_);
  } else if (running > 1) {
    message += fmt::format(
        "; the {} kernels in flight were for {} to {}, and lazy_execution=0 tells them apart",
        running, to_string(oldest_unfinished_), to_string(newest_));
  }
  throw DeviceError(message);
}

}  // namespace brazen::cuda
