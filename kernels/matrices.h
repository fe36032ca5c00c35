// What the linear algebra of both back ends works on, and how it fails.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/dtype.h"

namespace brazen {

// Which vectors a factorisation gives: none, as many as the shorter side, or a square matrix.
enum class Vectors : std::uint8_t { none, reduced, complete };

// Dense row-major matrices, one after another: float32, float64 or complex.
struct Matrices {
  DType dtype;
  std::int64_t count;
  std::int64_t rows;
  std::int64_t columns;

  std::int64_t size() const { return rows * columns; }
  std::int64_t shorter() const { return std::min(rows, columns); }
  // Of vectors of that length, if there are any.
  std::int64_t vector_count(Vectors vectors, std::int64_t length) const {
    return vectors == Vectors::complete ? length : shorter();
  }
};

enum class Unfit : std::uint8_t { not_finite, singular, not_positive_definite, not_converging };

// Throws LinAlgError about the matrix at `index`.
[[noreturn]] void refuse(const Matrices& matrices, std::int64_t index, Unfit cause);

}  // namespace brazen
