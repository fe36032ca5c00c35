// Losses, as PyTorch defines them. They are computed in float32 or wider, and stay so under AMP.
// An input and its target have one shape, since broadcasting them is nearly always a mistake.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::nn {

// batch_mean divides the sum by the extent of the first axis.
enum class Reduction : std::uint8_t { none, mean, sum, batch_mean };

struct ClassOptions {
  std::optional<Array> weight{};  // of each class; a mean divides by the sum of the labels' weights
  std::optional<std::int64_t> ignore_index = -100;
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
};

// Classes are along axis 1, or the only one. The target has integer labels and lacks that axis, or
// has probabilities. A label out of range throws IndexError: at once, unless only a GPU has it.
Array cross_entropy(const Operand& logits, const Array& target, const ClassOptions& options = {});
Array nll_loss(const Operand& log_probabilities, const Array& target,
               const ClassOptions& options = {});

Array mse_loss(const Operand& x, const Array& target, Reduction reduction = Reduction::mean);
Array l1_loss(const Operand& x, const Array& target, Reduction reduction = Reduction::mean);
Array smooth_l1_loss(const Operand& x, const Array& target, Reduction reduction = Reduction::mean,
                     double beta = 1);
Array huber_loss(const Operand& x, const Array& target, Reduction reduction = Reduction::mean,
                 double delta = 1);

// Each logarithm is at least -100, and is NaN for a probability outside [0, 1]. Weights broadcast
// to the input.
Array binary_cross_entropy(const Operand& probabilities, const Array& target,
                           const std::optional<Array>& weight = {},
                           Reduction reduction = Reduction::mean);
Array binary_cross_entropy_with_logits(const Operand& logits, const Array& target,
                                       const std::optional<Array>& weight = {},
                                       Reduction reduction = Reduction::mean,
                                       const std::optional<Array>& positive_weight = {});

Array kl_div(const Operand& log_probabilities, const Array& target,
             Reduction reduction = Reduction::mean, bool log_target = false);

// These two do broadcast. Each length counts as at least `eps`.
Array cosine_similarity(const Operand& x, const Array& y, std::int64_t axis = 1, double eps = 1e-8);

}  // namespace brazen::nn
