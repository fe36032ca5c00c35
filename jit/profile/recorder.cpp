#include "jit/profile/recorder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "jit/drawing/labels.h"
#include "jit/profile/run_profiled.h"

namespace brazen::jit {
namespace {

// Closed ones stay until the thread next looks, since another thread may have closed them.
thread_local std::vector<std::shared_ptr<Recorder>> thread_recorders;

constexpr std::pair<std::int64_t, std::int64_t> kOtherSizes = {-1, -1};

// Only a code op's report has a source here, which tells apart those that one line makes.
Digest identity(const KernelReport& kernel, DeviceId device) {
  return Digest::of(fmt::format("{} {}\n{}\n{}\n{}", device.code(), kernel.schedule,
                                fmt::join(kernel.ops, " "), fmt::join(kernel.lines, " "),
                                kernel.source));
}

Profile sorted_by_cost(Profile profile) {
  std::vector<int> order(profile.kernels.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int row) { return profile.kernels[row].cost(); });
  std::vector<KernelProfile> kernels;
  std::vector<int> places(order.size());
  for (const int row : order) {
    places[row] = static_cast<int>(kernels.size());
    kernels.push_back(std::move(profile.kernels[row]));
  }
  for (TimedRun& run : profile.timeline) run.kernel = places[run.kernel];
  return {std::move(kernels), std::move(profile.timeline)};
}

}  // namespace

std::shared_ptr<Recorder> Recorder::open(const ProfileOptions& options) {
  thread_recorders = open_on_this_thread();
  auto recorder = thread_recorders.emplace_back(std::make_shared<Recorder>(options));
  recorder->is_open_ = true;
  ++detail::open_recorders;
  return recorder;
}

std::vector<std::shared_ptr<Recorder>> Recorder::open_on_this_thread() {
  std::erase_if(thread_recorders, [](const auto& recorder) { return !recorder->is_open_; });
  return thread_recorders;
}

int Recorder::row_for(const KernelReport& kernel, DeviceId device) {
  const Digest key = identity(kernel, device);
  std::pair bytes{kernel.bytes_read, kernel.bytes_written};
  if (const auto known = rows_.find(key); known != rows_.end()) {
    const RowsByBytes& sizes = known->second;
    if (!sizes.contains(bytes) && sizes.size() >= kMostSizes) bytes = kOtherSizes;
    if (sizes.contains(bytes)) return sizes.at(bytes);
  }
  const int next = static_cast<int>(profile_.kernels.size());
  if (profile_.kernels.size() < kMostRows) {
    const std::string name = ops_label(kernel.ops) + (bytes == kOtherSizes ? " (other sizes)" : "");
    profile_.kernels.push_back({name, kernel.ops, kernel.lines, kernel.schedule, device});
    return rows_[key][bytes] = next;
  }
  if (overflow_rows_.contains(device.code())) return overflow_rows_.at(device.code());
  profile_.kernels.push_back({"(other kernels)", {}, {}, "", device});
  return overflow_rows_[device.code()] = next;
}

void Recorder::add(const KernelReport& kernel, DeviceId device, std::span<const Lap> laps,
                   bool is_new_launch) {
  const std::lock_guard lock(mutex_);
  if (!is_open_) return;
  const int position = row_for(kernel, device);
  KernelProfile& row = profile_.kernels[position];
  row.launches += is_new_launch ? 1 : 0;
  for (const Lap& lap : laps) {
    ++row.count;
    row.total += lap.duration;
    row.min = std::min(row.min, lap.duration);
    row.max = std::max(row.max, lap.duration);
    row.total_bytes_read += kernel.bytes_read;
    row.total_bytes_written += kernel.bytes_written;
    if (profile_.timeline.size() < kMostTimedRuns) {
      profile_.timeline.push_back({position, lap.start - start_, lap.duration});
    }
  }
}

Profile Recorder::close() {
  const std::lock_guard lock(mutex_);
  if (is_open_.exchange(false)) --detail::open_recorders;
  rows_.clear();
  return sorted_by_cost(std::exchange(profile_, {}));
}

}  // namespace brazen::jit
