// Data-parallel training: each process, or rank, has all of the model and a part of every batch.
// See docs/distributed.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "ops/operand.h"

namespace brazen::distributed {

// Moves host memory between the ranks, as MPI's calls of these names do. Each waits for its result.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> result) = 0;
  // Of float32 or float64.
  virtual void sum(std::span<const std::byte> own, std::span<std::byte> result, DType dtype) = 0;
  virtual void broadcast(std::span<std::byte> values, int root) = 0;
};

// Makes this process a rank of a job, and gives it rank 0's random state.
void join(int rank, int world_size, std::unique_ptr<Transport> transport);
// Waits for the others to do the same, and throws if one of them is still at a collective.
void leave();

// 0 and 1 outside a job.
int rank();
int world_size();

// How many samples of the global batch this rank has, by which optimizers weight its gradients.
// Until it is set, the ranks count alike.
struct BatchShare {
  std::int64_t local_count;
  std::int64_t global_count;
};
BatchShare batch_share();
void set_batch_share(BatchShare share);

// Every rank must call the same collectives in the same order, or all of them throw. Each evaluates
// its operand at the call. Gradients pass through them, as those of the sum of every rank's output.

enum class Reduction : std::uint8_t { sum, mean, prod, min, max };

// In the dtype of `x`, except as `sum` and `mean` would widen bools and integers.
Array all_reduce(const Operand& x, Reduction reduction = Reduction::sum);
Array broadcast(const Operand& x, int root = 0);
// Joined in order of rank along the first axis, whose lengths may differ. A 0-d array has length 1.
Array all_gather(const Operand& x);
void barrier();

}  // namespace brazen::distributed
