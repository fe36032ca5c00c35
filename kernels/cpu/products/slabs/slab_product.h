// Convolutions of planes whose lanes are output channels, so that no size of image wastes any.
//
//                     rows        steps       right
//   output            pixels      features    a slab of the weights
//   weight gradient   features    pixels      a slab of the output's gradient
//
// These classes share the work among threads. The direct method and Winograd's fill them in.
#pragma once

#include <functional>
#include <vector>

#include "kernels/cpu/products/slabs/areas.h"

namespace brazen::cpu {

// What both methods need: planes of floats in one group, and output channels that fill slabs.
bool suits_slabs(const ConvolutionLayout& layout, const ProductData& data);

class SlabProduct : public Product {
 protected:
  // `mixing` is null for the direct method.
  SlabProduct(const ConvolutionLayout& layout, const ProductData& data, const Areas& areas,
              const WinogradRoutines* mixing);

  // The same convolution as a matrix product, for values that Winograd's method cannot take.
  std::unique_ptr<Product> plain() const;

  // The output pixels of an area. Tiles may reach past the last ones.
  Area pixels_of(int64_t area) const { return areas_[area].scaled(mixing_ != nullptr ? 2 : 1); }
  void expect_output(Upcoming& upcoming, const void* output, Range chunk, int64_t slab) const;
  void expect_input(Upcoming& upcoming, const void* input, Range chunk, Range channels) const;

  ConvolutionLayout layout_;
  ProductData data_;
  Areas areas_;
  const WinogradRoutines* mixing_;
  const Routines& routines_ = active_routines();
  const SlabRoutines& slabs_ = routines_.slabs;
  int64_t width_ = slabs_.width;
  Planes input_;
  Planes output_;
  // The weights, or their gradient, as one line of features for each output channel.
  Planes weights_;
  Area features_;
  int64_t slab_floats_;  // of the weights as they are multiplied
};

class SlabOutput : public SlabProduct {
 public:
  int64_t row_count() const override { return layout_.batch; }
  int64_t row_quantum() const override;

 protected:
  SlabOutput(const ConvolutionLayout& layout, const ProductData& data, const Areas& areas,
             const WinogradRoutines* mixing);

  const float* weights_of(int64_t slab) const;
  const float* bias_of(int64_t slab) const;
  // Calls prepare(chunk), and then on the same thread compute(chunk, slab, upcoming) for some
  // slabs.
  void for_each_slab(Range images, const void* input, const void* output, int max_threads,
                     const std::function<void(Range)>& prepare,
                     const std::function<void(Range, int64_t, Upcoming&)>& compute) const;

 private:
  BufferRef packed_;
  std::vector<float> bias_;
};

// The chunks are summed in segments, and then the segments, each in order. Those depend on the
// extents alone.
class SlabGradient : public SlabProduct {
 public:
  int64_t row_count() const override { return layout_.output_channels; }
  void run(Range rows, const void* input, void* result, int max_threads) const final;

 protected:
  static constexpr int64_t kMostPartChannels = 128;

  using SlabProduct::SlabProduct;

  // The terms of some input channels and one slab, which go to a segment's sums.
  struct Part {
    Range chunk;
    Range channels;
    int64_t slab;
    float* sums;  // of the whole slab
    bool accumulates;
  };

  virtual void run_whole(const void* input, void* result, int max_threads) const = 0;
  // Calls prepare(chunk, channels), and then on the same thread add(part, upcoming) for some slabs.
  // Says whether the result is finite.
  bool sum(const void* input, void* result, int max_threads,
           const std::function<void(Range, Range)>& prepare,
           const std::function<void(const Part&, Upcoming&)>& add) const;

 private:
  bool finish(float* sums, int64_t segments, void* result, int max_threads) const;
};

}  // namespace brazen::cpu
