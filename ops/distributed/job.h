// Internal: this process's part in a job, and how ranks agree on what they are doing.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/distributed.h"

namespace brazen::distributed {

enum class Collective : std::uint8_t {
  all_reduce,
  broadcast,
  all_gather,
  barrier,
  batch_norm,
  pass_back,  // the sum by which a gradient passes through any of those
  parameters,
  gradients,
  leave,
};

// What a rank is about to do. Ranks exchange these before any values, so a rank that is out of step
// or has ended is an error, where MPI alone would hang or mix up the values.
struct Call {
  Collective collective;
  DType dtype = DType::boolean;
  bool is_on_gpu = false;  // this and the next two may differ between ranks
  bool is_idle = false;    // it has no samples, and so adds zeros to the others' pass_back
  std::int64_t count = 0;
  std::int64_t argument = 0;
  Shape shape{};  // of an all_gather, less its first axis
};

// Gives every rank's call, or throws if they disagree.
std::vector<Call> agree(const Call& own);

// Between hosts, after `agree`. Throws in a forked child, and after leave().
Transport& transport();

// Every rank's values, which must be equally many.
template <class T>
std::vector<T> gather_on_host(std::span<const T> own) {
  std::vector<T> all(own.size() * world_size());
  transport().all_gather(std::as_bytes(own), std::as_writable_bytes(std::span(all)));
  return all;
}

}  // namespace brazen::distributed
