#include "ops/sliding_sums.h"

#include <array>

#include "kernels/cpu/sliding_sums.h"
#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/custom.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/routine.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen {
namespace {

// The routine has a result in each lane, so a few long sums would leave most of its lanes idle.
constexpr std::int64_t kFewResults = 16;
constexpr std::int64_t kManyTaps = 256;

// Terms out of range are masked, since a zero would make NaN of a tap that is not finite.
Array by_windows(const Array& signal, const Array& taps, std::int64_t start, std::int64_t count) {
  const Sliding sliding{.start = start, .count = count, .length = taps.size()};
  const auto windows = [&](const Array& x) { return skew(expand_dims(x, 0), 0, sliding, 0); };
  Array terms = windows(signal) * taps;
  if (is_inexact(terms.dtype()) && (start < 0 || start + count + taps.size() - 1 > signal.size()))
    terms = where(windows(ones_like(signal, DType::boolean)), terms, 0);
  return reduce_with(Op::sum, terms, 1);
}

Array by_routine(const Array& signal, const Array& taps, std::int64_t start, std::int64_t count) {
  const DType dtype = is_float(signal.dtype()) ? signal.dtype() : DType::int64;
  const std::array inputs = {astype(signal, dtype), astype(taps, dtype)};
  const cpu::SlidingSums layout{dtype, signal.size(), taps.size(), start, count};
  const auto on_cpu = [layout](const RoutineCall& call) {
    cpu::SlidingSums job = layout;
    job.signal = call.inputs[0];
    job.taps = call.inputs[1];
    job.sums = call.outputs[0];
    cpu::sliding_sums(job);
  };
  const std::vector<Array> sums = record_routine("convolve", inputs, {{dtype, {count}}}, on_cpu);
  if (!is_float(dtype)) return astype(sums[0], signal.dtype());
  const auto rule = [start](std::span<const Array> g, std::span<const Array> saved) {
    const std::int64_t tap_count = saved[1].size();
    return std::vector<std::optional<Array>>{
        sliding_sums(g[0], flip(saved[1]), 1 - tap_count - start, saved[0].size()),
        sliding_sums(saved[0], g[0], start, tap_count)};
  };
  return with_gradient(sums, inputs, inputs, rule).front();
}

}  // namespace

Array sliding_sums(const Array& signal, const Array& taps, std::int64_t start, std::int64_t count) {
  const bool is_on_gpu = nodes::identity(signal.share_node())->device.is_cuda() ||
                         nodes::identity(taps.share_node())->device.is_cuda();
  if (is_on_gpu || (count < kFewResults && taps.size() > kManyTaps))
    return by_windows(signal, taps, start, count);
  if (!is_complex(signal.dtype())) return by_routine(signal, taps, start, count);
  const auto sums = [&](const Array& x, const Array& y) { return by_routine(x, y, start, count); };
  const Array signal_real = real(signal);
  const Array signal_imag = imag(signal);
  return complex(sums(signal_real, real(taps)) - sums(signal_imag, imag(taps)),
                 sums(signal_real, imag(taps)) + sums(signal_imag, real(taps)));
}

}  // namespace brazen
