// Cuts a depthwise convolution into jobs whose taps all fall inside what they read. Both its output
// and its weight gradient are made from these. Weights are numbered as (taps, channels).
#pragma once

#include <functional>
#include <vector>

#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

// Gets a job with no weights, bias or output, and the place in the output where it starts.
using WindowVisitor = std::function<void(WindowJob& job, int64_t place)>;

// With channels last. A run is the channels of a pixel, read in place; taps outside are left out.
void visit_pixels(const ConvolutionLayout& layout, const void* input, Range pixels, Range channels,
                  const WindowVisitor& visit);

// With channels first. A run is part of a line, read from a padded copy.
class PlanePieces {
 public:
  explicit PlanePieces(const ConvolutionLayout& layout);

  int64_t count() const { return volume(counts_); }  // in one plane
  // Pieces count on through the planes.
  void visit(const void* input, Range pieces, const WindowVisitor& visit) const;

 private:
  template <class Item>
  void copy_piece(Item* copy, const Item* plane, const Extents& first_pixel) const;

  ConvolutionLayout layout_;
  Extents piece_;  // in output pixels
  Extents counts_;
  // The copy has one layer for each tap of the first axis. A line is split by the remainder of the
  // position by the stride, so that each tap reads a dense run.
  int64_t lines_;
  int64_t phase_length_;
  std::vector<WindowTap> taps_;
};

}  // namespace brazen::cpu
