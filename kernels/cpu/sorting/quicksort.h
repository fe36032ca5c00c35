// The top levels of a quicksort, above vqsort. They cost what its own would, and they give threads
// pieces to take, leave out the pieces that a selection does not need, and let an interrupt in.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/sorting/keys.h"

namespace brazen::cpu {

// The places that must hold what a sort would put there.
struct Wanted {
  // All of them if there are no ranks.
  static Wanted ranks_of(int64_t length, std::span<const int64_t> ranks) {
    return {ranks.empty() ? length : 0, ranks};
  }

  int64_t first_count = 0;
  std::span<const int64_t> ranks{};  // in ascending order
};

// Keys that differ only in `tie_bits`, which are the lowest, stay in one piece. It calls
// on_sorted(keys, count) for each piece that it sorts.
template <class Key, class OnSorted>
class Quicksort {
 public:
  Quicksort(Key* keys, Wanted wanted, Key tie_bits, OnSorted on_sorted)
      : keys_(keys), wanted_(wanted), tie_bits_(tie_bits), on_sorted_(on_sorted) {}

  void run(int64_t length, int threads) {
    if (length <= KeyRoutines<Key>::kShortestPartition) return sort({0, length});
    const Piece whole{0, length, kMaxLevels};
    if (threads == 1) return finish(whole);
    // This only changes pieces that are sorted in full, so no result depends on it.
    longest_sorted_ = std::clamp(length / (kPiecesPerThread * threads), kSortGrain, kLongestSorted);
    std::vector<Piece> pieces = {whole};
    for (int level = std::bit_width(1U * kPiecesPerThread * threads) - 1; level > 0; --level) {
      std::vector<Piece> halves(2 * pieces.size());
      for_each(pieces, threads, [&](int64_t number) {
        const Piece& piece = pieces[number];
        std::ranges::copy(is_last(piece) ? Halves{piece} : split(piece), &halves[2 * number]);
      });
      std::erase_if(halves, [&](const Piece& piece) { return !is_wanted(piece); });
      pieces = std::move(halves);
    }
    for_each(pieces, threads, [&](int64_t number) { finish(pieces[number]); });
  }

 private:
  // Past this many, the pivots have been bad, and vqsort bounds the time.
  static constexpr int kMaxLevels = 48;
  static constexpr int kPiecesPerThread = 16;
  static constexpr int64_t kLongestSorted = 1 << 20;

  struct Piece {
    int64_t begin = 0;
    int64_t end = 0;
    int levels_left = 0;

    int64_t size() const { return end - begin; }
  };
  using Halves = std::array<Piece, 2>;

  static void for_each(const std::vector<Piece>& pieces, int threads, const auto& body) {
    parallel_for(std::ssize(pieces), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t number = begin; number < end; ++number) body(number);
    });
  }

  std::span<const int64_t> ranks_in(const Piece& piece) const {
    return {std::ranges::lower_bound(wanted_.ranks, piece.begin),
            std::ranges::lower_bound(wanted_.ranks, piece.end)};
  }
  bool is_wanted(const Piece& piece) const {
    return piece.size() > 0 && (piece.begin < wanted_.first_count || !ranks_in(piece).empty());
  }
  bool is_last(const Piece& piece) const {
    const bool is_all_wanted = piece.end <= wanted_.first_count;
    return piece.levels_left == 0 ||
           piece.size() <= (is_all_wanted ? longest_sorted_ : KeyRoutines<Key>::kShortestPartition);
  }

  // The middle of a sample or, if one side is not wanted, just past the wanted places.
  Key choose_pivot(const Piece& piece) const {
    std::array<Key, 255> sample;  // NOLINT(*-member-init)
    const int count = piece.size() > kSortGrain ? sample.size() : 31;
    const int64_t stride = piece.size() / count;
    for (int at = 0; at < count; ++at) {
      // Uneven, so that periodic data is sampled fairly.
      const auto offset = static_cast<int64_t>((at * 0x9e3779b9U * __uint128_t(stride)) >> 32);
      sample[at] = keys_[piece.begin + at * stride + offset];
    }
    routines_.sort(sample.data(), count);
    const std::span<const int64_t> ranks = ranks_in(piece);
    const int64_t first = piece.begin < wanted_.first_count ? piece.begin : ranks.front();
    const int64_t last = std::max(wanted_.first_count, ranks.empty() ? 0 : ranks.back());
    const int64_t margin = count / 32 + 3;
    const int64_t below = std::max<int64_t>((first - piece.begin) / stride - margin, 0);
    const int64_t above = (last - piece.begin) / stride + margin;
    return sample[std::min<int64_t>(std::clamp<int64_t>(count / 2, below, above), count - 1)];
  }

  Halves split(const Piece& piece) const {
    check_interrupt();
    const auto partition = [&](Key pivot) {
      return piece.begin + routines_.partition(keys_ + piece.begin, piece.size(), pivot);
    };
    const int levels = piece.levels_left - 1;
    const Key pivot = choose_pivot(piece);
    int64_t middle = partition(pivot | tie_bits_);
    if (middle < piece.end) return {{{piece.begin, middle, levels}, {middle, piece.end, levels}}};
    // Nothing is above the pivot, so set apart what ties with it.
    const Key tied = pivot & ~tie_bits_;
    middle = tied == std::numeric_limits<Key>::min() ? piece.begin : partition(tied - 1);
    return {{{piece.begin, middle, levels}, {middle, piece.end, 0}}};
  }

  void sort(const Piece& piece) const {
    routines_.sort(keys_ + piece.begin, piece.size());
    on_sorted_(keys_ + piece.begin, piece.size());
  }

  void finish(const Piece& piece) const {
    if (!is_wanted(piece)) return;
    if (is_last(piece)) return sort(piece);
    for (const Piece& half : split(piece)) finish(half);
  }

  const KeyRoutines<Key>& routines_ = routines_of<Key>();
  Key* keys_;
  Wanted wanted_;
  Key tie_bits_;
  OnSorted on_sorted_;
  int64_t longest_sorted_ = kLongestSorted;
};

template <class Key>
void arrange_keys(Key* keys, int64_t length, Wanted wanted, int threads) {
  Quicksort(keys, wanted, Key{0}, [](Key* /*keys*/, int64_t /*count*/) {}).run(length, threads);
}

}  // namespace brazen::cpu
