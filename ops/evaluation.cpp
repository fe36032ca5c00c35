#include "ops/evaluation.h"

#include <bit>
#include <exception>
#include <utility>

#include "core/blocking.h"
#include "core/error.h"
#include "jit/compile/background.h"
#include "jit/evaluate.h"
#include "kernels/cuda/gpu.h"
#include "kernels/devices.h"
#include "ops/flush.h"
#include "ops/recording.h"
#include "ops/room.h"
#include "ops/sharing.h"

namespace brazen {
namespace {

PendingArrays pending_among(std::span<const Array> arrays) {
  PendingArrays pending;
  for (const Array& array : arrays) pending.add(array);
  return pending;
}

// Halves the roots until each failure stands alone, so that the others still share kernels.
// NOLINTNEXTLINE(misc-no-recursion): each call has half the roots, or one failure fewer.
void evaluate_halves(std::span<const NodeRef> roots, std::exception_ptr& first_error) {
  if (roots.empty()) return;
  try {
    making_room([&] { jit::evaluate(roots); });
    return;
  } catch (const SourceError&) {
    if (!first_error) first_error = std::current_exception();
    // Each root that depends on it would start the compiler again.
    std::vector<NodeRef> sound(roots.begin(), roots.end());
    if (std::erase_if(sound, [](const NodeRef& root) { return jit::has_failed({&root, 1}); }) != 0)
      return evaluate_halves(sound, first_error);
  } catch (const CompileError&) {
    throw;  // no array is at fault, and every retry would start the compiler again
  } catch (const Error&) {
    if (!first_error) first_error = std::current_exception();
  }
  if (roots.size() == 1) return;
  evaluate_halves(roots.first(roots.size() / 2), first_error);
  evaluate_halves(roots.subspan(roots.size() / 2), first_error);
}

void sync_all_with_shared_memory() {
  const Recording recording("sync_all", Site());
  MemoryChange change(nullptr);
  std::vector<NodeRef> readers = change.take_readers();
  try {
    readers.append_range(Array::unread_pending_nodes());
    evaluate_around_errors(std::move(readers));
  } catch (const Error&) {
    change.finish();
    throw;
  }
  change.finish();
}

}  // namespace

void PendingArrays::add(const Array& array) {
  NodeRef node = array.share_node();
  if (node->device.is_cuda()) gpus_ |= std::uint64_t{1} << node->device.index();
  if (node->is_stored()) return;
  if (count_ < few_.size()) {
    few_[count_] = std::move(node);
  } else {
    if (many_.empty()) {
      many_.assign(std::make_move_iterator(few_.begin()), std::make_move_iterator(few_.end()));
    }
    many_.push_back(std::move(node));
  }
  ++count_;
}

std::span<const NodeRef> PendingArrays::roots() const {
  return {many_.empty() ? few_.data() : many_.data(), count_};
}

void PendingArrays::sync(Wait wait) const {
  if (count_ != 0) {
    making_room([&] { jit::evaluate(roots()); });
    flusher.restart_if_idle();
  }
  for (std::uint64_t rest = wait == Wait::yes ? gpus_ : 0; rest != 0; rest &= rest - 1) {
    expect_long_work();
    cuda::gpu(DeviceId::cuda(std::countr_zero(rest))).stream.wait();
  }
}

Explanation PendingArrays::explain() const {
  return count_ == 0 ? Explanation{} : jit::explain(roots());
}

void sync(std::span<const Array> arrays, Wait wait) { pending_among(arrays).sync(wait); }

Explanation explain(std::span<const Array> arrays) { return pending_among(arrays).explain(); }

void evaluate_around_errors(std::vector<NodeRef> roots) {
  if (jit::has_failed(roots)) {
    std::erase_if(roots, [](const NodeRef& root) { return jit::has_failed({&root, 1}); });
  }
  std::exception_ptr first_error;
  evaluate_halves(roots, first_error);
  if (first_error) std::rethrow_exception(first_error);
}

void sync_all(Wait wait) {
  // A binding that has let its other threads run has seen to shared memory before.
  if (!is_in_blocking_work && shares_memory()) {
    sync_all_with_shared_memory();
  } else {
    evaluate_around_errors(Array::unread_pending_nodes());
  }
  if (wait == Wait::no) return;
  for (cuda::Gpu* gpu : cuda::gpus_in_use()) gpu->stream.wait();
  jit::wait_for_compiles();
}

Stats stats() {
  return {.kernels_launched = counters.kernels_launched,
          .kernels_interpreted = counters.kernels_interpreted,
          .kernels_compiled = counters.kernels_compiled,
          .plan_hits = counters.plan_hits,
          .plan_misses = counters.plan_misses,
          .live_nodes = live_node_count(),
          .bytes_in_use = counters.bytes_in_use,
          .history_bytes = history_bytes(),
          .peak_bytes = counters.peak_bytes};
}

void empty_cache() {
  trim_history(history_budget());
  jit::clear_plans();
  empty_device_caches();
}

}  // namespace brazen
