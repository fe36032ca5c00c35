#include "ops/distributed/job.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "ops/creation.h"
#include "ops/distributed/exchange.h"
#include "ops/random.h"
#include "ops/recording.h"

namespace brazen::distributed {
namespace {

struct Job {
  int rank = 0;
  int world_size = 1;
  pid_t process = 0;
  Transport* transport = nullptr;  // owned; leave() frees it, since exit() would be too late
  BatchShare share{1, 1};
};
constinit Job job;

std::string describe(const Call& call) {
  const std::string values = fmt::format("{} {}", name(call.dtype), to_string(call.shape));
  switch (call.collective) {
    case Collective::all_reduce:
      return fmt::format("is at all_reduce of {} with operation {}", values, call.argument);
    case Collective::broadcast:
      return fmt::format("is at broadcast of {} from rank {}", values, call.argument);
    case Collective::all_gather:
      return fmt::format("is at all_gather of rows of {}", values);
    case Collective::barrier:
      return "is at a barrier";
    case Collective::batch_norm:
      return fmt::format("is at batch_norm of {} channels in training", call.argument);
    case Collective::pass_back:
      return fmt::format("passes back a gradient of {}", values);
    case Collective::parameters:
      return fmt::format("gives an optimizer a parameter of {}", values);
    case Collective::gradients:
      return fmt::format("has the gradients of {} parameters with {} elements", call.shape[0],
                         call.argument);
    case Collective::leave:
      break;
  }
  return "has ended";
}

void require_same(const Call& one, std::size_t one_rank, const Call& other,
                  std::size_t other_rank) {
  if (one.collective == other.collective && one.dtype == other.dtype &&
      one.argument == other.argument && one.shape == other.shape)
    return;
  fail<Error>("the ranks are out of step: rank {} {}, but rank {} {}", one_rank, describe(one),
              other_rank, describe(other));
}

}  // namespace

std::vector<Call> agree(const Call& own) {
  while (true) {
    std::vector<Call> calls = gather_on_host(std::span(&own, 1));
    const bool is_passing_back =
        std::ranges::contains(calls, Collective::pass_back, &Call::collective);
    const auto takes_part = [&](const Call& call) { return !is_passing_back || !call.is_idle; };
    const auto first = std::ranges::find_if(calls, takes_part);
    for (std::size_t number = 0; number < calls.size(); ++number) {
      if (takes_part(calls[number]))
        require_same(*first, first - calls.begin(), calls[number], number);
    }
    if (takes_part(own)) return calls;
    Exchange(calls).sum(zeros(first->shape, first->dtype));
  }
}

Transport& transport() {
  if (job.transport == nullptr || job.process != getpid())
    fail<Error>("this process has left its job, or is a forked child of a rank");
  return *job.transport;
}

void join(int rank, int world_size, std::unique_ptr<Transport> transport) {
  const Recording recording("join", Site());
  if (job.process != 0) fail<ValueError>("this process is a rank already");
  if (rank < 0 || rank >= world_size || !transport)
    fail<ValueError>("needs a transport and a rank below {}, got rank {}", world_size, rank);
  job = {rank, world_size, getpid(), transport.release(), {1, world_size}};
  const FlagScope on_host(Flags{});
  set_rng_state(broadcast(get_rng_state()));
}

void leave() {
  if (job.transport == nullptr || job.process != getpid()) return;
  agree({Collective::leave});
  delete std::exchange(job.transport, nullptr);
}

int rank() { return job.rank; }
int world_size() { return job.world_size; }
BatchShare batch_share() { return job.share; }

void set_batch_share(BatchShare share) {
  if (share.local_count < 0 || share.local_count > share.global_count || share.global_count == 0) {
    fail<ValueError>("set_batch_share: a rank cannot have {} of {} samples", share.local_count,
                     share.global_count);
  }
  job.share = share;
}

}  // namespace brazen::distributed
