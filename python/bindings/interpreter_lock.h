// Long work on behalf of Python code: other threads run meanwhile, and Ctrl-C ends it.
#pragma once

#include <functional>

namespace brazen::python {

void run_unlocked(const std::function<void()>& body);

// The body touches no Python object and borrows no node. If a handler of SIGINT returns and does
// not raise, the body runs again.
template <class Body>
void without_interpreter_lock(const Body& body) {
  run_unlocked(std::cref(body));
}

// Does the like for evaluation in the middle of an op. See core/blocking.h.
void install_blocking_hooks();

}  // namespace brazen::python
