// Letting go of another library's memory runs that library's code, which may wait for a lock of its
// own or call brazen. So it never happens under one of brazen's locks.
#pragma once

#include <memory>
#include <vector>

namespace brazen {

// Made before a lock under which buffers are freed. Their owners then go when this does.
class OwnerHold {
 public:
  OwnerHold();
  ~OwnerHold();
  OwnerHold(const OwnerHold&) = delete;
  OwnerHold& operator=(const OwnerHold&) = delete;

  // Lets go now, unless this thread has a hold.
  static void release(std::shared_ptr<void> owner) noexcept;

 private:
  OwnerHold* outer_;
  std::vector<std::shared_ptr<void>> owners_;
};

}  // namespace brazen
