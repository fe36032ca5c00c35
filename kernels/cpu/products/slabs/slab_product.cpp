#include "kernels/cpu/products/slabs/slab_product.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/interruption.h"
#include "kernels/cpu/allocator.h"
#include "kernels/cpu/products/grid.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kMostFeatures = SlabSpace::kLeftFloats / kWidestSlab;
// With fewer rows in a chunk, weights that are not in cache take longer to read than to use.
constexpr int64_t kFewestRows = 32;
constexpr int64_t kMostSegments = 16;
constexpr int64_t kFewestSegmentChunks = 8;
constexpr int64_t kMostSegmentBytes = 2 << 20;  // of all of them

double multiply_adds_of(const ConvolutionLayout& layout, int64_t images) {
  return 1.0 * images * volume(layout.output) * layout.output_channels * features_of(layout);
}

float* floats_of(const Buffer& buffer) { return static_cast<float*>(buffer.data()); }

}  // namespace

bool suits_slabs(const ConvolutionLayout& layout, const ProductData& data) {
  if (layout.kind != ConvolutionKind::output && data.bias != nullptr) return false;
  const Routines& routines = active_routines();
  const Method& method = routines.method_for(layout.dtype);
  const int64_t lanes = round_up(layout.output_channels, routines.slabs.width);
  return is_float(layout.dtype) && method.word_bytes == 4 && method.step_depth == 1 &&
         !layout.has_channels_last && layout.groups == 1 && layout.input[0] == 1 &&
         layout.taps[0] == 1 && layout.output[0] == 1 && layout.padding[0] == 0 &&
         features_of(layout) <= kMostFeatures && 4 * layout.output_channels >= 3 * lanes;
}

SlabProduct::SlabProduct(const ConvolutionLayout& layout, const ProductData& data,
                         const Areas& areas, const WinogradRoutines* mixing)
    : layout_(layout),
      data_(data),
      areas_(areas),
      mixing_(mixing),
      output_(layout.kind == ConvolutionKind::output ? layout.result : layout.dtype,
              layout.output_channels, layout.output),
      weights_(layout.kind == ConvolutionKind::output ? layout.dtype : layout.result,
               layout.output_channels, {1, 1, features_of(layout)}),
      features_{0, {0, 1}, {0, features_of(layout)}},
      slab_floats_(width_ * layout.input_channels *
                   (mixing != nullptr ? mixing->terms * mixing->terms : volume(layout.taps))) {}

std::unique_ptr<Product> SlabProduct::plain() const {
  return make_patch_product(layout_, data_, Use::whole);
}

SlabOutput::SlabOutput(const ConvolutionLayout& layout, const ProductData& data, const Areas& areas,
                       const WinogradRoutines* mixing)
    : SlabProduct(layout, data, areas, mixing) {
  const int64_t bytes = weights_.slab_count() * slab_floats_ * 4;
  const auto pack = [&](void* form) {
    const auto pack_slabs = [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t slab = begin; slab < end; ++slab) {
        float* to = static_cast<float*>(form) + slab * slab_floats_;
        float* plain = mixing != nullptr ? SlabSpace::own().left : to;
        weights_.read(plain, data.right, features_, slab);
        if (mixing != nullptr) mixing->mix_weights(to, plain, layout.input_channels);
      }
    };
    parallel_for(weights_.slab_count(), threads_for(bytes, kMaxThreads), pack_slabs);
  };
  if (data.right_owner != nullptr) {
    // The keys of matrices and of phases start otherwise.
    const int64_t key[] = {-2,
                           advanced(data.right, 0) - advanced(data.right_owner->data(), 0),
                           std::to_underlying(layout.dtype),
                           layout.output_channels,
                           features_of(layout),
                           width_,
                           mixing != nullptr ? mixing->terms : 0};
    packed_ = data.right_owner->packed_form(key, bytes, std::ref(pack));
  }
  if (!packed_) {
    packed_ = std::make_shared<Buffer>(device(), bytes);
    pack(packed_->data());
  }
  if (data.bias != nullptr) {
    bias_.resize(round_up(layout.output_channels, width_));
    std::memcpy(bias_.data(), data.bias, layout.output_channels * 4);
  }
}

int64_t SlabOutput::row_quantum() const {
  const int64_t rows = areas_.largest().size();
  const int64_t images = std::min({pieces_in(kFewestRows, rows), areas_.most_in_chunk(), 4L});
  return static_cast<int64_t>(std::bit_floor<std::uint64_t>(images));
}

const float* SlabOutput::weights_of(int64_t slab) const {
  return floats_of(*packed_) + slab * slab_floats_;
}

const float* SlabOutput::bias_of(int64_t slab) const {
  return bias_.empty() ? nullptr : &bias_[slab * width_];
}

void SlabOutput::for_each_slab(Range images, int max_threads,
                               const std::function<void(Range)>& prepare,
                               const std::function<void(Range, int64_t)>& compute) const {
  const int threads = threads_for(multiply_adds_of(layout_, images.size()), max_threads);
  const int64_t slabs = output_.slab_count();
  std::vector<int64_t> prepared(std::min(threads, thread_count()), -1);
  const auto run_tasks = [&](int64_t begin, int64_t end, int thread) {
    for_each_rectangle({begin, end}, slabs, [&](Range chunks, Range part) {
      for (int64_t index = chunks.begin; index < chunks.end; ++index) {
        check_interrupt();
        const Range chunk = areas_.chunk(images, index);
        if (std::exchange(prepared[thread], index) != index) prepare(chunk);
        for (int64_t slab = part.begin; slab < part.end; ++slab) compute(chunk, slab);
      }
    });
  };
  parallel_for(areas_.chunks_in(images) * slabs, threads, run_tasks);
}

void SlabGradient::run(Range rows, const void* input, void* result, int max_threads) const {
  if (rows.size() == row_count()) return run_whole(input, result, max_threads);
  const int64_t row_bytes = features_.size() * item_size(layout_.result);
  const Buffer whole(device(), row_count() * row_bytes);
  run_whole(input, whole.data(), max_threads);
  std::memcpy(advanced(result, rows.begin * row_bytes),
              advanced(whole.data(), rows.begin * row_bytes), rows.size() * row_bytes);
}

bool SlabGradient::sum(void* result, int max_threads,
                       const std::function<void(const Part&)>& add) const {
  const Range images{0, layout_.batch};
  const int64_t chunks = areas_.chunks_in(images);
  const int64_t segment_floats = output_.slab_count() * slab_floats_;
  const int64_t segment_chunks = pieces_in(
      chunks, std::clamp<int64_t>(
                  std::min(chunks / kFewestSegmentChunks, kMostSegmentBytes / (segment_floats * 4)),
                  1, kMostSegments));
  const int64_t segments = pieces_in(chunks, segment_chunks);
  const Buffer sums(device(), segments * segment_floats * 4);

  const int threads =
      threads_for(multiply_adds_of(layout_, layout_.batch), std::min(max_threads, thread_count()));
  Grid grid{{0, segments},
            {{0, layout_.input_channels}, kMostPartChannels, width_},
            {{0, output_.slab_count() * width_}, kMostPartChannels, width_}};
  if (threads > 1) {
    grid.refine(4 * threads, 64);
    grid.refine(threads, width_);
  }
  parallel_for(grid.tasks(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t band = task / grid.columns.count();
      const int64_t segment = band / grid.rows.count();
      const Range outputs = grid.columns[task % grid.columns.count()];
      const Range own = Range{0, chunks}.piece(segment, segment_chunks);
      for (int64_t index = own.begin; index < own.end; ++index) {
        check_interrupt();
        add({areas_.chunk(images, index),
             grid.rows[band % grid.rows.count()],
             {outputs.begin / width_, outputs.end / width_},
             floats_of(sums) + segment * segment_floats,
             index > own.begin});
      }
    }
  });

  std::atomic<bool> is_finite = true;
  const auto finish_slabs = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t slab = begin; slab < end; ++slab) {
      float* total = floats_of(sums) + slab * slab_floats_;
      for (int64_t segment = 1; segment < segments; ++segment) {
        // A job with no depth only adds its addend.
        routines_.float32.multiply_decoded({.rows = 1,
                                            .columns = slab_floats_,
                                            .sums = total,
                                            .sums_stride = 0,
                                            .accumulates = true,
                                            .addend = total + segment * segment_floats});
      }
      if (mixing_ != nullptr) {
        mixing_->unmix_gradient(SlabSpace::own().left, total, layout_.input_channels);
        total = SlabSpace::own().left;
      }
      if (!std::isfinite(routines_.largest_for(DType::float32)(total, features_.size() * width_)))
        is_finite = false;
      weights_.write(result, total, features_, slab);
    }
  };
  parallel_for(output_.slab_count(), threads_for(sums.bytes(), threads), finish_slabs);
  return is_finite;
}

}  // namespace brazen::cpu
