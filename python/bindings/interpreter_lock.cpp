#include "python/bindings/interpreter_lock.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <exception>

#include "core/blocking.h"
#include "core/interruption.h"
#include "core/waiting.h"
#include "python/bindings/cpython.h"

namespace brazen::python {
namespace {

// Python notes a signal where only the holder of its lock may look, and waiting for that lock
// while holding the evaluator's could deadlock. So this handler stands in front of Python's.
void note_interrupt(int number);
void renew_handler();
constinit Interruption interruption{.renew = renew_handler};
constinit std::atomic<void (*)(int)> pythons_handler = nullptr;

void note_interrupt(int number) {
  pythons_handler.load()(number);
  interruption.is_requested = true;
}

// signal.signal displaces it. Any other handler may be calling this one, and so is left alone.
void renew_handler() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  void (*const current)(int) = action.sa_handler;
  if ((action.sa_flags & SA_SIGINFO) != 0 || current == SIG_DFL || current == SIG_IGN) return;
  void (*first_seen)(int) = nullptr;
  if (!pythons_handler.compare_exchange_strong(first_seen, current) && first_seen != current)
    return;
  action.sa_handler = note_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

// Python runs handlers on the main thread alone.
enum class Role : std::uint8_t { unknown, main, other };
constinit thread_local Role role = Role::unknown;

Interruption* begin_watching() {
  if (role == Role::unknown) role = gettid() == getpid() ? Role::main : Role::other;
  if (role != Role::main) return nullptr;
  interruption.is_requested.store(false, std::memory_order_relaxed);
  return &interruption;
}

constinit thread_local PyThreadState* saved_state = nullptr;  // while the lock is let go

// Written under Python's lock.
constinit std::atomic<bool> has_paused_op = false;
constinit std::atomic<int> waiting_ops = 0;

void update_gate() { blocking_hooks.ops_must_wait = has_paused_op || waiting_ops != 0; }

// Of two ops, the second keeps the lock: nothing else would stop the first from writing.
void pause_op() {
  on_long_work = nullptr;
  if (has_paused_op.exchange(true)) return;
  update_gate();
  saved_state = PyEval_SaveThread();
}

// No guard object takes the lock back, because that ends a daemon thread at exit by unwinding,
// which a destructor would turn into an abort.
void run(const std::function<void()>& body, bool is_within_op) {
  if (is_in_blocking_work) return body();
  while (true) {
    std::exception_ptr error;
    bool was_interrupted = false;
    is_in_blocking_work = true;
    on_long_work = is_within_op ? pause_op : nullptr;
    try {
      const InterruptScope scope(begin_watching());
      if (!is_within_op) saved_state = PyEval_SaveThread();
      body();
    } catch (const Interrupted&) {
      was_interrupted = true;
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    is_in_blocking_work = false;
    on_long_work = nullptr;
    if (saved_state != nullptr) {
      PyEval_RestoreThread(std::exchange(saved_state, nullptr));
      if (is_within_op) {
        has_paused_op = false;
        update_gate();
      }
    }
    if (error) std::rethrow_exception(error);
    if (!was_interrupted) return;
    check(PyErr_CheckSignals());
  }
}

// Those that waited for a paused op go first, or a thread of long ops would starve them.
void wait_for_ops() {
  // The paused op of a daemon thread never resumes once Python is exiting.
  while (blocking_hooks.ops_must_wait && !is_in_blocking_work && Py_IsInitialized() != 0) {
    const int is_counted = has_paused_op ? 1 : 0;
    waiting_ops += is_counted;
    const auto leave = [&] {
      waiting_ops -= is_counted;
      update_gate();
    };
    try {
      without_interpreter_lock([&] {
        wait_until([&] { return is_counted ? !has_paused_op : has_paused_op || waiting_ops == 0; });
      });
    } catch (const std::exception&) {
      leave();
      throw;
    }
    leave();
    if (is_counted && !has_paused_op) return;
  }
}

}  // namespace

void run_unlocked(const std::function<void()>& body) { run(body, false); }

void install_blocking_hooks() {
  blocking_hooks.run = [](const std::function<void()>& work) { run(work, true); };
  blocking_hooks.wait_for_turn = wait_for_ops;
  pthread_atfork(nullptr, nullptr, [] {
    role = Role::main;
    has_paused_op = false;
    waiting_ops = 0;
    update_gate();
  });
}

}  // namespace brazen::python
