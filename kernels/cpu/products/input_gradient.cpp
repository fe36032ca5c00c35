// The input gradient, or transposed convolution, as ordinary convolutions of the output.
//
// The input pixels that leave the same remainders by the strides are a phase. They all meet the
// same taps, so a phase is a convolution with stride 1, and no time goes on multiplying zeros.
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/cpu/allocator.h"
#include "kernels/cpu/products/convolution.h"
#include "kernels/cpu/products/routines.h"
#include "kernels/cpu/transpose.h"

namespace brazen::cpu {
namespace {

struct Phase {
  Extents first_pixel;
  ConvolutionLayout layout;
  // Its tap t is the original's last_tap - t * tap_step.
  Extents last_tap{};
  Extents tap_step{};
  BufferRef weights{};
  std::unique_ptr<Product> convolution{};  // null if it meets no tap
};

Phase phase_at(const ConvolutionLayout& whole, const Extents& first_pixel) {
  Phase phase{first_pixel, whole};
  ConvolutionLayout& layout = phase.layout;
  layout.kind = ConvolutionLayout::Kind::output;
  std::swap(layout.input_channels, layout.output_channels);
  layout.input = whole.output;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t stride = whole.stride[axis];
    const auto distance = [&](int64_t tap) {
      return tap * whole.dilation[axis] - whole.padding[axis] - first_pixel[axis];
    };
    int64_t last = whole.taps[axis] - 1;
    while (last >= 0 && distance(last) % stride != 0) --last;
    const int64_t common = std::gcd(stride, whole.dilation[axis]);
    phase.last_tap[axis] = last;
    phase.tap_step[axis] = stride / common;
    layout.taps[axis] = pieces_in(last + 1, stride / common);
    layout.output[axis] = pieces_in(whole.input[axis] - first_pixel[axis], stride);
    layout.stride[axis] = 1;
    layout.padding[axis] = distance(last) / stride;
    layout.dilation[axis] = whole.dilation[axis] / common;
  }
  return phase;
}

// Picks the phase's taps, and exchanges the input and output channels of each group.
template <class Item>
void rearrange_weights(Item* to, const Item* from, const ConvolutionLayout& whole,
                       const Phase& phase) {
  std::vector<int64_t> taps;
  for (int64_t index = 0; index < volume(phase.layout.taps); ++index) {
    Extents tap = coordinates_of(index, phase.layout.taps);
    for (int axis = 0; axis < 3; ++axis) {
      tap[axis] = phase.last_tap[axis] - tap[axis] * phase.tap_step[axis];
    }
    taps.push_back(index_of(tap, whole.taps));
  }
  const int64_t inputs = whole.input_channels / whole.groups;
  const int64_t outputs = whole.output_channels / whole.groups;
  const int64_t tap_count = std::ssize(taps);
  const int64_t all_taps = volume(whole.taps);
  const bool is_last = whole.has_channels_last;
  constexpr int64_t kBand = 16;  // so that both sides use the cache lines that they touch
  const int64_t bands = pieces_in(inputs, kBand);
  const auto copy_bands = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t group = task / bands;
      const Range band = Range{0, inputs}.piece(task % bands, kBand);
      const Item* source = from + group * outputs * inputs * all_taps;
      Item* target = to + group * inputs * outputs * tap_count;
      if (is_last || all_taps == 1) {
        for (int64_t tap = 0; tap < tap_count; ++tap) {
          transpose(target + (band.begin * tap_count + tap) * outputs, tap_count * outputs,
                    source + taps[tap] * inputs + band.begin, all_taps * inputs, outputs,
                    band.size(), sizeof(Item));
        }
        continue;
      }
      for (int64_t output = 0; output < outputs; ++output) {
        for (int64_t input = band.begin; input < band.end; ++input) {
          for (int64_t tap = 0; tap < tap_count; ++tap) {
            target[(input * outputs + output) * tap_count + tap] =
                source[(output * inputs + input) * all_taps + taps[tap]];
          }
        }
      }
    }
  };
  const double work = 16.0 * whole.input_channels * outputs * tap_count;
  parallel_for(whole.groups * bands, threads_for(work, kMaxThreads), copy_bands);
}

BufferRef weights_of(const Phase& phase, const ConvolutionLayout& whole, const ProductData& data) {
  const auto fill = [&](void* to) {
    with_item_of(item_size(whole.dtype), [&]<class Item>(Item) {
      rearrange_weights(static_cast<Item*>(to), static_cast<const Item*>(data.right), whole, phase);
    });
  };
  const int64_t bytes = whole.input_channels * (whole.output_channels / whole.groups) *
                        volume(phase.layout.taps) * item_size(whole.dtype);
  if (data.right_owner != nullptr) {
    // The key of a matrix starts with its offset, which is never negative.
    std::vector<int64_t> key = {-1,
                                advanced(data.right, 0) - advanced(data.right_owner->data(), 0),
                                item_size(whole.dtype),
                                whole.has_channels_last,
                                whole.groups,
                                whole.input_channels,
                                whole.output_channels};
    for (const Extents& each : {whole.taps, phase.last_tap, phase.tap_step}) {
      key.insert(key.end(), each.begin(), each.end());
    }
    if (BufferRef kept = data.right_owner->packed_form(key, bytes, fill)) return kept;
  }
  auto weights = std::make_shared<Buffer>(device(), bytes);
  fill(weights->data());
  return weights;
}

class InputGradient final : public Product {
 public:
  InputGradient(const ConvolutionLayout& layout, const ProductData& data, Use use)
      : layout_(layout),
        bytes_(item_size(layout.result)),
        unreached_(layout.input_channels * bytes_) {
    Extents phases;
    for (int axis = 0; axis < 3; ++axis)
      phases[axis] = std::min(layout.stride[axis], layout.input[axis]);
    for (int64_t index = 0; index < volume(phases); ++index) {
      Phase& phase = phases_.emplace_back(phase_at(layout, coordinates_of(index, phases)));
      if (volume(phase.layout.taps) == 0) continue;
      phase.weights = weights_of(phase, layout, data);
      phase.convolution = make_convolution(phase.layout,
                                           {.result = nullptr,
                                            .left = nullptr,
                                            .right = phase.weights->data(),
                                            .bias = data.bias,
                                            .right_owner = phase.weights.get()},
                                           use);
    }
    if (data.bias != nullptr && is_half(layout.result)) {
      routines_.narrow_to(layout.result)(
          {unreached_.data(), 0, data.bias, 0, 1, layout.input_channels});
    } else if (data.bias != nullptr) {
      std::memcpy(unreached_.data(), data.bias, unreached_.size());
    }
  }

  int64_t row_count() const override {
    return layout_.batch * (layout_.has_channels_last ? volume(layout_.input) : 1);
  }

  void run(Range rows, const void* output, void* result, int max_threads) const override {
    if (phases_.size() == 1 && phases_[0].convolution) {
      return phases_[0].convolution->run(rows, output, result, max_threads);
    }
    for (const Phase& phase : phases_) {
      const Range own{rows_before(phase, rows.begin), rows_before(phase, rows.end)};
      if (own.size() == 0) continue;
      const int64_t row_bytes =
          std::ssize(unreached_) * (layout_.has_channels_last ? 1 : volume(phase.layout.output));
      const Buffer dense(device(), phase.convolution ? own.size() * row_bytes : 0);
      if (phase.convolution) {
        phase.convolution->run(own, output, advanced(dense.data(), -own.begin * row_bytes),
                               max_threads);
      }
      spread(phase, own, dense.data(), result, threads_for(own.size() * row_bytes, max_threads));
    }
  }

 private:
  // How many of the phase's rows come before this one of the whole.
  int64_t rows_before(const Phase& phase, int64_t row) const {
    if (!layout_.has_channels_last) return row;
    const Extents pixel = coordinates_of(row, layout_.input);
    Extents own{};
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t distance = pixel[axis] - phase.first_pixel[axis];
      own[axis] = pieces_in(distance, layout_.stride[axis]);
      if (distance % layout_.stride[axis] != 0) break;
    }
    return row / volume(layout_.input) * volume(phase.layout.output) +
           index_of(own, phase.layout.output);
  }

  // Puts the phase's rows in their places. If `dense` is null, it puts the bias there.
  void spread(const Phase& phase, Range rows, const void* dense, void* result, int threads) const {
    const Extents& extents = phase.layout.output;
    const bool is_last = layout_.has_channels_last;
    // With channels first, each channel is taken as an image whose pixels have one value.
    const int64_t per_row = is_last ? 1 : layout_.input_channels * volume(extents);
    const int64_t pixel_bytes = is_last ? std::ssize(unreached_) : bytes_;
    const int64_t first = rows.begin * per_row;
    parallel_for(rows.size() * per_row, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
      for_each_line(
          {first + begin, first + end}, extents, [&](int64_t image, Extents pixel, int64_t length) {
            const std::byte* from =
                dense != nullptr
                    ? advanced(dense, begin * pixel_bytes)
                    : unreached_.data() + (is_last ? 0 : image % layout_.input_channels * bytes_);
            begin += length;
            for (int axis = 0; axis < 3; ++axis) {
              pixel[axis] = pixel[axis] * layout_.stride[axis] + phase.first_pixel[axis];
            }
            const int64_t place = image * volume(layout_.input) + index_of(pixel, layout_.input);
            routines_.items[0].copy_every(
                {advanced(result, place * pixel_bytes), layout_.stride[2] * pixel_bytes, from,
                 dense != nullptr ? pixel_bytes : 0, length, pixel_bytes},
                1);
          });
    });
  }

  const Routines& routines_ = active_routines();
  ConvolutionLayout layout_;
  int64_t bytes_;
  std::vector<std::byte> unreached_;  // the channels of a pixel that meets no tap
  std::vector<Phase> phases_;
};

}  // namespace

std::unique_ptr<Product> make_input_gradient(const ConvolutionLayout& layout,
                                             const ProductData& data, Use use) {
  return std::make_unique<InputGradient>(layout, data, use);
}

}  // namespace brazen::cpu
