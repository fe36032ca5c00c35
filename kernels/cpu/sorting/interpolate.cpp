// Piecewise linear functions.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/sorting/keys.h"
#include "kernels/cpu/sorting/sorting.h"

namespace brazen::cpu {

void Sorting::interpolate(double* result, const Interpolation& lines) {
  const auto run = [=](int64_t begin, int64_t end, int /*thread*/) {
    const auto& [points, heights, length, x, passed, queries] = lines;
    for (int64_t at = begin; at < end; ++at) {
      // Outside the points, both ends of a segment are the nearest one.
      const int64_t left = std::max<int64_t>(passed[at] - 1, 0);
      const int64_t right = std::min(passed[at], length - 1);
      const double offset = x[at] - points[left];
      const double slope = (heights[right] - heights[left]) / (points[right] - points[left]);
      double line = slope * offset + heights[left];
      // No width, or an infinite height or point, makes NaN where the line has a limit.
      if (std::isnan(line) && !std::isnan(x[at])) {
        line = left == right || offset == 0 ? heights[left]
               : std::isinf(offset)         ? heights[right]
                                            : heights[left] + heights[right];
      }
      result[at] = line;
    }
  };
  parallel_for(lines.queries, threads_for_sorting(lines.queries), run);
}

}  // namespace brazen::cpu
