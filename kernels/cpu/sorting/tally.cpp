// Counting what falls in each bin.
#include <algorithm>
#include <functional>

#include "kernels/cpu/sorting/keys.h"
#include "kernels/cpu/sorting/sorting.h"

namespace brazen::cpu {
namespace {

// Counts of different threads keep off each other's cache lines.
constexpr int64_t kPadding = 16;

template <class Bin>
void count_as(int64_t* result, const Bin* bins, const TallyLayout& layout) {
  // Each further thread has counts of its own, which must be few beside the elements.
  const int threads = static_cast<int>(std::clamp<int64_t>(layout.length / (4 * layout.bins), 1,
                                                           threads_for_sorting(layout.length / 8)));
  const int64_t stride = layout.bins + kPadding;
  const Scratch<int64_t> others((threads - 1) * stride);
  const auto counts_of = [&](int thread) {
    return thread == 0 ? result : &others[(thread - 1) * stride + kPadding];
  };
  for (int thread = 0; thread < threads; ++thread) std::fill_n(counts_of(thread), layout.bins, 0);
  parallel_for(layout.length, threads, [&](int64_t begin, int64_t end, int thread) {
    int64_t* const counts = counts_of(thread);
    for (const Bin bin : std::span(bins + begin, bins + end)) ++counts[bin];
  });
  for (int thread = 1; thread < threads; ++thread) {
    std::transform(result, result + layout.bins, counts_of(thread), result, std::plus());
  }
}

}  // namespace

void Sorting::count(int64_t* result, const void* bins, const TallyLayout& layout) {
  layout.dtype == DType::int32 ? count_as(result, static_cast<const int32_t*>(bins), layout)
                               : count_as(result, static_cast<const int64_t*>(bins), layout);
}

void Sorting::weigh(double* result, const int64_t* bins, const double* weights,
                    const TallyLayout& layout) {
  std::fill_n(result, layout.bins, 0);
  for (int64_t at = 0; at < layout.length; ++at) result[bins[at]] += weights[at];
}

}  // namespace brazen::cpu
