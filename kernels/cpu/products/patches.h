// The input of a convolution as a matrix of output pixels by features, where a feature is a tap and
// a channel, in the order of the weights. It is only ever made one block at a time.
#pragma once

#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/operand.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

class Patches final : public Operand {
 public:
  enum class Outer { pixels, features };

  // A batch is a group, and pixels count on through the images. Batches past the last group start
  // again, one image later.
  Patches(const ConvolutionLayout& layout, Outer outer);

  Block block(const void* data, int64_t batch, Range outer, Range depth,
              void* staging) const override;

 private:
  // Each returns a block whose outer axis is the pixels.
  Block with_channels_last(const void* input, int64_t group, Range pixels, Range features,
                           void* staging) const;
  Block with_channels_first(const void* input, int64_t group, Range pixels, Range features,
                            void* staging) const;

  const Routines& routines_ = active_routines();
  ConvolutionLayout layout_;
  Outer outer_;
  int64_t channels_;  // in a group
  bool is_pointwise_;
};

}  // namespace brazen::cpu
