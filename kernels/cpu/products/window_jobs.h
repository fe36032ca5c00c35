// Cuts a direct convolution into jobs whose taps all fall inside what they read. Both its output
// and its weight gradient are made from these.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

// Gets a job with no weights, bias or output, the place in the output where it starts, and the
// channel that its taps count their weights from.
using WindowVisitor = std::function<void(WindowJob& job, int64_t place, int64_t channel)>;

// Depthwise with channels last, where weights are numbered as (taps, channels). A run is the
// channels of a pixel, read in place; taps outside are left out.
void visit_pixels(const ConvolutionLayout& layout, const void* input, Range pixels, Range channels,
                  const WindowVisitor& visit);
// The same for all pixels, in jobs that repeat down the lines, with up to kBlockSteps pixels each.
void visit_rectangles(const ConvolutionLayout& layout, const void* input, Range channels,
                      const WindowVisitor& visit);

// For input and output in planes, with weights numbered as they lie in either layout. A run is part
// of a line, read from a padded copy, and each input channel of a group counts as more taps.
class PlanePieces {
 public:
  explicit PlanePieces(const ConvolutionLayout& layout);

  // Far-flung taps or long strides would make the copy mostly unread.
  static bool suits(const ConvolutionLayout& layout);

  int64_t count() const { return volume(counts_); }  // in one plane
  // The same piece of each group, where groups count on through the images.
  void visit(const void* input, Range groups, int64_t piece, const WindowVisitor& visit) const;

 private:
  struct Copy {
    Runs lines;
    std::optional<int64_t> pair_distance;  // for split_pairs, which reads a line once at stride 2
  };

  // What takes a piece's input from a plane to `copy`.
  std::vector<Copy> copies_for(const Extents& first_pixel, std::byte* copy,
                               const void* plane) const;
  void copy_planes(const std::vector<Copy>& copies, Range planes) const;

  ConvolutionLayout layout_;
  const Routines& routines_ = active_routines();
  Extents piece_;  // in output pixels
  Extents counts_;
  // The copy has one layer for each tap of the first axis. A line is split by the remainder of the
  // position by the stride, so that each tap reads a dense run.
  int64_t lines_;
  int64_t phase_length_;
  int64_t copied_items_;  // of one plane
  std::vector<WindowTap> taps_;
};

}  // namespace brazen::cpu
