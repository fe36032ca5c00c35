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
    const WindowVisitor sum = [&](WindowJob& job, int64_t place, int64_t channel) {
      const int64_t first = channel * sum_bytes_;
      job.weights = weights_.data() + first;
      job.bias = data_.bias != nullptr ? advanced(data_.bias, first) : nullptr;
      job.output = advanced(output, place * item_size(layout_.result));
      job.has_half_output = is_half(layout_.result);
      windows_.sum(job);
    };
    const int64_t planes = rows.size() * channels_;
    if (!pieces_) {
      const auto run_pixels = [&](int64_t begin, int64_t end, int /*thread*/) {
        visit_pixels(layout_, input, {rows.begin + begin, rows.begin + end}, {0, channels_}, sum);
      };
      return parallel_for(rows.size(), threads_for_outputs(planes, max_threads), run_pixels);
    }
    const auto run_pieces = [&](int64_t begin, int64_t end, int /*thread*/) {
      for_each_rectangle({begin, end}, planes, [&](Range pieces, Range part) {
        const int64_t first = rows.begin * channels_;
        for (int64_t piece = pieces.begin; piece < pieces.end; ++piece) {
          pieces_->visit(input, {first + part.begin, first + part.end}, piece, sum);
        }
      });
    };
    const int threads = threads_for_outputs(planes * volume(layout_.output), max_threads);
    parallel_for(pieces_->count() * planes, threads, run_pieces);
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
    const WindowVisitor correlate = [&](WindowJob& job, int64_t place, int64_t channel) {
      job.output = const_cast<std::byte*>(advanced(data_.right, place * item_size(layout_.dtype)));
      windows_.correlate(job, &totals[channel]);
    };
    if (pieces_) {
      for (int64_t first = 0; first < layout_.batch * channels_; first += channels_) {
        for (int64_t piece = 0; piece < pieces_->count(); ++piece) {
          pieces_->visit(input, {first + channels.begin, first + channels.end}, piece, correlate);
        }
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
  if (!layout.has_channels_last && !PlanePieces::suits(layout)) return nullptr;
  if (layout.kind == ConvolutionLayout::Kind::output)
    return std::make_unique<DepthwiseOutput>(layout, data);
  if (data.bias != nullptr) return nullptr;
  return std::make_unique<DepthwiseWeightGradient>(layout, data);
}

}  // namespace brazen::cpu
