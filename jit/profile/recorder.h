// Gathers the profile of one scope, in bounded memory.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/explanation.h"
#include "jit/compile/digest.h"
#include "jit/profile/profile.h"
#include "jit/profile/stopwatch.h"

namespace brazen::jit {

class Recorder {
 public:
  // Past these, a kernel's further sizes share a row, as do a device's further kernels, and the
  // timeline ends.
  static constexpr std::size_t kMostSizes = 16;
  static constexpr std::size_t kMostRows = 4096;
  static constexpr std::size_t kMostTimedRuns = 1 << 18;

  // It hears of the kernels that this thread launches, until it is closed.
  static std::shared_ptr<Recorder> open(const ProfileOptions& options);
  // The outermost first.
  static std::vector<std::shared_ptr<Recorder>> open_on_this_thread();

  explicit Recorder(const ProfileOptions& options) : options_(options) {}
  const ProfileOptions& options() const { return options_; }

  void add(const KernelReport& kernel, DeviceId device, std::span<const Lap> laps,
           bool is_new_launch);
  // Any thread may call this, and recorders may close in any order. Later calls give nothing.
  Profile close();

 private:
  using RowsByBytes = std::map<std::pair<std::int64_t, std::int64_t>, int>;

  int row_for(const KernelReport& kernel, DeviceId device);

  const ProfileOptions options_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<bool> is_open_ = false;
  std::mutex mutex_;
  std::map<Digest, RowsByBytes> rows_;
  std::map<int, int> overflow_rows_;  // by device
  Profile profile_;
};

}  // namespace brazen::jit
