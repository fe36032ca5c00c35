#include "python/bindings/owners.h"

#include <mutex>
#include <utility>
#include <vector>

#include "core/blocking.h"
#include "core/pool.h"

namespace brazen::python {
namespace {

struct Abandoned {
  SpinLock lock;
  std::vector<std::shared_ptr<void>> owners;
  bool is_call_pending = false;
};
Abandoned& abandoned = *new Abandoned;

int release_abandoned(void* /*unused*/ = nullptr) {
  std::vector<std::shared_ptr<void>> owners;  // released after the lock
  const std::lock_guard guard(abandoned.lock);
  owners.swap(abandoned.owners);
  abandoned.is_call_pending = false;
  return 0;
}

// Once Python is exiting, they are kept for good.
void abandon(std::shared_ptr<void> owner) {
  const std::lock_guard guard(abandoned.lock);
  abandoned.owners.push_back(std::move(owner));
  if (!abandoned.is_call_pending && Py_IsInitialized() != 0) {
    abandoned.is_call_pending = Py_AddPendingCall(release_abandoned, nullptr) == 0;
  }
}

// An array may go while an exception unwinds, which a deleter does not expect.
void release_soon(std::shared_ptr<void> owner) {
  const bool can_run_python = !is_in_blocking_work && Py_IsInitialized() != 0 &&
                              PyGILState_Check() != 0 && PyErr_Occurred() == nullptr;
  if (!can_run_python) abandon(std::move(owner));
}

}  // namespace

std::shared_ptr<PyObject> keep_object(PyObject* object) {
  release_abandoned();  // Only the main thread runs pending calls.
  return {object, [kept = std::shared_ptr<void>(Reference(Py_NewRef(object)))](void*) mutable {
            abandon(std::move(kept));
          }};
}

std::shared_ptr<void> keep_owner(std::shared_ptr<void> owner) {
  release_abandoned();
  void* address = owner.get();
  return {address, [kept = std::move(owner)](void*) mutable { release_soon(std::move(kept)); }};
}

}  // namespace brazen::python
