// Extents, held inline so that recording an op allocates nothing for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace brazen {

inline constexpr int kMaxRank = 16;

class Shape {
 public:
  // Only the first rank() extents are ever written or read: shapes are copied on the hot path.
  // NOLINTBEGIN(*-member-init, *-use-equals-default)
  Shape() {}
  Shape(std::initializer_list<std::int64_t> extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const std::int64_t> extents) {
    for (const std::int64_t extent : extents) push_back(extent);
  }
  Shape(const Shape& other) { *this = other; }
  Shape& operator=(const Shape& other) {
    if (this == &other) return *this;
    rank_ = other.rank_;
    // Two fixed-size copies are cheaper than one of variable size.
    __builtin_memcpy(extents_.data(), other.extents_.data(), kCommonRank * sizeof(std::int64_t));
    if (rank_ > kCommonRank) extents_ = other.extents_;
    return *this;
  }
  // NOLINTEND(*-member-init, *-use-equals-default)
  ~Shape() = default;

  int rank() const { return rank_; }
  std::int64_t operator[](int axis) const { return extents_[axis]; }
  std::int64_t& operator[](int axis) { return extents_[axis]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }

  // Throws ValueError past kMaxRank.
  void push_back(std::int64_t extent) {
    if (rank_ == kMaxRank) throw_too_many_axes();
    extents_[rank_++] = extent;
  }

  // Cannot overflow for the shape of a node, which was checked when the node was made.
  std::int64_t element_count() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : *this) count *= extent;
    return count;
  }

  bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (extents_[axis] != other.extents_[axis]) return false;
    }
    return true;
  }

 private:
  static constexpr int kCommonRank = 4;
  [[noreturn]] static void throw_too_many_axes();

  int rank_ = 0;
  std::array<std::int64_t, kMaxRank> extents_;
};

// As Python prints a tuple: "()", "(3,)", "(2, 3)".
std::string to_string(const Shape& shape);

// The bytes of a dense array. Throws ValueError for a negative extent or a size that overflows.
std::int64_t checked_byte_count(const Shape& shape, int item_size);

}  // namespace brazen
