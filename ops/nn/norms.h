// Normalisation. It is computed in float32 or wider and has the dtype of `x`, whatever the
// parameters have. Channels are along axis 1.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::nn {

struct NormOptions {
  std::optional<Array> weight{};
  std::optional<Array> bias{};
  double eps = 1e-5;
};

// One value for each channel.
struct RunningStatistics {
  Array mean;
  Array variance;
  double momentum = 0.1;  // the share of the new values
};

// In training, by each channel's own statistics, which also update `running`, with an unbiased
// variance. Otherwise by `running`.
Array batch_norm(const Operand& x, const std::optional<RunningStatistics>& running, bool training,
                 const NormOptions& options = {});
// The same, but each sample has its own statistics, and their mean updates `running`.
Array instance_norm(const Operand& x, const std::optional<RunningStatistics>& running = {},
                    bool training = true, const NormOptions& options = {});
Array group_norm(const Operand& x, std::int64_t groups, const NormOptions& options = {});

// Over the last axes, which have this shape, as the parameters do.
Array layer_norm(const Operand& x, const Shape& shape, const NormOptions& options = {});
// By default `eps` is the epsilon of the dtype that it is computed in.
Array rms_norm(const Operand& x, const Shape& shape, const std::optional<Array>& weight = {},
               std::optional<double> eps = {});

// x / max(its p-norm, eps).
Array normalize(const Operand& x, double p = 2, const Shape& axes = {1}, double eps = 1e-12);

}  // namespace brazen::nn
