#include "jit/profile/run_profiled.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "jit/profile/recorder.h"
#include "kernels/devices.h"
#include "kernels/preparations.h"

namespace brazen::jit {
namespace {

// Runs are queued this many at a time, so that a GPU seldom waits for the host.
constexpr std::int64_t kLargestBatch = 64;

// What a routine launches is part of its own time.
struct Measuring {
  Measuring() { is_on = true; }
  ~Measuring() { is_on = false; }
  Measuring(const Measuring&) = delete;
  Measuring& operator=(const Measuring&) = delete;

  static inline constinit thread_local bool is_on = false;
};

// Runs one launch again and again, each time on the operands that it first had.
class Repeater {
 public:
  Repeater(DeviceId device, const std::function<void()>& run) : run_(run), stopwatch_(device) {}

  void save(std::span<Buffer* const> overwritten) {
    for (Buffer* buffer : overwritten) {
      auto original = std::make_unique<Buffer>(device(buffer->device()), buffer->bytes());
      copy_bytes(*original, *buffer, buffer->bytes());
      saved_.emplace_back(buffer, std::move(original));
    }
  }

  std::vector<Lap> time(std::int64_t runs) {
    for (; runs > 0; --runs) {
      if (std::exchange(has_run_, true)) restore();
      stopwatch_.start();
      run_();
      stopwatch_.stop();
    }
    return stopwatch_.collect();
  }

  // Batches double, so the last one at most doubles the time taken.
  template <class Take>
  void repeat(std::int64_t runs, std::chrono::duration<double> limit, const Take& take) {
    const Clock::time_point start = Clock::now();
    for (std::int64_t batch = 1; runs > 0 && Clock::now() - start < limit;) {
      take(time(std::min(batch, runs)));
      runs -= batch;
      batch = std::min(2 * batch, kLargestBatch);
    }
  }

 private:
  void restore() {
    for (const auto& [buffer, original] : saved_) copy_bytes(*buffer, *original, buffer->bytes());
  }

  const std::function<void()>& run_;
  Stopwatch stopwatch_;
  std::vector<std::pair<Buffer*, std::unique_ptr<Buffer>>> saved_;
  bool has_run_ = false;
};

}  // namespace

void detail::measure(DeviceId device, const std::function<KernelReport()>& describe,
                     std::span<Buffer* const> overwritten, const std::function<void()>& run) {
  const auto recorders = Recorder::open_on_this_thread();
  if (recorders.empty() || Measuring::is_on) return run();
  const Measuring measuring;
  const auto [warmup, rerun, time_limit] = recorders.back()->options();
  const KernelReport kernel = describe();
  const auto record = [&](std::span<const Lap> laps, bool is_new_launch) {
    for (const auto& recorder : recorders) recorder->add(kernel, device, laps, is_new_launch);
  };

  // A copy would disturb the CPU's caches, and what writes in place there is compiled beforehand.
  const bool can_repeat = overwritten.empty() || device.is_cuda() || warmup > 0 || rerun > 0;
  Repeater repeater(device, run);
  if (can_repeat) repeater.save(overwritten);

  repeater.repeat(warmup, time_limit, [](std::span<const Lap>) {});
  const std::uint32_t prepared = preparations;
  std::vector<Lap> first = repeater.time(1);
  if (preparations != prepared && can_repeat) first = repeater.time(1);
  record(first, /*is_new_launch=*/true);
  repeater.repeat(rerun, time_limit, [&](std::span<const Lap> laps) { record(laps, false); });
}

}  // namespace brazen::jit
