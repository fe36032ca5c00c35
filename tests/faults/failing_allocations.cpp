#include "tests/faults/failing_allocations.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constinit std::atomic<bool> is_armed = false;
constinit std::atomic<std::int64_t> until_failure = 0;
constinit std::atomic<std::int64_t> further_failures = 0;

bool must_fail() {
  if (!is_armed) return false;
  const std::int64_t left = until_failure--;
  return left <= 0 && -left <= further_failures;
}

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* data = nullptr;
  if (must_fail() || posix_memalign(&data, alignment, bytes) != 0) throw std::bad_alloc();
  return data;
}

}  // namespace

brazen::FailingAllocations::FailingAllocations(std::int64_t number, std::int64_t more) {
  until_failure = number;
  further_failures = more;
  is_armed = true;
}

brazen::FailingAllocations::~FailingAllocations() { is_armed = false; }

bool brazen::FailingAllocations::has_failed() { return until_failure < 0; }

// A sanitizer has its own of every form, so none can be left to call the others.
#define BRAZEN_REPLACE(new_form, delete_form)                                              \
  void* new_form(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); } \
  void* new_form(std::size_t bytes, std::align_val_t alignment) {                          \
    return allocate(bytes, std::max(sizeof(void*), static_cast<std::size_t>(alignment)));  \
  }                                                                                        \
  void* new_form(std::size_t bytes, const std::nothrow_t&) noexcept {                      \
    return must_fail() ? nullptr : std::malloc(bytes);                                     \
  }                                                                                        \
  void delete_form(void* data) noexcept { std::free(data); }                               \
  void delete_form(void* data, std::size_t) noexcept { std::free(data); }                  \
  void delete_form(void* data, std::align_val_t) noexcept { std::free(data); }             \
  void delete_form(void* data, std::size_t, std::align_val_t) noexcept { std::free(data); }
BRAZEN_REPLACE(operator new, operator delete)
BRAZEN_REPLACE(operator new[], operator delete[])

extern "C" {
decltype(aligned_alloc) __real_aligned_alloc;
decltype(mmap) __real_mmap;

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return must_fail() ? nullptr : __real_aligned_alloc(alignment, bytes);
}

void* __wrap_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  return must_fail() ? MAP_FAILED : __real_mmap(at, bytes, protection, flags, file, offset);
}
}
