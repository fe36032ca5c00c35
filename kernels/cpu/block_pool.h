// Keeps large freed blocks for reuse. A fresh page costs a fault and a clear, which is several
// times what a memory-bound kernel spends on it.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <mutex>

namespace brazen::cpu {

// Thread-safe. Sizes are those of size_class().
class BlockPool {
 public:
  // The pool keeps free blocks up to twice the most bytes that have been in use at once, within
  // these bounds, and gives the least recently freed ones back to the system.
  BlockPool(std::size_t lowest_limit, std::size_t highest_limit);
  ~BlockPool();

  // Null if the system has no memory.
  void* allocate(std::size_t bytes) noexcept;
  void release(void* data, std::size_t bytes) noexcept;
  void empty();

  std::size_t free_bytes();

  // To hold across fork().
  std::mutex& mutex() { return mutex_; }

 private:
  struct Block {
    void* data;
    std::size_t bytes;
  };
  using Blocks = std::list<Block>;

  bool keep(Block block) noexcept;
  Blocks take_oldest_above(std::size_t limit);

  const std::size_t lowest_limit_;
  const std::size_t highest_limit_;

  std::mutex mutex_;
  Blocks by_age_;
  std::multimap<std::size_t, Blocks::iterator> by_size_;  // Equal sizes are in order of age too.
  std::size_t free_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace brazen::cpu
