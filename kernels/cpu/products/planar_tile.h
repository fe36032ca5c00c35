// Lets tiny groups with channels last use the jobs of channels first. Their channels would fill few
// lanes, so a rectangle of output pixels, and the input that it reads, is turned into planes.
#pragma once

#include "kernels/cpu/products/window_jobs.h"

namespace brazen::cpu {

// Pixels of one layer of one image.
struct Rectangle {
  int64_t image;
  Extents first;
  Extents size;
};

// Rectangles that make up `pixels`, each small enough for its planes to stay in cache.
std::vector<Rectangle> rectangles_of(const ConvolutionLayout& layout, Range pixels);

class PlanarTile {
 public:
  // The planes of the output have this dtype.
  PlanarTile(const ConvolutionLayout& layout, const Rectangle& rectangle, Range groups,
             DType output);

  void* output_planes() const { return output_.data(); }
  void read_output(const void* output) const;
  void write_output(void* output) const;
  // Places count from output_planes(), and channels from the first of `groups`.
  void visit(const void* input, const WindowVisitor& visit) const;

 private:
  // Of the first channel of the tile, in bytes.
  int64_t output_offset(int64_t line) const;

  const ConvolutionLayout& layout_;
  Rectangle rectangle_;
  Range groups_;
  int output_bytes_;
  Buffer output_;
};

}  // namespace brazen::cpu
