// The routines of lanes.h for vectors of one size. They have internal linkage, since each
// instruction set has its own.
#pragma once

#include "kernels/cpu/fourier/lanes.h"
#include "kernels/cpu/fourier/pocketfft.h"
#include "kernels/cpu/transpose.h"
#include "kernels/cpu/transpose_registers.h"

namespace brazen::cpu::fourier {
namespace {

template <class T, int kLanes>
class Lanes {
 public:
  static LaneRoutines<T> routines() {
    return {kLanes, make_plan, [](void* plan) { delete static_cast<Plan*>(plan); }, run};
  }

 private:
  using Register = Line<T, kLanes>;
  using Vector = Register::Elements;
  using Complex = pocketfft::detail::cmplx<Vector>;
  using ComplexPlan = pocketfft::detail::pocketfft_c<T>;
  using RealPlan = pocketfft::detail::pocketfft_r<T>;

  struct Plan {
    std::unique_ptr<ComplexPlan> complex;
    std::unique_ptr<RealPlan> real;
  };

  // Where the lines of a group lie on one side. Offsets count parts, of which an element has 1
  // or 2.
  struct Group {
    int64_t first;
    int64_t count;
    int64_t length;
    int64_t inner;
    int parts;

    int64_t start(int64_t lane) const {
      return ((first + lane) / inner * length * inner + (first + lane) % inner) * parts;
    }
    int64_t step() const { return inner * parts; }
    bool are_rows() const { return inner == 1 && count > 1; }
    bool fills_vectors() const { return count == kLanes && first % inner + kLanes <= inner; }
  };

  static void* make_plan(bool is_real, int64_t length) {
    if (is_real) return new Plan{nullptr, std::make_unique<RealPlan>(length)};
    return new Plan{std::make_unique<ComplexPlan>(length), nullptr};
  }

  static void load_columns(const T* row, const Group& group, Vector* vectors) {
    for (int64_t index = 0; index < group.length; ++index, row += group.step()) {
      Register low;
      Register high;
      low.load(row);
      if (group.parts == 1) {
        *vectors++ = low.elements;
        continue;
      }
      high.load(row + kLanes);
      *vectors++ = low.shuffle(high, [](int i) { return 2 * i; }).elements;
      *vectors++ = low.shuffle(high, [](int i) { return 2 * i + 1; }).elements;
    }
  }

  static void store_columns(const Vector* vectors, const Group& group, T* row) {
    for (int64_t index = 0; index < group.length; ++index, row += group.step()) {
      const Register real{*vectors++};
      if (group.parts == 1) {
        real.store(row);
        continue;
      }
      const Register imag{*vectors++};
      real.shuffle(imag, [](int i) { return i % 2 * kLanes + i / 2; }).store(row);
      real.shuffle(imag, [](int i) { return i % 2 * kLanes + (kLanes + i) / 2; })
          .store(row + kLanes);
    }
  }

  // Calls visit(offset in the array, offset in the vectors) for each part of each element.
  static void for_each_part(const Group& group, const auto& visit) {
    int64_t starts[kLanes];
    for (int lane = 0; lane < group.count; ++lane) starts[lane] = group.start(lane);
    for (int64_t index = 0; index < group.length; ++index) {
      for (int lane = 0; lane < group.count; ++lane) {
        const int64_t in_array = starts[lane] + index * group.step();
        const int64_t in_vectors = index * group.parts * kLanes + lane;
        visit(in_array, in_vectors);
        if (group.parts == 2) visit(in_array + 1, in_vectors + kLanes);
      }
    }
  }

  static void load(const T* array, const Group group, Vector* vectors) {
    const int64_t row = group.length * group.parts;
    if (group.fills_vectors()) return load_columns(array + group.start(0), group, vectors);
    if (group.count < kLanes) __builtin_memset(vectors, 0, row * sizeof(Vector));
    T* parts = reinterpret_cast<T*>(vectors);
    if (group.are_rows())
      return transpose(parts, kLanes, array + group.start(0), row, group.count, row, sizeof(T));
    for_each_part(group, [&](int64_t from, int64_t to) { parts[to] = array[from]; });
  }

  static void store(const Vector* vectors, const Group group, T* array) {
    const int64_t row = group.length * group.parts;
    if (group.fills_vectors()) return store_columns(vectors, group, array + group.start(0));
    const T* parts = reinterpret_cast<const T*>(vectors);
    if (group.are_rows())
      return transpose(array + group.start(0), row, parts, kLanes, row, group.count, sizeof(T));
    for_each_part(group, [&](int64_t to, int64_t from) { array[to] = parts[from]; });
  }

  static void twiddle(Complex* values, const LineJob<T>& job, int64_t group) {
    const auto* of_group =
        reinterpret_cast<const pocketfft::detail::cmplx<T>*>(job.group_twiddles) +
        group * job.length;
    for (int64_t index = 1; index < job.length; ++index) {
      Register real;
      Register imag;
      real.load(job.lane_twiddles + 2 * index * kLanes);
      imag.load(job.lane_twiddles + (2 * index + 1) * kLanes);
      Complex factor = Complex(real.elements, imag.elements) * of_group[index];
      if (job.kind == Fourier::inverse) factor.i = -factor.i;
      values[index] *= factor;
    }
  }

  // pocketfft's spectrum of a real signal leaves out the imaginary parts that are always 0.
  static void run(const void* opaque, const LineJob<T>& job, int64_t group, void* memory) {
    const Plan& plan = *static_cast<const Plan*>(opaque);
    const int64_t first = group * kLanes;
    const int64_t count = smaller(kLanes, job.line_count - first);
    const int64_t half = job.length / 2 + 1;
    auto* vectors = static_cast<Vector*>(memory);
    if (job.kind == Fourier::from_real) {
      load(job.source, {first, count, job.length, job.source_inner, 1}, vectors + 1);
      plan.real->exec(vectors + 1, job.scale, true);
      vectors[0] = vectors[1];
      vectors[1] = Vector{};
      if (job.length % 2 == 0) vectors[job.length + 1] = Vector{};
      store(vectors, {first, count, half, job.destination_inner, 2}, job.destination);
    } else if (job.kind == Fourier::to_real) {
      load(job.source, {first, count, half, job.source_inner, 2}, vectors);
      vectors[1] = vectors[0];
      plan.real->exec(vectors + 1, job.scale, false);
      store(vectors + 1, {first, count, job.length, job.destination_inner, 1}, job.destination);
    } else {
      auto* values = static_cast<Complex*>(memory);
      load(job.source, {first, count, job.length, job.source_inner, 2}, vectors);
      plan.complex->exec(values, job.scale, job.kind == Fourier::forward);
      if (job.lane_twiddles != nullptr) twiddle(values, job, group);
      store(vectors, {first, count, job.length, job.destination_inner, 2}, job.destination);
    }
  }
};

template <int kBytes>
LaneBuild build_with_vectors() {
  return {Lanes<float, kBytes / 4>::routines(), Lanes<double, kBytes / 8>::routines()};
}

}  // namespace
}  // namespace brazen::cpu::fourier
