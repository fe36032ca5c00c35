#include "kernels/cpu/parallel.h"

#include <fmt/format.h>
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <exception>

#include "core/error.h"
#include "kernels/cpu/cgroup.h"
#include "kernels/environment.h"

namespace brazen::cpu {
namespace {

// The part of the range that one thread starts on. Any thread may take pieces from its front.
// The fields have no initialisers, so that a launch touches only the shares that it uses.
struct alignas(64) Share {
  int64_t next;  // Accessed atomically.
  int64_t end;
  int64_t smallest_piece;
};

// Pieces shrink as a share runs out: few calls in all, and yet the threads finish together.
void drain(Share& share, detail::RangeFunction function, void* context, int thread_index) {
  const std::atomic_ref<int64_t> next(share.next);
  int64_t begin = next.load(std::memory_order_relaxed);
  while (begin < share.end) {
    const int64_t left = share.end - begin;
    const int64_t end = begin + std::min(left, std::max(left / 4, share.smallest_piece));
    if (next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
      function(context, begin, end, thread_index);
      begin = end;
    }
  }
}

int team_size() {
  static const int size = [] {
    const int threads = thread_count();
    // A forked child has none of the team's threads and would wait for them forever.
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
    return threads;
  }();
  return size;
}

}  // namespace

int thread_count() {
  static const int count = [] {
    const std::string requested = environment_variable("BRAZEN_NUM_THREADS");
    if (!requested.empty()) return detail::parse_thread_count(requested);
    // omp_get_num_procs counts the affinity mask as it was before OMP_PROC_BIND narrowed it.
    return std::min({omp_get_num_procs(), cgroup_cpu_limit().value_or(kMaxThreads), kMaxThreads});
  }();
  return count;
}

int detail::parse_thread_count(std::string_view text) {
  int count = 0;
  const char* parsed = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  if (parsed != text.data() + text.size() || count < 1 || count > kMaxThreads) {
    throw ValueError(fmt::format("BRAZEN_NUM_THREADS is '{}', but must be an integer from 1 to {}",
                                 text, kMaxThreads));
  }
  return count;
}

void detail::run_on_team(int64_t count, int max_threads, RangeFunction function, void* context) {
  const int team = team_size();
  const int workers = static_cast<int>(std::min<int64_t>(count, std::min(max_threads, team)));
  if (workers == 1) {
    function(context, 0, count, 0);
    return;
  }

  std::array<Share, kMaxThreads> shares;
  int64_t begin = 0;
  for (int index = 0; index < workers; ++index) {
    const int64_t size = count / workers + (index < count % workers ? 1 : 0);
    shares[index] = {.next = begin, .end = begin + size, .smallest_piece = size / 32 + 1};
    begin += size;
  }

  std::atomic_flag failed;
  std::exception_ptr failure;
  // Always the whole team: libgomp ends the threads that a smaller one leaves out. If it grants
  // fewer, as in a nested region, those that run take over the other shares.
#pragma omp parallel num_threads(team)
  if (const int self = omp_get_thread_num(); self < workers) {
    try {
      for (int step = 0; step < workers; ++step) {
        drain(shares[(self + step) % workers], function, context, self);
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace brazen::cpu
