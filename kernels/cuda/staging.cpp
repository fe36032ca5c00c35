#include "kernels/cuda/staging.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace brazen::cuda {
namespace {

constexpr std::string_view kAction = "copying values";

}  // namespace

Staging::Staging(Stream& stream) : stream_(stream) {
  const Stream::Scope scope(stream);
  void* memory = nullptr;
  stream.check(stream.api.cuMemHostAlloc(&memory, kParts * kPartBytes, 0), "pinning memory");
  memory_ = static_cast<std::byte*>(memory);
  for (Handle& event : copied_) {
    stream.check(stream.api.cuEventCreate(&event, kEventWithoutTiming), "creating an event");
  }
}

// Small copies share a part, so that many can be in flight.
std::byte* Staging::reserve(std::size_t bytes) {
  if (used_ + bytes > kPartBytes) {
    stream_.check(stream_.api.cuEventRecord(copied_[part_], stream_.handle()), kAction);
    part_ = (part_ + 1) % kParts;
    used_ = 0;
    stream_.check(stream_.api.cuEventSynchronize(copied_[part_]), kAction);
  }
  return memory_ + part_ * kPartBytes + std::exchange(used_, used_ + (bytes + 63) / 64 * 64);
}

void Staging::upload(void* destination, const void* source, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const Stream::Scope scope(stream_);
  for (std::size_t done = 0; done < bytes; done += kPartBytes) {
    const std::size_t count = std::min(bytes - done, kPartBytes);
    std::byte* pinned = reserve(count);
    std::memcpy(pinned, static_cast<const std::byte*>(source) + done, count);
    const Address to = reinterpret_cast<Address>(destination) + done;
    stream_.check(stream_.api.cuMemcpyHtoDAsync(to, pinned, count, stream_.handle()), kAction);
  }
}

void Staging::download(void* destination, const void* source, std::size_t bytes) {
  const Stream::Scope scope(stream_);
  stream_.wait();  // before the lock, so that other threads can upload while kernels run
  const std::lock_guard lock(mutex_);
  auto* next = static_cast<std::byte*>(destination);
  std::span<const std::byte> arriving;
  for (std::size_t done = 0; done < bytes; done += kPartBytes) {
    const std::size_t count = std::min(bytes - done, kPartBytes);
    const std::size_t previous_part = part_;
    std::byte* pinned = reserve(count);
    const Address from = reinterpret_cast<Address>(source) + done;
    stream_.check(stream_.api.cuMemcpyDtoHAsync(pinned, from, count, stream_.handle()), kAction);
    if (!arriving.empty()) {
      stream_.check(stream_.api.cuEventSynchronize(copied_[previous_part]), kAction);
      next = std::ranges::copy(arriving, next).out;
    }
    arriving = {pinned, count};
  }
  stream_.wait();
  std::ranges::copy(arriving, next);
}

}  // namespace brazen::cuda
