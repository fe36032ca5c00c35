// Internal: moves the values of a collective, by NCCL if every rank has them on a GPU and it works,
// and else by way of the hosts.
#pragma once

#include <span>

#include "ops/distributed/job.h"

namespace brazen::cuda {
class Communicator;
}  // namespace brazen::cuda

namespace brazen::distributed {

// Each result is stored where its operand is, and has no history.
class Exchange {
 public:
  explicit Exchange(std::span<const Call> agreed);

  Array sum(const Array& x) const;  // of float32 or float64
  Array broadcast(const Array& x, int root) const;
  Array stack(const Array& x) const;

 private:
  template <class OnGpu, class OnHost>
  Array run(const Array& x, const Shape& shape, const OnGpu& on_gpu, const OnHost& on_host) const;

  cuda::Communicator* communicator_ = nullptr;
};

// The call of a collective on `x`, which is launched first: an error in it then comes before the
// others have been told to wait for it.
Call prepare(Collective collective, const Array& x, std::int64_t argument = 0);

}  // namespace brazen::distributed
