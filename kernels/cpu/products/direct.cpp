// Convolutions that need no matrix, and their weight gradients: depthwise ones and, with channels
// first, any with a few output channels in each group.
#include <optional>

#include "kernels/cpu/products/window_jobs.h"
#include "kernels/cpu/transpose.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kMostFeatures = 1024;  // They go into one running sum.
constexpr int64_t kMostOutputs = 8;      // in a group
// Against a multiply-add in a tile, which needs no load of its own.
constexpr double kTapCost = 4;

class Direct : public Product {
 public:
  Direct(const ConvolutionLayout& layout, const ProductData& data)
      : layout_(layout),
        data_(data),
        channels_(layout.output_channels),
        features_(features_of(layout)),
        sum_bytes_(std::max(item_size(layout.dtype), 4)),
        windows_(routines_.windows_for(layout.dtype)) {
    if (!layout.has_channels_last) pieces_.emplace(layout);
  }

 protected:
  int threads_for_outputs(int64_t count, int max_threads) const {
    return threads_for(kTapCost * count * features_, max_threads);
  }

  ConvolutionLayout layout_;
  ProductData data_;
  int64_t channels_;
  int64_t features_;
  int sum_bytes_;
  const Routines& routines_ = active_routines();
  const Windows& windows_;
  std::optional<PlanePieces> pieces_;
};

class DirectOutput final : public Direct {
 public:
  DirectOutput(const ConvolutionLayout& layout, const ProductData& data)
      : Direct(layout, data), weights_(data.right) {
    const int64_t count = features_ * channels_;
    if (item_size(layout.dtype) < sum_bytes_) {
      // A vector routine may write to the end of its last vector.
      wide_ = std::make_unique_for_overwrite<std::byte[]>(count * sum_bytes_ + 64);
      if (is_half(layout.dtype)) {
        routines_.widen(layout.dtype)({wide_.get(), 0, data.right, 0, 1, count});
      } else {
        std::copy_n(static_cast<const std::int8_t*>(data.right), count,
                    reinterpret_cast<std::int32_t*>(wide_.get()));
      }
      weights_ = wide_.get();
    }
    if (pieces_) return;
    by_tap_ = std::make_unique_for_overwrite<std::byte[]>(count * sum_bytes_);
    transpose(by_tap_.get(), channels_, weights_, features_, channels_, features_, sum_bytes_);
    weights_ = by_tap_.get();
  }

  int64_t row_count() const override {
    return layout_.batch * (pieces_ ? layout_.groups : volume(layout_.output));
  }

  void run(Range rows, const void* input, void* output, int max_threads) const override {
    const WindowVisitor sum = [&](WindowJob& job, int64_t place, int64_t channel) {
      job.weights = advanced(weights_, channel * features_ * sum_bytes_);
      job.bias = data_.bias != nullptr ? advanced(data_.bias, channel * sum_bytes_) : nullptr;
      job.output = advanced(output, place * item_size(layout_.result));
      job.has_half_output = is_half(layout_.result);
      windows_.sum(job);
    };
    if (!pieces_) {
      const auto run_pixels = [&](int64_t begin, int64_t end, int /*thread*/) {
        visit_pixels(layout_, input, {rows.begin + begin, rows.begin + end}, {0, channels_}, sum);
      };
      const int threads = threads_for_outputs(rows.size() * channels_, max_threads);
      return parallel_for(rows.size(), threads, run_pixels);
    }
    const auto run_pieces = [&](int64_t begin, int64_t end, int /*thread*/) {
      for_each_rectangle({begin, end}, rows.size(), [&](Range pieces, Range part) {
        for (int64_t piece = pieces.begin; piece < pieces.end; ++piece) {
          pieces_->visit(input, {rows.begin + part.begin, rows.begin + part.end}, piece, sum);
        }
      });
    };
    const int64_t outputs = rows.size() * outputs_of(layout_) * volume(layout_.output);
    parallel_for(pieces_->count() * rows.size(), threads_for_outputs(outputs, max_threads),
                 run_pieces);
  }

 private:
  std::unique_ptr<std::byte[]> wide_;
  std::unique_ptr<std::byte[]> by_tap_;
  const void* weights_;  // as sums, in the order of the jobs
};

// Short sums are gathered in float64, in one order for each channel.
class DirectWeightGradient final : public Direct {
 public:
  using Direct::Direct;

  int64_t row_count() const override { return channels_; }

  void run(Range rows, const void* input, void* result, int max_threads) const override {
    const int64_t pixels = layout_.batch * volume(layout_.output);
    const int threads =
        threads_for_outputs(rows.size() * pixels, std::min(max_threads, thread_count()));
    const int64_t outputs = outputs_of(layout_);
    const Range groups{rows.begin / outputs, pieces_in(rows.end, outputs)};
    // With channels last, each task reads its part of every pixel, so there are few of them.
    const int64_t tasks = pieces_ && threads > 1 ? 4 * threads : threads;
    const int64_t width = round_up(pieces_in(groups.size(), tasks), pieces_ ? 1 : 16);
    parallel_for(pieces_in(groups.size(), width), threads, [&](int64_t begin, int64_t end, int) {
      for (int64_t task = begin; task < end; ++task) {
        const Range part = groups.piece(task, width);
        store(totals_of(part, input),
              {std::max(rows.begin, part.begin * outputs), std::min(rows.end, part.end * outputs)},
              result);
      }
    });
  }

 private:
  std::vector<double> totals_of(Range groups, const void* input) const {
    std::vector<double> totals(features_ * channels_);
    const WindowVisitor correlate = [&](WindowJob& job, int64_t place, int64_t channel) {
      job.output = const_cast<std::byte*>(advanced(data_.right, place * item_size(layout_.dtype)));
      windows_.correlate(job, &totals[channel * features_]);
    };
    if (!pieces_) {
      visit_rectangles(layout_, input, groups, correlate);
      return totals;
    }
    for (int64_t image = 0; image < layout_.batch; ++image) {
      const int64_t first = image * layout_.groups;
      for (int64_t piece = 0; piece < pieces_->count(); ++piece) {
        pieces_->visit(input, {first + groups.begin, first + groups.end}, piece, correlate);
      }
    }
    return totals;
  }

  void store(const std::vector<double>& totals, Range channels, void* result) const {
    const int64_t channel_stride = pieces_ ? features_ : 1;
    const int64_t feature_stride = pieces_ ? 1 : channels_;
    const auto write = [&]<class Sum>(Sum* to) {
      for (int64_t channel = channels.begin; channel < channels.end; ++channel) {
        for (int64_t feature = 0; feature < features_; ++feature) {
          *to++ = static_cast<Sum>(totals[channel * channel_stride + feature * feature_stride]);
        }
      }
    };
    void* first = advanced(result, channels.begin * features_ * item_size(layout_.result));
    if (layout_.result == DType::float64) return write(static_cast<double*>(first));
    if (layout_.result == DType::float32) return write(static_cast<float*>(first));
    std::vector<float> singles(channels.size() * features_);
    write(singles.data());
    routines_.narrow_to(layout_.result)({first, 0, singles.data(), 0, 1, std::ssize(singles)});
  }
};

bool suits_windows(const ConvolutionLayout& layout) {
  if (features_of(layout) > kMostFeatures) return false;
  const bool is_depthwise = inputs_of(layout) == 1 && outputs_of(layout) == 1;
  if (layout.has_channels_last) return is_depthwise;
  if (!PlanePieces::suits(layout)) return false;
  // With one tap a matrix needs no patches, and threads share a weight gradient by its groups.
  const bool can_share = layout.kind == ConvolutionLayout::Kind::output || layout.groups > 1;
  return is_depthwise ||
         (outputs_of(layout) <= kMostOutputs && volume(layout.taps) > 1 && can_share);
}

}  // namespace

std::unique_ptr<Product> make_direct(const ConvolutionLayout& layout, const ProductData& data) {
  if (!suits_windows(layout)) return nullptr;
  if (layout.kind == ConvolutionLayout::Kind::output) {
    return std::make_unique<DirectOutput>(layout, data);
  }
  if (data.bias != nullptr) return nullptr;
  return std::make_unique<DirectWeightGradient>(layout, data);
}

}  // namespace brazen::cpu
