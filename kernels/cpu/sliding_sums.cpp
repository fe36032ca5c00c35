#include "kernels/cpu/sliding_sums.h"

#include <algorithm>

#include "core/interruption.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/sliding_vectors.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kTermsPerTask = 1 << 18;
constexpr int64_t kWidestBlock = 64;

SlidingFunction* active_function() {
#ifdef __x86_64__
  if (active_isa() == Isa::avx512) return sliding_sums_avx512();
  if (active_isa() == Isa::avx2) return sliding_sums_avx2();
#endif
  return slide_with_vectors<16>;
}

}  // namespace

void sliding_sums(const SlidingSums& job) {
  static SlidingFunction* const slide = active_function();
  const int64_t step = kWidestBlock * (kTermsPerTask / kWidestBlock / job.tap_count + 1);
  const int64_t tasks = (job.count - 1) / step + 1;
  if (tasks > 1) check_interrupt();
  parallel_for(tasks, thread_count(), [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      throw_if_interrupted();
      slide(job, task * step, std::min(job.count, (task + 1) * step));
    }
  });
}

}  // namespace brazen::cpu
