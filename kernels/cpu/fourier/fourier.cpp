// A transform over several axes is one pass along each.
#include "kernels/cpu/fourier/fourier.h"

#include "core/interruption.h"
#include "kernels/cpu/fourier/long_lines.h"
#include "kernels/cpu/parallel.h"

namespace brazen::cpu {
namespace {

using namespace fourier;
using std::int64_t;

// Beyond this, a group of lines is so far out of cache that a rectangle for each costs less.
constexpr int64_t kMaxGroupBytes = 1 << 20;

// This depends only on the shape, so the thread count changes no bit.
template <class T>
bool suits_lanes(const LineJob<T>& job) {
  const int lanes = LanePlan<T>::lanes();
  const int64_t longest = kMaxGroupBytes / (lanes * sizeof(Complex<T>));
  return job.length < kShortestLongLine || job.source_inner >= lanes ||
         (job.length <= longest && job.line_count >= lanes);
}

// One line of an array of shape (any, length, inner), whose elements have 1 or 2 parts.
struct StridedLine {
  int64_t length;
  int64_t inner;
  int parts;

  int64_t start(int64_t line) const {
    return (line / inner * length * inner + line % inner) * parts;
  }

  template <class T>
  void copy(const T* from, int64_t from_step, T* to, int64_t to_step) const {
    for (int64_t index = 0; index < length; ++index) {
      to[index * to_step * parts] = from[index * from_step * parts];
      if (parts == 2) to[index * to_step * 2 + 1] = from[index * from_step * 2 + 1];
    }
  }
};

template <class T>
void run_line_by_line(const LineJob<T>& job, bool is_real, int threads) {
  const auto plan = long_plan_for<T>(is_real, job.length);
  const int64_t inner = job.source_inner;
  const StridedLine signal{job.length, inner, is_real ? 1 : 2};
  const StridedLine spectrum{is_real ? job.length / 2 + 1 : job.length, inner, 2};
  const StridedLine& input = job.kind == Fourier::to_real ? spectrum : signal;
  const StridedLine& output = job.kind == Fourier::to_real ? signal : spectrum;
  const bool gathers = inner != 1 || job.source == job.destination;
  const bool shares_lines = job.line_count % threads == 0 || job.line_count >= 4 * threads;
  const int within_line = shares_lines ? 1 : threads_for(job.length);
  const auto run_lines = [&](int64_t begin, int64_t end, int /*thread*/) {
    const Scratch<T> gathered(gathers ? spectrum.length : 0);
    const Scratch<T> result(inner != 1 ? spectrum.length : 0);
    for (int64_t line = begin; line < end; ++line) {
      const T* source = job.source + input.start(line);
      T* destination = job.destination + output.start(line);
      if (gathers) input.copy(source, inner, gathered.parts(), 1);
      plan->run(job.kind, gathers ? gathered.parts() : source,
                inner != 1 ? result.parts() : destination, job.scale, within_line);
      if (inner != 1) output.copy(result.parts(), 1, destination, inner);
    }
  };
  parallel_for(job.line_count, within_line == 1 ? threads : 1, run_lines);
}

// `shape` is the signal's.
template <class T>
void run_pass(Fourier kind, const Shape& shape, int64_t axis, const T* source, T* destination,
              double scale) {
  check_interrupt();
  const int64_t length = shape[axis];
  const int64_t elements = shape.element_count();
  int64_t inner = 1;
  for (int64_t after = axis + 1; after < shape.rank(); ++after) inner *= shape[after];
  const LineJob<T> job{kind,        length, elements / length, source, inner,
                       destination, inner,  T(scale)};
  const bool is_real = kind == Fourier::from_real || kind == Fourier::to_real;
  if (!suits_lanes(job)) return run_line_by_line(job, is_real, threads_for(elements));
  plan_for<LanePlan<T>>(is_real, length)->run(job, threads_for(elements));
}

template <class T>
void run_passes(const FourierLayout& layout, const T* source, T* destination) {
  const Shape spectrum = layout.spectrum_shape();
  const int others = layout.axes.rank() - 1;
  if (layout.kind == Fourier::to_real) {
    const Scratch<T> between(others != 0 ? spectrum.element_count() : 0);
    for (int pass = 0; pass < others; ++pass, source = between.parts())
      run_pass(Fourier::inverse, spectrum, layout.axes[pass], source, between.parts(), 1);
    return run_pass(layout.kind, layout.shape, layout.last_axis(), source, destination,
                    layout.scale);
  }
  run_pass(layout.kind, layout.shape, layout.last_axis(), source, destination, layout.scale);
  const Fourier direction = layout.is_real() ? Fourier::forward : layout.kind;
  for (int pass = others; pass-- > 0;)
    run_pass(direction, spectrum, layout.axes[pass], destination, destination, 1);
}

}  // namespace

void fourier_transform(const FourierLayout& layout, const void* source, void* destination) {
  if (layout.part == DType::float32)
    return run_passes(layout, static_cast<const float*>(source), static_cast<float*>(destination));
  run_passes(layout, static_cast<const double*>(source), static_cast<double*>(destination));
}

void clear_fourier_plans() { clear_plans(); }

}  // namespace brazen::cpu
