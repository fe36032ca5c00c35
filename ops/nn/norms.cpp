#include "ops/nn/norms.h"

#include <algorithm>
#include <string_view>

#include "ops/distributed/training.h"
#include "ops/evaluation.h"
#include "ops/gradients.h"
#include "ops/limits.h"
#include "ops/linalg.h"
#include "ops/maths.h"
#include "ops/nn/floats.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::nn {
namespace {

// Of the values along some axes, and if `job_count` says how many all ranks have, of theirs too.
struct Averager {
  Array operator()(const Array& x) const {
    if (!job_count) return mean(x, axes, true);
    return distributed::all_reduce(sum(x, axes, true)) / *job_count;
  }

  Axes axes;
  std::optional<std::int64_t> job_count;
};

// Deviations are taken from a constant that equals the mean, and `drift`, which is 0, makes up for
// that in every derivative. No sum of backward then waits for another, so they share one pass.
struct Statistics {
  Statistics(const Array& x, const Axes& axes, std::optional<std::int64_t> job_count = {})
      : Statistics(x, Averager{axes, job_count}(x), Averager{axes, job_count}) {}

  Array centre;
  Array deviations;
  Array drift;
  Array variance;

 private:
  Statistics(const Array& x, const Array& average, const Averager& average_of)
      : centre(detach(average)),
        deviations(x - centre),
        drift(average - centre),
        variance(average_of(deviations * deviations) - drift * drift) {}
};

Array inverse_deviation(const Array& variance, double eps) {
  if (!(eps >= 0)) fail<ValueError>("eps cannot be negative, got {}", eps);
  return 1 / sqrt(variance + eps);
}

void check_parameter(std::string_view what, const std::optional<Array>& given, const Shape& shape) {
  if (given && given->shape() != shape) {
    fail<ValueError>("the input needs a {} of shape {}, got {}", what, to_string(shape),
                     to_string(given->shape()));
  }
}

void check_parameters(const NormOptions& options, const Shape& shape) {
  check_parameter("weight", options.weight, shape);
  check_parameter("bias", options.bias, shape);
}

Array laid_out(const Array& parameter, const Shape& shape, DType dtype) {
  return reshape(astype(parameter, dtype), shape);
}

// The parameters take `shape` and join the statistics, so each element costs a product and a sum.
Array scale_channels(const Array& deviations, const std::optional<Array>& drift,
                     const Array& variance, const NormOptions& options, const Shape& shape) {
  const DType dtype = deviations.dtype();
  Array scale = inverse_deviation(variance, options.eps);
  if (options.weight) scale = scale * laid_out(*options.weight, shape, dtype);
  std::optional<Array> shift;
  if (options.bias) shift = laid_out(*options.bias, shape, dtype);
  if (drift) shift = shift ? *shift - *drift * scale : -*drift * scale;
  return shift ? deviations * scale + *shift : deviations * scale;
}

// As (samples, channels, the rest).
Array by_channel(const Operand& x, const NormOptions& options, int least_rank) {
  if (x.ndim() < least_rank) {
    fail<ValueError>("needs at least {} axes, samples and channels first, got shape {}", least_rank,
                     to_string(x.shape()));
  }
  const Shape& shape = x.shape();
  check_parameters(options, {shape[1]});
  const Shape rest(std::span(shape.begin() + 2, shape.end()));
  return reshape(widened(x), {shape[0], shape[1], rest.element_count()});
}

void track(const RunningStatistics& running, const Statistics& statistics, double count) {
  // No result depends on these. Unless a backward pass has launched them, they would keep the input
  // of every batch so far.
  PendingArrays earlier;
  earlier.add(running.mean);
  earlier.add(running.variance);
  earlier.sync(Wait::no);
  const auto move_toward = [&](const Array& kept, const Array& fresh, double factor) {
    const Array by_channel = reshape(mean(fresh, 0), kept.shape());
    update(kept, widened(kept) * (1 - running.momentum) + by_channel * (running.momentum * factor));
  };
  move_toward(running.mean, statistics.centre, 1);
  move_toward(running.variance, statistics.variance, count / (count - 1));
}

enum class Span : bool { sample, batch };

Array channel_norm(const Operand& x, const std::optional<RunningStatistics>& running, bool training,
                   const NormOptions& options, Span span) {
  const Array values = by_channel(x, options, span == Span::batch ? 2 : 3);
  const Shape column = {values.shape()[1], 1};
  const auto restored = [&](const Array& y) { return narrowed(reshape(y, x.shape()), x); };
  if (running) {
    check_parameter("running mean", running->mean, {column[0]});
    check_parameter("running variance", running->variance, {column[0]});
    if (!is_float(running->mean.dtype()) || !is_float(running->variance.dtype())) {
      fail<TypeError>("running statistics must be floats, got {} and {}",
                      name(running->mean.dtype()), name(running->variance.dtype()));
    }
  }
  if (!training) {
    if (!running) fail<ValueError>("needs running statistics, unless it uses the input's own");
    return restored(scale_channels(values - laid_out(running->mean, column, values.dtype()), {},
                                   laid_out(running->variance, column, values.dtype()), options,
                                   column));
  }
  std::int64_t count = values.shape()[2] * (span == Span::batch ? values.shape()[0] : 1);
  std::optional<std::int64_t> job_count;
  if (span == Span::batch && distributed::world_size() > 1)
    count = job_count.emplace(distributed::count_over_batch(count, column[0]));
  if (count == 1) {
    fail<ValueError>("needs more than one value for each channel in training, got shape {}",
                     to_string(x.shape()));
  }
  if (job_count.value_or(values.size()) == 0) return restored(values);
  const Statistics statistics(values, span == Span::batch ? Axes{0, 2} : Axes(2), job_count);
  const Array result =
      scale_channels(statistics.deviations, statistics.drift, statistics.variance, options, column);
  if (running) track(*running, statistics, static_cast<double>(count));
  return restored(result);
}

Axes last_axes(const Operand& x, const Shape& shape) {
  const int first = x.ndim() - shape.rank();
  if (shape.rank() == 0 || first < 0 ||
      !std::equal(shape.begin(), shape.end(), x.shape().begin() + first)) {
    fail<ValueError>("the input must end in the normalized shape {}, got shape {}",
                     to_string(shape), to_string(x.shape()));
  }
  Shape axes;
  for (int axis = first; axis < x.ndim(); ++axis) axes.push_back(axis);
  return Axes(axes);
}

}  // namespace

Array batch_norm(const Operand& x, const std::optional<RunningStatistics>& running, bool training,
                 const NormOptions& options) {
  const Recording recording("batch_norm", x.site());
  return recording.finish(channel_norm(x, running, training, options, Span::batch));
}

Array instance_norm(const Operand& x, const std::optional<RunningStatistics>& running,
                    bool training, const NormOptions& options) {
  const Recording recording("instance_norm", x.site());
  return recording.finish(channel_norm(x, running, training, options, Span::sample));
}

Array group_norm(const Operand& x, std::int64_t groups, const NormOptions& options) {
  const Recording recording("group_norm", x.site());
  const Array values = by_channel(x, options, 2);
  const Shape& shape = values.shape();
  if (groups < 1 || shape[1] % groups != 0) {
    fail<ValueError>("{} channels cannot be shared among {} groups", shape[1], groups);
  }
  const std::int64_t members = shape[1] / groups;
  const Statistics statistics(reshape(values, {shape[0], groups, members, shape[2]}), {2, 3});
  const Array result = scale_channels(statistics.deviations, statistics.drift, statistics.variance,
                                      options, {groups, members, 1});
  return recording.finish(narrowed(reshape(result, x.shape()), x));
}

Array layer_norm(const Operand& x, const Shape& shape, const NormOptions& options) {
  const Recording recording("layer_norm", x.site());
  const Axes axes = last_axes(x, shape);
  check_parameters(options, shape);
  const Statistics statistics(widened(x), axes);
  Array result = (statistics.deviations - statistics.drift) *
                 inverse_deviation(statistics.variance, options.eps);
  if (options.weight) result = result * astype(*options.weight, result.dtype());
  if (options.bias) result = result + astype(*options.bias, result.dtype());
  return recording.finish(narrowed(result, x));
}

Array rms_norm(const Operand& x, const Shape& shape, const std::optional<Array>& weight,
               std::optional<double> eps) {
  const Recording recording("rms_norm", x.site());
  const Axes axes = last_axes(x, shape);
  check_parameter("weight", weight, shape);
  const Array values = widened(x);
  Array result = values * inverse_deviation(mean(values * values, axes, true),
                                            eps.value_or(float_format(values.dtype()).epsilon()));
  if (weight) result = result * astype(*weight, result.dtype());
  return recording.finish(narrowed(result, x));
}

Array normalize(const Operand& x, double p, const Shape& axes, double eps) {
  const Recording recording("normalize", x.site());
  const Array values = widened(x);
  const Array length = linalg::vector_norm(values, Axes(axes), true, p);
  return recording.finish(narrowed(values / clip(length, eps, std::nullopt), x));
}

}  // namespace brazen::nn
