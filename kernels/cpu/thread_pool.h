// The threads behind parallel_for.
//
// A caller offers a job and starts on it at once. It waits only for workers that have joined, never
// for one that the system has not scheduled. An OpenMP barrier waits for all, which turns a kernel
// of microseconds into a whole time slice whenever another process is using a core.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <functional>

namespace brazen::cpu {

// Threads that are started while it lives leave signals to the program's own.
class BlockedSignals {
 public:
  BlockedSignals();
  ~BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t previous_{};
};

// Such a thread, detached. Throws std::system_error.
void start_thread(std::function<void()> body);

class ThreadPool {
 public:
  // Called with 0 on the caller, and with its own number on each worker that joins in time.
  using Job = void (*)(void* context, int thread_index) noexcept;

  // Started on first use, and again in a forked child. Never destroyed.
  static ThreadPool& instance();

  // If the pool is in use, as in a nested call, the caller runs the job alone.
  void run(Job job, void* context);
  // For a job whose parts wait for each other. It waits for the pool, so it must not be nested, and
  // every worker joins for as long as the caller's part lasts.
  void run_together(Job job, void* context);

  // The caller and the workers that could be started.
  int size() const { return size_; }

 private:
  ThreadPool() = default;
  void offer(Job job, void* context);
  void start_workers();
  [[noreturn]] void work(int thread_index);
  void wait_for_change(std::uint32_t seen);

  // Twice the number of jobs so far, less one while the latest is open to workers.
  alignas(64) std::atomic<std::uint32_t> job_number_{0};
  Job job_ = nullptr;
  void* context_ = nullptr;
  std::atomic<int> joined_{0};
  alignas(64) std::atomic_flag in_use_;
  std::atomic<int> size_{1};
};

}  // namespace brazen::cpu
