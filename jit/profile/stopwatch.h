// Times work on one device: by the host's clock, or by events in a GPU's stream.
#pragma once

#include <chrono>
#include <vector>

#include "core/device.h"

namespace brazen::cuda {
class Stream;
}

namespace brazen::jit {

using Clock = std::chrono::steady_clock;

struct Lap {
  Clock::time_point start;
  std::chrono::nanoseconds duration;
};

// Only for use under the evaluator's lock, since all stopwatches of a GPU share its events.
class Stopwatch {
 public:
  explicit Stopwatch(DeviceId device);

  // Neither waits, so a GPU can be kept busy from one lap to the next.
  void start() { mark(); }
  void stop() { mark(); }
  // Waits for the laps since the last call, of which there must be some.
  std::vector<Lap> collect();

 private:
  void mark();

  cuda::Stream* stream_;  // null on the CPU
  std::size_t events_used_ = 0;
  std::vector<Clock::time_point> times_;
};

}  // namespace brazen::jit
