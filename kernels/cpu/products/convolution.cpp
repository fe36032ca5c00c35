// A convolution or its weight gradient as one matrix product for each group:
//
//                            rows              columns           depth
//   output, channels last    pixels            output channels   features
//   output, channels first   output channels   an image's pixels features
//   weight gradient          output channels   features          pixels
#include "kernels/cpu/products/convolution.h"

#include "kernels/cpu/products/blocked.h"
#include "kernels/cpu/products/patches.h"

namespace brazen::cpu {
namespace {

// With channels first, there is a batch for each group of each image.
StridedOperand weights_of(const ConvolutionLayout& layout) {
  return {{layout.has_channels_last ? 1 : layout.batch, layout.groups},
          {.dtype = layout.dtype,
           .outer_stride = features_of(layout),
           .depth_stride = 1,
           .batch_strides = {0, outputs_of(layout) * features_of(layout)}}};
}

class ChannelsLast final : public Product {
 public:
  ChannelsLast(const ConvolutionLayout& layout, const ProductData& data, Use use)
      : pixels_(layout.batch * volume(layout.output)),
        groups_(layout.groups),
        data_(data),
        patches_(layout, Patches::Outer::pixels),
        weights_(weights_of(layout)),
        blocked_({.rows = pixels_,
                  .columns = outputs_of(layout),
                  .depth = features_of(layout),
                  .result = layout.result,
                  .result_row_stride = layout.output_channels,
                  .result_batch_stride = outputs_of(layout),
                  .bias_groups = groups_},
                 active_routines().method_for(layout.dtype), patches_, weights_) {
    blocked_.pack_ahead(weights_, data, use, pixels_);
  }

  int64_t row_count() const override { return pixels_; }

  void run(Range pixels, const void* input, void* output, int max_threads) const override {
    blocked_.run({0, groups_}, pixels, {output, input, data_.right, data_.bias}, max_threads);
  }

 private:
  int64_t pixels_;
  int64_t groups_;
  ProductData data_;
  Patches patches_;
  StridedOperand weights_;
  BlockedProduct blocked_;
};

class ChannelsFirst final : public Product {
 public:
  ChannelsFirst(const ConvolutionLayout& layout, const ProductData& data)
      : layout_(layout),
        data_(data),
        weights_(weights_of(layout)),
        patches_(layout, Patches::Outer::pixels),
        blocked_({.rows = outputs_of(layout),
                  .columns = volume(layout.output),
                  .depth = features_of(layout),
                  .result = layout.result,
                  .result_row_stride = volume(layout.output),
                  .result_batch_stride = outputs_of(layout) * volume(layout.output),
                  .bias_groups = layout.groups,
                  .has_bias_by_row = true,
                  .has_staged_right = true},
                 active_routines().method_for(layout.dtype), weights_, patches_) {}

  int64_t row_count() const override { return layout_.batch * layout_.groups; }

  void run(Range groups, const void* input, void* output, int max_threads) const override {
    blocked_.run(groups, {0, outputs_of(layout_)}, {output, data_.right, input, data_.bias},
                 max_threads);
  }

 private:
  ConvolutionLayout layout_;
  ProductData data_;
  StridedOperand weights_;
  Patches patches_;
  BlockedProduct blocked_;
};

// One whose input is this layout's output, and whose patches are that as it is.
ConvolutionLayout pointwise_over_output(ConvolutionLayout layout) {
  layout.input_channels = layout.output_channels;
  layout.input = layout.output;
  layout.taps = layout.stride = {1, 1, 1};
  layout.padding = {};
  return layout;
}

class WeightGradient final : public Product {
 public:
  WeightGradient(const ConvolutionLayout& layout, const ProductData& data)
      : layout_(layout),
        data_(data),
        output_(pointwise_over_output(layout), Patches::Outer::features),
        patches_(layout, Patches::Outer::features),
        blocked_({.rows = outputs_of(layout),
                  .columns = features_of(layout),
                  .depth = layout.batch * volume(layout.output),
                  .result = layout.result,
                  .result_row_stride = features_of(layout),
                  .result_batch_stride = outputs_of(layout) * features_of(layout),
                  .bias_groups = layout.groups,
                  .has_bias_by_row = true},
                 active_routines().method_for(layout.dtype), output_, patches_) {}

  int64_t row_count() const override { return layout_.output_channels; }

  void run(Range channels, const void* input, void* result, int max_threads) const override {
    for_each_rectangle(channels, outputs_of(layout_), [&](Range groups, Range rows) {
      blocked_.run(groups, rows, {result, data_.right, input, data_.bias}, max_threads);
    });
  }

 private:
  ConvolutionLayout layout_;
  ProductData data_;
  Patches output_;
  Patches patches_;
  BlockedProduct blocked_;
};

}  // namespace

std::unique_ptr<Product> make_convolution(const ConvolutionLayout& layout, const ProductData& data,
                                          Use use) {
  for (const auto make : {make_direct, make_winograd, make_padded_windows}) {
    if (auto product = make(layout, data)) return product;
  }
  return make_patch_product(layout, data, use);
}

std::unique_ptr<Product> make_patch_product(const ConvolutionLayout& layout,
                                            const ProductData& data, Use use) {
  if (layout.kind == ConvolutionLayout::Kind::weight_gradient) {
    return std::make_unique<WeightGradient>(layout, data);
  }
  if (layout.has_channels_last) return std::make_unique<ChannelsLast>(layout, data, use);
  return std::make_unique<ChannelsFirst>(layout, data);
}

}  // namespace brazen::cpu
