// Turning elements into keys, with the memory and the threads that this takes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>

#include "core/interruption.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/sorting/key_routines.h"

namespace brazen::cpu {

// The elements that are worth a thread, and that stay in cache from one pass to the next.
inline constexpr int64_t kSortGrain = 8192;

inline int threads_for_sorting(int64_t elements) {
  return static_cast<int>(std::clamp<int64_t>(elements / kSortGrain, 1, thread_count()));
}

template <class Key>
const KeyRoutines<Key>& routines_of() {
  return sort_routines();
}

// Calls `body` with a zero of the coding's key type.
template <class Body>
void with_key_type(const KeyCoding& coding, const Body& body) {
  coding.bytes == 8 ? body(int64_t{}) : body(int32_t{});
}

inline const std::byte* element_at(const void* values, int64_t at, const KeyCoding& coding) {
  return static_cast<const std::byte*>(values) + at * coding.bytes;
}
inline std::byte* element_at(void* values, int64_t at, const KeyCoding& coding) {
  return static_cast<std::byte*>(values) + at * coding.bytes;
}

template <class Key>
KeySummary<Key> encode_keys(Key* keys, const void* values, int64_t count, const KeyCoding& coding,
                            int threads) {
  const auto encode = routines_of<Key>().encode;
  if (threads == 1) return encode(keys, values, count, coding);
  KeySummary<Key> whole{std::numeric_limits<Key>::max(), std::numeric_limits<Key>::min(), false};
  std::mutex mutex;
  parallel_for(count, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    const auto part = encode(keys + begin, element_at(values, begin, coding), end - begin, coding);
    const std::lock_guard lock(mutex);
    whole = {std::min(whole.lowest, part.lowest), std::max(whole.highest, part.highest),
             whole.is_lossy || part.is_lossy};
  });
  return whole;
}

// key - lowest, which may not fit a Key.
inline uint64_t distance_from(int64_t lowest, int64_t key) {
  return static_cast<uint64_t>(key) - static_cast<uint64_t>(lowest);
}

// Calls body(first_row, row_count, threads) for all of the rows. Threads share each row if there
// are few, and else take whole batches of them.
template <class Body>
void for_each_batch(const SortLayout& layout, const Body& body) {
  const int threads = threads_for_sorting(layout.rows * layout.length);
  const bool shares_rows = layout.rows < 4 * threads && layout.length >= 8 * kSortGrain;
  const int64_t batch_rows = std::max<int64_t>(kSortGrain / layout.length, 1);
  const auto run = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t row = begin; row < end; row += batch_rows) {
      check_interrupt();
      body(row, std::min(batch_rows, end - row), shares_rows ? threads : 1);
    }
  };
  parallel_for(layout.rows, shares_rows ? 1 : threads, run);
}

}  // namespace brazen::cpu
