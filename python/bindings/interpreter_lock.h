// Long work on behalf of Python code: other threads run meanwhile, and Ctrl-C ends it.
#pragma once

#include <functional>

namespace brazen::python {

// If the body `may_be_brief`, the lock is kept until it calls expect_long_work().
void run_unlocked(const std::function<void()>& body, bool may_be_brief);

// The body touches no Python object and borrows no node. If a handler of SIGINT returns and does
// not raise, the body runs again.
template <class Body>
void without_interpreter_lock(const Body& body, bool may_be_brief = false) {
  run_unlocked(std::cref(body), may_be_brief);
}

// Does the like for evaluation in the middle of an op. See core/blocking.h.
void install_blocking_hooks();

}  // namespace brazen::python
