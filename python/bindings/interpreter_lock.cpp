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

Interruption* watch_of_this_thread() {
  if (role == Role::unknown) role = gettid() == getpid() ? Role::main : Role::other;
  return role == Role::main ? &interruption : nullptr;
}

void run_handlers() {
  interruption.is_requested = false;
  check(PyErr_CheckSignals());
}

bool has_default_handler() {
  const Reference module = own(PyImport_ImportModule("_signal"));
  return own(PyObject_CallMethod(module.get(), "getsignal", "i", SIGINT)) ==
         own(PyObject_GetAttrString(module.get(), "default_int_handler"));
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

void let_go() {
  on_long_work = nullptr;
  saved_state = PyEval_SaveThread();
}

// When the lock is let go.
enum class Release : std::uint8_t { at_once, if_long, within_op };

// False if it was interrupted. No guard object takes the lock back, because that ends a daemon
// thread at exit by unwinding, which a destructor would turn into an abort.
bool attempt(const std::function<void()>& body, Release release, Interruption* watch) {
  const bool is_within_op = release == Release::within_op;
  std::exception_ptr error;
  bool has_finished = false;
  is_in_blocking_work = true;
  on_long_work = is_within_op ? pause_op : let_go;
  try {
    const InterruptScope scope(watch);
    throw_if_interrupted();
    if (release == Release::at_once) let_go();
    body();
    has_finished = true;
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch)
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
  return has_finished;
}

// A program's own handler could write to the op's arrays, so it waits for the op's end.
void run_within_op(const std::function<void()>& work) {
  while (!attempt(work, Release::within_op, watch_of_this_thread())) {
    if (!has_default_handler()) {
      attempt(work, Release::within_op, nullptr);
      return;
    }
    run_handlers();
  }
}

// Those that waited for a paused op go first, or a thread of long ops would starve them. An op
// within another, as in a Function's gradient, yields to nothing but a paused one.
void wait_for_ops(bool is_outermost) {
  // The paused op of a daemon thread never resumes once Python is exiting.
  while ((has_paused_op || (is_outermost && waiting_ops != 0)) && !is_in_blocking_work &&
         Py_IsInitialized() != 0) {
    const int count = has_paused_op ? 1 : 0;
    const auto is_over = [&] {
      return count != 0 ? !has_paused_op : has_paused_op || waiting_ops == 0;
    };
    waiting_ops += count;
    const bool has_waited =
        attempt([&] { wait_until(is_over); }, Release::at_once, watch_of_this_thread());
    waiting_ops -= count;
    update_gate();
    if (!has_waited) run_handlers();
    if (count != 0 && !has_paused_op) return;
  }
}

}  // namespace

void run_unlocked(const std::function<void()>& body, bool may_be_brief) {
  if (is_in_blocking_work) return body();
  const Release release = may_be_brief ? Release::if_long : Release::at_once;
  while (!attempt(body, release, watch_of_this_thread())) run_handlers();
}

void install_blocking_hooks() {
  blocking_hooks.run = run_within_op;
  blocking_hooks.wait_for_turn = wait_for_ops;
  pthread_atfork(nullptr, nullptr, [] {
    role = Role::main;
    has_paused_op = false;
    waiting_ops = 0;
    update_gate();
  });
}

}  // namespace brazen::python
