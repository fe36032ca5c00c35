#include "ops/nn/embedding.h"

#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/index_arrays.h"
#include "ops/labels.h"
#include "ops/operators.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::nn {

Array embedding(const Operand& indices, const Array& table,
                std::optional<std::int64_t> padding_index) {
  const Recording recording("embedding", indices.site());
  if (table.ndim() != 2) {
    fail<ValueError>("the weight must have 2 axes, got shape {}", to_string(table.shape()));
  }
  const std::int64_t count = table.shape()[0];
  if (padding_index && (*padding_index < -count || *padding_index >= count)) {
    fail<ValueError>("padding_idx {} is out of range for {} rows", *padding_index, count);
  }
  const Array checked = checked_labels(Array(indices.node()), count, "index").values;
  const Array rows(nodes::take(table.share_node(), checked.share_node(), 0, 1));
  if (!padding_index) return recording.finish(rows);
  const Array is_padding = checked == (*padding_index + count) % count;
  return recording.finish(where(expand_dims(is_padding, -1), detach(rows), rows));
}

Array one_hot(const Operand& labels, std::optional<std::int64_t> class_count) {
  const Recording recording("one_hot", labels.site());
  const Array given(labels.node());
  if (!class_count && given.size() == 0) fail<ValueError>("no labels, so give the class count");
  if (class_count && *class_count < 0) fail<ValueError>("there cannot be {} classes", *class_count);
  const std::int64_t count =
      class_count ? *class_count
                  : item<std::int64_t>(maximum(astype(max(given), DType::int64), 0) + 1);
  const Array checked = checked_labels(given, count, "label").values;
  return recording.finish(
      astype(expand_dims(checked, -1) == coordinates(count, 0, 1), DType::int64));
}

}  // namespace brazen::nn
