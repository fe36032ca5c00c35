// Making pending arrays take their values, and seeing what that costs.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/array.h"
#include "core/explanation.h"
#include "core/stats.h"
#include "jit/drawing/drawing.h"  // IWYU pragma: export

namespace brazen {

// Whether to return only once a GPU has finished. Reading values waits in any case.
enum class Wait : bool { no, yes };

// The pending nodes of some arrays, to be evaluated together. A few of them need no allocation.
class PendingArrays {
 public:
  void add(const Array& array);
  bool empty() const { return count_ == 0 && gpus_ == 0; }
  void sync(Wait wait = Wait::yes) const;
  Explanation explain() const;

 private:
  std::span<const NodeRef> roots() const;

  std::array<NodeRef, 8> few_;
  std::vector<NodeRef> many_;  // all of them, once `few_` is too small
  std::size_t count_ = 0;
  std::uint64_t gpus_ = 0;  // a bit for each that holds one of the arrays, pending or not
};

// Leaves each array stored, dense and row-major. Arrays that are synced together share kernels.
void sync(std::span<const Array> arrays, Wait wait = Wait::yes);
template <std::same_as<Array>... Arrays>
void sync(const Array& first, const Arrays&... rest) {
  PendingArrays pending;
  (pending.add(first), ..., pending.add(rest));
  pending.sync();
}

// Stores every live pending array that no other pending node reads. If some cannot be stored, the
// rest are, and the first error is thrown. An index error is thrown only once. To wait is also to
// wait for the kernels that are being compiled.
void sync_all(Wait wait = Wait::yes);

// Internal: does the same for these nodes, and does not wait.
void evaluate_around_errors(std::vector<NodeRef> roots);

// The kernels that sync would launch. Compiles and runs nothing.
Explanation explain(std::span<const Array> arrays);
template <std::same_as<Array>... Arrays>
Explanation explain(const Array& first, const Arrays&... rest) {
  return explain(std::array{first, rest...});
}

struct Stats {
  std::int64_t kernels_launched;
  std::int64_t kernels_interpreted;  // of those
  std::int64_t kernels_compiled;
  std::int64_t plan_hits;
  std::int64_t plan_misses;
  std::int64_t live_nodes;
  std::int64_t bytes_in_use;
  std::int64_t history_bytes;  // of the values and nodes that only history keeps
  std::int64_t peak_bytes;     // since the start, or reset_peak_bytes()
};

Stats stats();

// Forgets every plan and hands pooled memory back to the system. Compiled kernels stay.
void empty_cache();

}  // namespace brazen
