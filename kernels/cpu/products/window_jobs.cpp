#include "kernels/cpu/products/window_jobs.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kPiecePixels = 4096;
constexpr int64_t kPieceWidth = 512;
constexpr int64_t kMostLanes = 16;
constexpr double kMostCopiedItems = 1 << 20;

Extents piece_of(const ConvolutionLayout& layout) {
  const int64_t width = std::min(layout.output[2], kPieceWidth);
  return {1, std::min(layout.output[1], kPiecePixels / width), width};
}

}  // namespace

void visit_pixels(const ConvolutionLayout& layout, const void* input, Range pixels, Range channels,
                  const WindowVisitor& visit) {
  const int64_t stride = layout.input_channels;
  std::vector<Extents> reaches;
  reaches.reserve(volume(layout.taps));
  for (int64_t tap = 0; tap < volume(layout.taps); ++tap) reaches.push_back(reach_of(layout, tap));
  std::vector<WindowTap> taps(reaches.size());
  for_each_uniform_run(layout, pixels, [&](int64_t image, const Extents& pixel, int64_t length) {
    WindowJob job{.runs = length,
                  .length = channels.size(),
                  .input = advanced(input, channels.begin * item_size(layout.dtype)),
                  .input_stride = layout.stride[2] * stride,
                  .output_stride = stride,
                  .taps = taps.data()};
    const Extents origin = origin_of(layout, pixel);
    for (int64_t tap = 0; tap < std::ssize(reaches); ++tap) {
      const Extents position = origin + reaches[tap];
      if (!is_inside(position, layout.input)) continue;
      const int64_t index = image * volume(layout.input) + index_of(position, layout.input);
      taps[job.tap_count++] = {index * stride, tap * stride + channels.begin};
    }
    const int64_t index = image * volume(layout.output) + index_of(pixel, layout.output);
    visit(job, index * stride + channels.begin, 0);
  });
}

bool PlanePieces::suits(const ConvolutionLayout& layout) {
  double items = layout.taps[0];
  for (const int axis : {1, 2}) {
    items *= 1.0 * piece_of(layout)[axis] * layout.stride[axis] +
             (layout.taps[axis] - 1.0) * layout.dilation[axis];
  }
  return items <= kMostCopiedItems;
}

PlanePieces::PlanePieces(const ConvolutionLayout& layout)
    : layout_(layout), piece_(piece_of(layout)) {
  for (int axis = 0; axis < 3; ++axis) counts_[axis] = pieces_in(layout.output[axis], piece_[axis]);
  const Extents last_reach = reach_of(layout, volume(layout.taps) - 1);
  const int64_t step = layout.stride[2];
  lines_ = (piece_[1] - 1) * layout.stride[1] + last_reach[1] + 1;
  phase_length_ = piece_[2] + last_reach[2] / step;
  for (int64_t tap = 0; tap < volume(layout.taps); ++tap) {
    const Extents reach = reach_of(layout, tap);
    const int64_t line = coordinates_of(tap, layout.taps)[0] * lines_ + reach[1];
    taps_.push_back({(line * step + reach[2] % step) * phase_length_ + reach[2] / step,
                     tap * layout.input_channels});
  }
}

std::vector<Runs> PlanePieces::copies_for(const Extents& first_pixel, std::byte* copy,
                                          const void* plane) const {
  const int64_t bytes = item_size(layout_.dtype);
  const Extents origin = origin_of(layout_, first_pixel);
  const int64_t step = layout_.stride[2];
  const Range layers = positions_inside(origin[0], layout_.dilation[0], layout_.input[0]);
  const Range lines = positions_inside(origin[1], 1, layout_.input[1]);
  const int64_t count = std::min(lines.end, lines_) - lines.begin;
  std::vector<Runs> copies;
  for (int64_t phase = 0; phase < step; ++phase) {
    const Range inside = positions_inside(origin[2] + phase, step, layout_.input[2]);
    const int64_t length = std::min(inside.end, phase_length_) - inside.begin;
    if (length <= 0 || count <= 0) continue;
    for (int64_t layer = layers.begin; layer < std::min(layers.end, layout_.taps[0]); ++layer) {
      const Extents reach{layer * layout_.dilation[0], lines.begin, phase + inside.begin * step};
      const int64_t first =
          ((layer * lines_ + lines.begin) * step + phase) * phase_length_ + inside.begin;
      copies.push_back({copy + first * bytes, step * phase_length_ * bytes,
                        advanced(plane, index_of(origin + reach, layout_.input) * bytes),
                        layout_.input[2] * bytes, count, length});
    }
  }
  return copies;
}

void PlanePieces::visit(const void* input, Range planes, int64_t piece,
                        const WindowVisitor& visit) const {
  const int bytes = item_size(layout_.dtype);
  const int64_t line_length = layout_.stride[2] * phase_length_;
  Extents pixel = coordinates_of(piece, counts_);
  for (int axis = 0; axis < 3; ++axis) pixel[axis] *= piece_[axis];
  // Every plane has its padding in the same places, so that is zeroed once.
  std::vector<std::byte> copy((layout_.taps[0] * lines_ * line_length + kMostLanes) * bytes);
  const std::vector<Runs> copies = copies_for(pixel, copy.data(), input);
  const auto copy_every = routines_.for_items_of(bytes).copy_every;
  WindowJob job{.runs = std::min(piece_[1], layout_.output[1] - pixel[1]),
                .length = std::min(piece_[2], layout_.output[2] - pixel[2]),
                .input = copy.data(),
                .input_stride = layout_.stride[1] * line_length,
                .output_stride = layout_.output[2],
                .taps = taps_.data(),
                .tap_count = std::ssize(taps_),
                .is_one_channel = true};
  int64_t channel = planes.begin % layout_.groups;
  for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
    for (Runs runs : copies) {
      runs.from = advanced(runs.from, plane * volume(layout_.input) * bytes);
      copy_every(runs, layout_.stride[2]);
    }
    visit(job, plane * volume(layout_.output) + index_of(pixel, layout_.output), channel);
    if (++channel == layout_.groups) channel = 0;
  }
}

}  // namespace brazen::cpu
