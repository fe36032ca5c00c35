// Internal: resampling along an axis by a table, for what no window of one length and step gives.
#pragma once

#include <cstdint>
#include <vector>

#include "core/array.h"
#include "ops/scalar.h"

namespace brazen::nn {

// For each position of a result, the few positions of the source that it reads, with weights.
class Taps {
 public:
  Taps(std::int64_t source_extent, std::int64_t result_extent)
      : source_extent_(source_extent), result_extent_(result_extent) {
    entries_.reserve(result_extent);
  }
  // The windows of adaptive pooling, which cover the source evenly, with the weights of a mean.
  static Taps adaptive(std::int64_t source_extent, std::int64_t result_extent);

  void add(std::int64_t result, std::int64_t source, double weight) {
    entries_.push_back({result, source, weight});
  }
  // From the result back to the source.
  Taps transposed() const;

  // `axis` gives way to the result's, and then to one of its taps. `absent` fills shorter rows.
  Array read(const Array& x, int axis, const Scalar& absent) const;
  // The weighted sums. Their gradient reads by the transposed table, so nothing is scattered.
  Array apply(const Array& x, int axis) const;

 private:
  struct Entry {
    std::int64_t result;
    std::int64_t source;
    double weight;
  };

  template <class T, class Field>
  Array column(Field Entry::* field, T absent, int later_axes) const;

  std::int64_t source_extent_;
  std::int64_t result_extent_;
  std::vector<Entry> entries_;
};

}  // namespace brazen::nn
