// Makes operator new, aligned_alloc and mmap fail, on any thread.
#pragma once

#include <cstdint>

namespace brazen {

// While it lives, allocation `number` fails, counting from 0, and so do the `more` after it.
class FailingAllocations {
 public:
  FailingAllocations(std::int64_t number, std::int64_t more);
  ~FailingAllocations();
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;

  static bool has_failed();
};

}  // namespace brazen
