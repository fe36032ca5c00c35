// Highway's vqsort, from its headers: distributions ship its library only as a shared one, and that
// has no partition.
#pragma once

// The instruction set is that of the file being built, and vqsort needs no cryptography.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#define VQSORT_ONLY_STATIC 1

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

#include <algorithm>
#include <cstdint>

namespace brazen::cpu {
namespace {  // Each build has its own copies.

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

// With no vectors, Highway has only heapsort.
template <class Key>
void sort_keys(Key* keys, int64_t count) {
  std::sort(keys, keys + count);
}

template <class Key>
int64_t partition_keys(Key* keys, int64_t count, Key pivot) {
  return std::partition(keys, keys + count, [&](Key key) { return key <= pivot; }) - keys;
}

#else

namespace highway = hwy::HWY_NAMESPACE;
namespace vqsort = highway::detail;

template <class Key>
struct Vqsort {  // NOLINT(*-member-init)
  highway::CappedTag<Key, 64 / sizeof(Key)> lanes;
  vqsort::SharedTraits<vqsort::TraitsLane<vqsort::OrderAscending<Key>>> order;
  alignas(64) Key scratch[4096 / sizeof(Key)];
};

// Later versions have other entry points, and keep within their keys.
#define BRAZEN_EARLY_HIGHWAY (HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH <= 4)

// Arm has no masked store, so an early version loads and stores again up to a vector past its keys,
// where another thread may be at work. That many of ours are kept from it, and placed afterwards.
template <class Key>
constexpr int64_t kKeptBack = BRAZEN_EARLY_HIGHWAY && HWY_ARCH_ARM ? 16 / sizeof(Key) : 0;

template <class Key>
HWY_ATTR void run_vqsort(Key* keys, int64_t count) {
  Vqsort<Key> state;
#if BRAZEN_EARLY_HIGHWAY
  // Its own entry point would ask the shared library for a seed.
  constexpr int kLevelsBeforeHeapsort = 50;
  vqsort::Generator random(static_cast<uint64_t>(count));
  vqsort::Recurse(state.lanes, state.order, keys, keys + count, count, state.scratch, random,
                  kLevelsBeforeHeapsort);
#else
  highway::Sort(state.lanes, state.order, keys, count, state.scratch);
#endif
}

template <class Key>
void sort_keys(Key* keys, int64_t count) {
  const int64_t given = count - kKeptBack<Key>;
  if (given > 0) run_vqsort(keys, given);
  if constexpr (kKeptBack<Key> > 0) {
    for (Key* next = keys + std::max<int64_t>(given, 0); next < keys + count; ++next) {
      std::rotate(std::upper_bound(keys, next, *next), next, next + 1);
    }
  }
}

template <class Key>
HWY_ATTR int64_t partition_keys(Key* keys, int64_t count, Key pivot) {
  Vqsort<Key> state;
  const int64_t given = count - kKeptBack<Key>;
  int64_t below = vqsort::Partition(state.lanes, state.order, keys, given,
                                    highway::Set(state.lanes, pivot), state.scratch);
  if constexpr (kKeptBack<Key> > 0) {
    for (int64_t next = given; next < count; ++next) {
      if (keys[next] <= pivot) std::swap(keys[below++], keys[next]);
    }
  }
  return below;
}

#endif

}  // namespace
}  // namespace brazen::cpu
