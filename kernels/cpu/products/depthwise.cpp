// Convolutions with one input channel and one output channel in each group, and their weight
// gradients.
#include <cstring>
#include <optional>

#include "kernels/cpu/products/window_jobs.h"
#include "kernels/cpu/transpose.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kMostTaps = 1024;  // They go into one running sum.
// Against a multiply-add in a tile, which needs no load of its own.
constexpr double kTapCost = 4;

class Depthwise : public Product {
 public:
  Depthwise(const ConvolutionLayout& layout, const ProductData& data)
      : layout_(layout),
        data_(data),
        channels_(layout.groups),
        taps_(volume(layout.taps)),
        sum_bytes_(std::max(item_size(layout.dtype), 4)),
        windows_(routines_.windows_for(layout.dtype)) {
    if (!layout.has_channels_last) pieces_.emplace(layout);
  }

 protected:
  int threads_for_outputs(int64_t count, int max_threads) const {
    return threads_for(kTapCost * count * taps_, max_threads);
  }

  ConvolutionLayout layout_;
  ProductData data_;
  int64_t channels_;
  int64_t taps_;
  int sum_bytes_;
  const Routines& routines_ = active_routines();
  const Windows& windows_;
  std::optional<PlanePieces> pieces_;
};

class DepthwiseOutput final : public Depthwise {
 public:
  DepthwiseOutput(const ConvolutionLayout& layout, const ProductData& data)
      : Depthwise(layout, data), weights_(taps_ * channels_ * sum_bytes_) {
    // A vector routine may write to the end of its last vector.
    std::vector<std::byte> wide(weights_.size() + 64);
    const int64_t count = taps_ * channels_;
    if (is_half(layout.dtype)) {
      routines_.widen(layout.dtype)({wide.data(), 0, data.right, 0, 1, count});
    } else if (layout.dtype == DType::int8) {
      std::copy_n(static_cast<const std::int8_t*>(data.right), count,
                  reinterpret_cast<std::int32_t*>(wide.data()));
    } else {
      std::memcpy(wide.data(), data.right, weights_.size());
    }
    transpose(weights_.data(), channels_, wide.data(), taps_, channels_, taps_, sum_bytes_);
  }

  int64_t row_count() const override {
    return layout_.batch * (pieces_ ? 1 : volume(layout_.output));
  }

  void run(Range rows, const void* input, void* output, int max_threads) const override {
    const WindowVisitor sum = [&](WindowJob& job, int64_t place) {
      const int64_t first = pieces_ ? place / volume(layout_.output) % channels_ * sum_bytes_ : 0;
      job.weights = weights_.data() + first;
      job.bias = data_.bias != nullptr ? advanced(data_.bias, first) : nullptr;
      job.output = advanced(output, place * item_size(layout_.result));
      job.has_half_output = is_half(layout_.result);
      windows_.sum(job);
    };
    const int64_t row_tasks = pieces_ ? channels_ * pieces_->count() : 1;
    const int64_t outputs = rows.size() * channels_ * (pieces_ ? volume(layout_.output) : 1);
    parallel_for(rows.size() * row_tasks, threads_for_outputs(outputs, max_threads),
                 [&](int64_t begin, int64_t end, int /*thread*/) {
                   const Range tasks{rows.begin * row_tasks + begin, rows.begin * row_tasks + end};
                   if (pieces_) return pieces_->visit(input, tasks, sum);
                   visit_pixels(layout_, input, tasks, {0, channels_}, sum);
                 });
  }

 private:
  std::vector<std::byte> weights_;  // as sums, by tap and then by channel
};

// Short sums are gathered in float64, in one order for each channel.
class DepthwiseWeightGradient final : public Depthwise {
 public:
  using Depthwise::Depthwise;

  int64_t row_count() const override { return channels_; }

  void run(Range rows, const void* input, void* result, int max_threads) const override {
    const int64_t pixels = layout_.batch * volume(layout_.output);
    const int threads =
        threads_for_outputs(rows.size() * pixels, std::min(max_threads, thread_count()));
    // With channels last, each task reads its part of every pixel, so there are few of them.
    const int64_t width =
        round_up(pieces_in(rows.size(), pieces_ ? 4 * threads : threads), pieces_ ? 1 : 16);
    parallel_for(pieces_in(rows.size(), width), threads, [&](int64_t begin, int64_t end, int) {
      for (int64_t task = begin; task < end; ++task)
        run_channels(rows.piece(task, width), input, result);
    });
  }

 private:
  void run_channels(Range channels, const void* input, void* result) const {
    std::vector<double> totals(taps_ * channels_);
    const WindowVisitor correlate = [&](WindowJob& job, int64_t place) {
      job.output = const_cast<std::byte*>(advanced(data_.right, place * item_size(layout_.dtype)));
      windows_.correlate(job, &totals[pieces_ ? place / volume(layout_.output) % channels_ : 0]);
    };
    if (pieces_) {
      for (int64_t first = 0; first < layout_.batch * channels_; first += channels_) {
        const int64_t count = pieces_->count();
        pieces_->visit(input, {(first + channels.begin) * count, (first + channels.end) * count},
                       correlate);
      }
    } else {
      visit_pixels(layout_, input, {0, layout_.batch * volume(layout_.output)}, channels,
                   correlate);
    }
    for (int64_t channel = channels.begin; channel < channels.end; ++channel) {
      for (int64_t tap = 0; tap < taps_; ++tap) {
        store(advanced(result, (channel * taps_ + tap) * item_size(layout_.result)),
              totals[tap * channels_ + channel]);
      }
    }
  }

  void store(void* place, double total) const {
    const auto single = static_cast<float>(total);
    if (is_half(layout_.result))
      return routines_.narrow_to(layout_.result)({place, 0, &single, 0, 1, 1});
    std::memcpy(place, sum_bytes_ == 8 ? static_cast<const void*>(&total) : &single, sum_bytes_);
  }
};

}  // namespace

std::unique_ptr<Product> make_depthwise(const ConvolutionLayout& layout, const ProductData& data) {
  const bool is_depthwise =
      layout.input_channels == layout.groups && layout.output_channels == layout.groups;
  if (!is_depthwise || volume(layout.taps) > kMostTaps) return nullptr;
  if (layout.kind == ConvolutionLayout::Kind::output)
    return std::make_unique<DepthwiseOutput>(layout, data);
  if (data.bias != nullptr) return nullptr;
  return std::make_unique<DepthwiseWeightGradient>(layout, data);
}

}  // namespace brazen::cpu
