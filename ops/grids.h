// Arrays that follow from the coordinates of their elements.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ops/operand.h"

namespace brazen {

// The matrices in the last two axes, with zeros above or below a diagonal, which is counted upwards
// from the main one. A vector stands for every row of a square matrix.
Array tril(const Operand& x, std::int64_t diagonal = 0);
Array triu(const Operand& x, std::int64_t diagonal = 0);

struct GridOptions {
  bool is_cartesian = true;  // the first two vectors vary along axes 1 and 0, as x and y do
  bool is_sparse = false;    // each result has extent 1 but along its own axis
};

// Each array, flattened, along an axis of its own and repeated along those of the others.
std::vector<Array> meshgrid(std::span<const Array> vectors, GridOptions options = {},
                            Site site = Site::here());

// `base` to the powers that linspace gives.
Array logspace(const Operand& start, const Operand& stop, std::int64_t count, double base = 10,
               std::optional<DType> dtype = {}, bool endpoint = true);
// Each point is the same multiple of the one before. The ends have one sign, and are exact.
Array geomspace(double start, double stop, std::int64_t count, std::optional<DType> dtype = {},
                bool endpoint = true, Site site = Site::here());

}  // namespace brazen
