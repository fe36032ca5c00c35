// Process-wide counters, behind brazen::stats().
#pragma once

#include <atomic>
#include <cstdint>

namespace brazen {

struct Counters {
  std::atomic<std::int64_t> kernels_launched{0};
  std::atomic<std::int64_t> kernels_interpreted{0};  // of those
  std::atomic<std::int64_t> kernels_compiled{0};
  std::atomic<std::int64_t> plan_hits{0};
  std::atomic<std::int64_t> plan_misses{0};
  std::atomic<std::int64_t> bytes_in_use{0};
  std::atomic<std::int64_t> history_value_bytes{0};  // of those, what only history keeps
  std::atomic<std::int64_t> peak_bytes{0};
};

inline constinit Counters counters;

inline void reset_peak_bytes() { counters.peak_bytes = counters.bytes_in_use.load(); }

}  // namespace brazen
