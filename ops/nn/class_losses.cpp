// The losses over classes.
#include "ops/gradients.h"
#include "ops/index_arrays.h"
#include "ops/labels.h"
#include "ops/nn/floats.h"
#include "ops/nn/losses.h"
#include "ops/nn/reduced.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::nn {
namespace {

// Log-probabilities are `values - level`. Kept apart, they need no sum over the classes in
// backward.
struct Scores {
  Array values;
  int axis;
  std::optional<Array> level{};  // its class axis has extent 1

  std::int64_t class_count() const { return values.shape()[axis]; }
  Array surprise(const Array& chosen) const { return level ? *level - chosen : -chosen; }
};

Scores checked_scores(const Operand& x, const ClassOptions& options) {
  if (x.ndim() == 0) fail<ValueError>("the input needs an axis of classes, but is 0-d");
  Scores scores{widened(x), x.ndim() == 1 ? 0 : 1};
  if (scores.class_count() == 0) fail<ValueError>("shape {} has no classes", to_string(x.shape()));
  if (options.weight && options.weight->shape() != Shape{scores.class_count()}) {
    fail<ValueError>("{} classes need as many weights, got shape {}", scores.class_count(),
                     to_string(options.weight->shape()));
  }
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1)) {
    fail<ValueError>("label_smoothing must be from 0 to 1, got {}", options.label_smoothing);
  }
  return scores;
}

// The surprise of every class, times its weight.
Array all_surprises(const Scores& scores, const ClassOptions& options) {
  Array surprises = scores.surprise(scores.values);
  if (!options.weight) return surprises;
  Shape shape = {scores.class_count()};
  while (shape.rank() < surprises.ndim() - scores.axis) shape.push_back(1);
  return surprises * reshape(astype(*options.weight, surprises.dtype()), shape);
}

Array against_probabilities(const Scores& scores, const Array& target,
                            const ClassOptions& options) {
  if (target.shape() != scores.values.shape()) {
    fail<ValueError>(
        "a {} target holds probabilities and needs shape {}, got {}; cast labels to integers",
        name(target.dtype()), to_string(scores.values.shape()), to_string(target.shape()));
  }
  if (options.ignore_index >= 0) fail<ValueError>("ignore_index needs labels, not probabilities");
  Array shares = astype(target, scores.values.dtype());
  if (const double smoothing = options.label_smoothing; smoothing != 0) {
    shares = shares * (1 - smoothing) + smoothing / static_cast<double>(scores.class_count());
  }
  return reduced(sum(shares * all_surprises(scores, options), scores.axis), options.reduction);
}

// A select and a sum, since the gradient of a take would be scattered.
Array at_labels(const Scores& scores, const Array& labels) {
  const Array classes = coordinates(scores.class_count(), scores.axis, scores.values.ndim());
  const Array is_label = expand_dims(labels, scores.axis) == classes;
  return sum(where(is_label, scores.values, 0), scores.axis, true);
}

Array against_labels(const Scores& scores, const Array& target, const ClassOptions& options) {
  Shape shape;
  for (int axis = 0; axis < scores.values.ndim(); ++axis) {
    if (axis != scores.axis) shape.push_back(scores.values.shape()[axis]);
  }
  if (target.shape() != shape) {
    fail<ValueError>("an input of shape {} needs labels of shape {}, got {}",
                     to_string(scores.values.shape()), to_string(shape), to_string(target.shape()));
  }
  const auto [labels, is_ignored, ignored_count] =
      checked_labels(target, scores.class_count(), "label", options.ignore_index);
  const DType dtype = scores.values.dtype();
  Array losses = reshape(scores.surprise(at_labels(scores, labels)), shape);
  std::optional<Array> weights;
  if (options.weight) {
    weights = Array(nodes::take(nodes::convert(*options.weight, dtype), labels.share_node(), 0, 1));
    losses = losses * *weights;
  }
  if (const double smoothing = options.label_smoothing; smoothing != 0) {
    losses =
        losses * (1 - smoothing) + mean(all_surprises(scores, options), scores.axis) * smoothing;
  }
  if (is_ignored) losses = where(*is_ignored, 0, losses);
  if (options.reduction != Reduction::mean) return reduced(losses, options.reduction);
  if (weights) return sum(losses) / sum(is_ignored ? where(*is_ignored, 0, *weights) : *weights);
  if (is_ignored && !ignored_count) return sum(losses) / sum(~*is_ignored);
  return sum(losses) / (labels.size() - ignored_count.value_or(0));
}

}  // namespace

Array cross_entropy(const Operand& logits, const Array& target, const ClassOptions& options) {
  const Recording recording("cross_entropy", logits.site());
  Scores scores = checked_scores(logits, options);
  // The shift cancels, so it needs no gradient.
  scores.values = scores.values - detach(max(scores.values, scores.axis, true));
  scores.level = log(sum(exp(scores.values), scores.axis, true));
  return recording.finish(is_float(target.dtype()) ? against_probabilities(scores, target, options)
                                                   : against_labels(scores, target, options));
}

Array nll_loss(const Operand& log_probabilities, const Array& target, const ClassOptions& options) {
  const Recording recording("nll_loss", log_probabilities.site());
  return recording.finish(
      against_labels(checked_scores(log_probabilities, options), target, options));
}

}  // namespace brazen::nn
