#include "jit/profile/stopwatch.h"

#include <array>
#include <span>
#include <utility>

#include "kernels/cuda/gpu.h"

namespace brazen::jit {
namespace {

constexpr std::string_view kAction = "timing a kernel";

// Never destroyed: the driver may be gone by then.
std::vector<cuda::Handle>& events_of(const cuda::Stream& stream) {
  static auto& all = *new std::array<std::vector<cuda::Handle>, DeviceId::kMaxGpus>;
  return all[stream.id().index()];
}

std::chrono::nanoseconds between(cuda::Stream& stream, cuda::Handle first, cuda::Handle second) {
  float milliseconds = 0;
  stream.check(stream.api.cuEventElapsedTime(&milliseconds, first, second), kAction);
  return std::chrono::round<std::chrono::nanoseconds>(
      std::chrono::duration<double, std::milli>(milliseconds));
}

// The host's clock is read when the last event has passed, and the laps are placed back from that.
std::vector<Lap> laps_on_gpu(cuda::Stream& stream, std::span<const cuda::Handle> events) {
  stream.wait();
  const Clock::time_point end = Clock::now();
  const cuda::Stream::Scope scope(stream);
  std::vector<Lap> laps;
  for (std::size_t at = 0; at < events.size(); at += 2) {
    laps.push_back({end - between(stream, events[at], events.back()),
                    between(stream, events[at], events[at + 1])});
  }
  return laps;
}

}  // namespace

Stopwatch::Stopwatch(DeviceId device)
    : stream_(device.is_cuda() ? &cuda::gpu(device).stream : nullptr) {}

void Stopwatch::mark() {
  if (stream_ == nullptr) {
    times_.reserve(times_.size() + 2 - times_.size() % 2);  // so that no lap has an allocation
    times_.push_back(Clock::now());
    return;
  }
  const cuda::Stream::Scope scope(*stream_);
  std::vector<cuda::Handle>& events = events_of(*stream_);
  while (events.size() <= (events_used_ | 1)) {  // a lap's second event too
    cuda::Handle event = nullptr;
    stream_->check(stream_->api.cuEventCreate(&event, cuda::kEventWithTiming), kAction);
    events.push_back(event);
  }
  stream_->check(stream_->api.cuEventRecord(events[events_used_++], stream_->handle()), kAction);
}

std::vector<Lap> Stopwatch::collect() {
  if (stream_ != nullptr) {
    const std::size_t count = std::exchange(events_used_, 0);
    return laps_on_gpu(*stream_, std::span(events_of(*stream_)).first(count));
  }
  std::vector<Lap> laps;
  for (std::size_t at = 0; at < times_.size(); at += 2) {
    laps.push_back({times_[at], times_[at + 1] - times_[at]});
  }
  times_.clear();
  return laps;
}

}  // namespace brazen::jit
