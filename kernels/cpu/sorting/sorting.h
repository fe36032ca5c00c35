// Sorting, selection, searching and counting. No result depends on the number of threads.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/sort_layout.h"

namespace brazen::cpu {

// A class, so that one generic lambda can call either this or jit::GpuSorting.
struct Sorting {
  // These two are stable. Given `ranks`, which ascend, they need only put those in their places,
  // with nothing greater before each and nothing less after it.
  static void sort(void* result, const void* values, const SortLayout& layout,
                   std::span<const std::int64_t> ranks);
  static void argsort(std::int64_t* result, const void* values, const SortLayout& layout,
                      std::span<const std::int64_t> ranks);
  // The first `count` of each row of argsort.
  static void first_positions(std::int64_t* result, const void* values, const SortLayout& layout,
                              std::int64_t count);
  // What each sorted row would have at the ranks.
  static void pick(void* result, const void* values, const SortLayout& layout,
                   const RankTable& table);

  // How many of the sorted elements come before each query, or with `counts_equal` not after it.
  static void search(std::int64_t* result, const void* sorted, const void* queries,
                     const SearchLayout& layout, bool counts_equal);
  // Whether each query equals one of the members, which are in any order.
  static void find(std::uint8_t* result, const void* members, const void* queries,
                   const SearchLayout& layout);
  static void interpolate(double* result, const Interpolation& lines);

  static void count(std::int64_t* result, const void* bins, const TallyLayout& layout);
  // Each bin's weights are added in their order.
  static void weigh(double* result, const std::int64_t* bins, const double* weights,
                    const TallyLayout& layout);
};

}  // namespace brazen::cpu
