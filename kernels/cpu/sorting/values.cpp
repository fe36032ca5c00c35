// Sorts and selections that give the elements themselves.
#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/sorting/quicksort.h"
#include "kernels/cpu/sorting/sorting.h"

namespace brazen::cpu {
namespace {

// Keys do not tell zeros or NaNs apart, so each kind is copied from the source, in its order.
template <class Bits>
void restore_zeros_and_nans(Bits* result, const Bits* source, int64_t count, Bits infinity) {
  const auto restore = [&](const auto& is_of_kind) {
    const Bits* next = source;
    for (Bits& element : std::span(result, count)) {
      if (!is_of_kind(element)) continue;
      next = std::find_if(next, source + count, is_of_kind);
      element = *next++;
    }
  };
  constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();
  restore([](Bits bits) { return (bits & kMagnitude) == 0; });
  restore([&](Bits bits) { return (bits & kMagnitude) > infinity; });
}

// `wanted_in` takes the number of a row.
template <class Key, class Bits>
void arrange_as(Bits* result, const Bits* values, const SortLayout& batch, int threads,
                const auto& wanted_in) {
  constexpr bool kIsNarrow = sizeof(Bits) < sizeof(Key);
  const int64_t count = batch.rows * batch.length;
  const Scratch<Key> wide(kIsNarrow ? count : 0);
  Key* const keys = kIsNarrow ? wide.data() : reinterpret_cast<Key*>(result);
  const bool is_lossy = encode_keys(keys, values, count, batch.coding, threads).is_lossy;
  if (batch.length <= KeyRoutines<Key>::kLongestNetwork) {
    routines_of<Key>().sort_short_rows(keys, batch.rows, batch.length);
  } else {
    for (int64_t row = 0; row < batch.rows; ++row) {
      arrange_keys(keys + row * batch.length, batch.length, wanted_in(row), threads);
    }
  }
  parallel_for(count, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    routines_of<Key>().decode(keys + begin, end - begin, batch.coding);
    if constexpr (kIsNarrow) std::copy(keys + begin, keys + end, result + begin);
  });
  if (is_lossy) restore_zeros_and_nans<Bits>(result, values, count, batch.coding.infinity);
}

void arrange(void* result, const void* values, const SortLayout& batch, int threads,
             const auto& wanted_in) {
  const auto as = [&]<class Key, class Bits>(Key /*key*/, Bits /*bits*/) {
    arrange_as<Key>(static_cast<Bits*>(result), static_cast<const Bits*>(values), batch, threads,
                    wanted_in);
  };
  if (batch.coding.bytes == 1) return as(int32_t{}, int8_t{});
  if (batch.coding.bytes == 2) return as(int32_t{}, int16_t{});
  with_key_type(batch.coding, [&](auto key) { as(key, key); });
}

}  // namespace

void Sorting::sort(void* result, const void* values, const SortLayout& layout,
                   std::span<const int64_t> ranks) {
  const auto& [coding, rows, length] = layout;
  for_each_batch(layout, [&](int64_t first, int64_t count, int threads) {
    arrange(element_at(result, first * length, coding), element_at(values, first * length, coding),
            {coding, count, length}, threads,
            [&](int64_t /*row*/) { return Wanted::ranks_of(length, ranks); });
  });
}

void Sorting::pick(void* result, const void* values, const SortLayout& layout,
                   const RankTable& table) {
  const auto& [coding, rows, length] = layout;
  const auto ranks_of = [&](int64_t row) {
    return std::span(table.ranks + (table.differs_by_row ? row * table.count : 0), table.count);
  };
  for_each_batch(layout, [&](int64_t first, int64_t count, int threads) {
    const Scratch<std::byte> arranged(count * length * coding.bytes);
    std::vector<int64_t> ascending;
    arrange(arranged.data(), element_at(values, first * length, coding), {coding, count, length},
            threads, [&](int64_t row) {
              if (length <= KeyRoutines<int64_t>::kShortestPartition) return Wanted{length};
              ascending.assign_range(ranks_of(first + row));
              std::ranges::sort(ascending);
              return Wanted{.ranks = ascending};
            });
    int64_t picked = first * table.count;
    for (int64_t row = 0; row < count; ++row) {
      for (const int64_t rank : ranks_of(first + row)) {
        std::memcpy(element_at(result, picked++, coding),
                    element_at(arranged.data(), row * length + rank, coding), coding.bytes);
      }
    }
  });
}

}  // namespace brazen::cpu
