// What a ProfileScope measured, and the forms in which it can be read.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/device.h"

namespace brazen {

struct ProfileOptions {
  std::int64_t warmup = 0;  // untimed runs of each kernel, before the timed ones
  std::int64_t rerun = 0;   // timed runs after the first
  // No more warm-ups of one launch begin after this long, and likewise no more reruns.
  std::chrono::duration<double> time_limit{2};
};

// The launches that had the same ops, lines, schedule, device and bytes.
struct KernelProfile {
  std::string name;  // its ops, in short
  std::vector<std::string> ops;
  std::vector<std::string> lines;
  std::string schedule;
  DeviceId device;
  std::int64_t launches = 0;  // that the program asked for
  std::int64_t count = 0;     // of timed runs, which the rest are over
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds min = std::chrono::nanoseconds::max();
  std::chrono::nanoseconds max{};
  std::int64_t total_bytes_read = 0;
  std::int64_t total_bytes_written = 0;

  std::chrono::duration<double, std::nano> mean() const;
  // Of one run.
  std::int64_t bytes_read() const { return total_bytes_read / count; }
  std::int64_t bytes_written() const { return total_bytes_written / count; }
  // In bytes a second.
  double read_bandwidth() const;
  double write_bandwidth() const;
  double bandwidth() const { return read_bandwidth() + write_bandwidth(); }
  // What it would take of the program's time with no reruns.
  std::chrono::duration<double, std::nano> cost() const { return mean() * launches; }
};

struct TimedRun {
  int kernel;                      // among the profile's
  std::chrono::nanoseconds start;  // since the scope began
  std::chrono::nanoseconds duration;
};

struct Profile {
  std::vector<KernelProfile> kernels;  // the greatest cost first
  std::vector<TimedRun> timeline;      // the earliest runs, up to a bound
};

// A table, with a row for each kernel.
std::string to_string(const Profile& profile);

// The timeline, for Perfetto or chrome://tracing. Throws std::filesystem::filesystem_error.
void write_chrome_trace(const Profile& profile, const std::filesystem::path& path);

}  // namespace brazen
