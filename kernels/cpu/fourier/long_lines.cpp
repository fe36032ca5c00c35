#include "kernels/cpu/fourier/long_lines.h"

#include "kernels/cpu/fourier/pocketfft.h"
#include "kernels/cpu/parallel.h"

namespace brazen::cpu::fourier {
namespace {

using std::int64_t;

// Beyond these, a rectangle is so thin that a convolution of twice the length costs less.
constexpr int64_t kFewestRows = 8;
constexpr int64_t kMostColumnsPerRow = 256;

// The powers of exp(-2 pi i / order), below the order.
template <class T>
class Roots {
 public:
  explicit Roots(int64_t order) : table_(order) {}
  Complex<T> operator[](int64_t power) const {
    const auto root = table_[power];
    return {root.r, -root.i};
  }

 private:
  pocketfft::detail::sincos_2pibyn<T> table_;
};

template <class T>
const Complex<T>* as_complex(const T* parts) {
  return reinterpret_cast<const Complex<T>*>(parts);
}

template <class T>
Complex<T>* as_complex(T* parts) {
  return reinterpret_cast<Complex<T>*>(parts);
}

void for_each_index(int64_t count, int threads, const auto& visit) {
  parallel_for(count, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    const auto own = visit;  // so that no store can seem to change what it captured
    for (int64_t index = begin; index < end; ++index) own(index);
  });
}

// The shorter side of the squarest rectangle, with sides that fill vectors if any does.
int64_t row_count(int64_t length) {
  constexpr int64_t kMostLanes = 16;
  const int64_t unit = length % (kMostLanes * kMostLanes) == 0 ? kMostLanes : 1;
  const int64_t units = length / (unit * unit);
  auto rows = static_cast<int64_t>(std::sqrt(static_cast<double>(units)));
  while (units % rows != 0) --rows;
  return rows * unit;
}

// Cooley and Tukey's: transforms the columns of a rectangle into rows, twiddles, and transforms the
// columns of that.
template <class T>
class RectanglePlan : public LongPlan<T> {
 public:
  RectanglePlan(bool /*is_real*/, int64_t length)
      : rows_(row_count(length)),
        columns_(length / rows_),
        first_(plan_for<LanePlan<T>>(false, rows_)),
        second_(plan_for<LanePlan<T>>(false, columns_)) {
    const int lanes = LanePlan<T>::lanes();
    const Roots<T> roots(length);
    lane_twiddles_.reserve(rows_ * 2 * lanes);
    for (int64_t row = 0; row < rows_; ++row) {
      for (int lane = 0; lane < 2 * lanes; ++lane) {
        const Complex<T> root = roots[row * (lane % lanes) % length];
        lane_twiddles_.push_back(lane < lanes ? root.real : root.imag);
      }
    }
    group_twiddles_.reserve((columns_ / lanes + 1) * rows_);
    for (int64_t column = 0; column < columns_; column += lanes) {
      for (int64_t row = 0; row < rows_; ++row) group_twiddles_.push_back(roots[row * column]);
    }
  }

  std::size_t bytes() const override {
    return (lane_twiddles_.size() + 2 * group_twiddles_.size()) * sizeof(T) + first_->bytes() +
           second_->bytes();
  }

  void run(Fourier kind, const T* source, T* destination, T scale, int threads) const override {
    first_->run({kind, rows_, columns_, source, columns_, destination, 1, 1, lane_twiddles_.data(),
                 reinterpret_cast<const T*>(group_twiddles_.data())},
                threads);
    second_->run({kind, columns_, rows_, destination, rows_, destination, rows_, scale}, threads);
  }

 private:
  int64_t rows_;
  int64_t columns_;
  std::shared_ptr<const LanePlan<T>> first_;
  std::shared_ptr<const LanePlan<T>> second_;
  std::vector<T> lane_twiddles_;
  std::vector<Complex<T>> group_twiddles_;
};

// Bluestein's, for a length with a large prime factor: a convolution with a chirp, at a length that
// has only small ones.
template <class T>
class ChirpPlan : public LongPlan<T> {
 public:
  ChirpPlan(bool /*is_real*/, int64_t length)
      : chirp_(length),
        filter_(padded_length(2 * length - 1)),
        padded_(plan_for<RectanglePlan<T>>(false, std::ssize(filter_))) {
    const Roots<T> roots(2 * length);
    const int64_t padded = std::ssize(filter_);
    std::vector<Complex<T>> taps(padded);
    for (int64_t index = 0, square = 0; index < length; ++index) {
      chirp_[index] = roots[square];
      taps[index] = taps[index == 0 ? 0 : padded - index] = chirp_[index].conjugate();
      square = (square + 2 * index + 1) % (2 * length);
    }
    padded_->run(Fourier::forward, reinterpret_cast<const T*>(taps.data()),
                 reinterpret_cast<T*>(filter_.data()), T(1) / padded, threads_for(padded));
  }

  std::size_t bytes() const override {
    return (chirp_.size() + filter_.size()) * sizeof(Complex<T>) + padded_->bytes();
  }

  // The inverse is the conjugate of the transform of the conjugate.
  void run(Fourier kind, const T* source, T* destination, T scale, int threads) const override {
    const int64_t length = std::ssize(chirp_);
    const int64_t padded = std::ssize(filter_);
    const T sign = kind == Fourier::inverse ? -1 : 1;
    const Scratch<T> both(2 * padded);
    Complex<T>* signal = both.values();
    Complex<T>* spectrum = signal + padded;
    const Complex<T>* chirp = chirp_.data();
    const Complex<T>* filter = filter_.data();
    for_each_index(padded, threads, [=](int64_t k) {
      signal[k] = k < length ? as_complex(source)[k].conjugate(sign) * chirp[k] : Complex<T>{};
    });
    padded_->run(Fourier::forward, both.parts(), both.parts() + 2 * padded, 1, threads);
    for_each_index(padded, threads, [=](int64_t k) { spectrum[k] = spectrum[k] * filter[k]; });
    padded_->run(Fourier::inverse, both.parts() + 2 * padded, both.parts(), scale, threads);
    for_each_index(length, threads, [=](int64_t k) {
      as_complex(destination)[k] = (signal[k] * chirp[k]).conjugate(sign);
    });
  }

 private:
  static int64_t padded_length(int64_t least) {
    constexpr int64_t kUnit = 256;
    return kUnit * pocketfft::detail::util::good_size_real((least - 1) / kUnit + 1);
  }

  std::vector<Complex<T>> chirp_;
  std::vector<Complex<T>> filter_;
  std::shared_ptr<const LongPlan<T>> padded_;
};

// Takes the even and the odd elements of a real signal as the parts of a complex one of half the
// length, and untangles their spectra.
template <class T>
class EvenRealPlan : public LongPlan<T> {
 public:
  EvenRealPlan(bool /*is_real*/, int64_t length)
      : half_(length / 2), twiddles_(half_ / 2), complex_(long_plan_for<T>(false, half_)) {
    const Roots<T> roots(length);
    for (int64_t k = 1; k <= half_ / 2; ++k) twiddles_[k - 1] = {roots[k].imag, -roots[k].real};
  }

  std::size_t bytes() const override {
    return twiddles_.size() * sizeof(Complex<T>) + complex_->bytes();
  }

  void run(Fourier kind, const T* source, T* destination, T scale, int threads) const override {
    if (kind == Fourier::from_real) {
      complex_->run(Fourier::forward, source, destination, 1, threads);
      Complex<T>* spectrum = as_complex(destination);
      const Complex<T> first = spectrum[0];
      spectrum[0] = {(first.real + first.imag) * scale, 0};
      spectrum[half_] = {(first.real - first.imag) * scale, 0};
      return untangle(spectrum, spectrum, 1, scale / 2, threads);
    }
    const Scratch<T> tangled(half_);
    const T last = source[2 * half_];
    tangled.values()[0] = Complex<T>{source[0] + last, source[0] - last} * scale;
    untangle(as_complex(source), tangled.values(), -1, scale, threads);
    complex_->run(Fourier::inverse, tangled.parts(), destination, 1, threads);
  }

 private:
  // Each frequency from 1 on, with its mirror image. With a sign of -1, this is its own inverse.
  void untangle(const Complex<T>* from, Complex<T>* to, T sign, T scale, int threads) const {
    const Complex<T>* twiddles = twiddles_.data();
    for_each_index(half_ / 2, threads, [=, last = half_ - 1](int64_t k) {
      const Complex<T> own = from[k + 1] * scale;
      const Complex<T> mirrored = from[last - k].conjugate() * scale;
      const Complex<T> even = own + mirrored;
      const Complex<T> odd = (own - mirrored) * twiddles[k].conjugate(sign);
      to[k + 1] = even + odd;
      to[last - k] = (even - odd).conjugate();
    });
  }

  int64_t half_;
  std::vector<Complex<T>> twiddles_;
  std::shared_ptr<const LongPlan<T>> complex_;
};

// As a complex signal of the same length.
template <class T>
class OddRealPlan : public LongPlan<T> {
 public:
  OddRealPlan(bool /*is_real*/, int64_t length)
      : length_(length), complex_(long_plan_for<T>(false, length)) {}

  std::size_t bytes() const override { return complex_->bytes(); }

  void run(Fourier kind, const T* source, T* destination, T scale, int threads) const override {
    const Scratch<T> input(length_);
    const Scratch<T> output(length_);
    Complex<T>* whole = input.values();
    const Complex<T>* result = output.values();
    if (kind == Fourier::from_real) {
      for_each_index(length_, threads, [=](int64_t k) { whole[k] = {source[k], 0}; });
      complex_->run(Fourier::forward, input.parts(), output.parts(), scale, threads);
      std::copy_n(output.parts(), length_ + 1, destination);
      destination[1] = 0;
      return;
    }
    whole[0] = {source[0], 0};
    for_each_index(length_ / 2, threads, [=, last = length_ - 1](int64_t k) {
      whole[k + 1] = as_complex(source)[k + 1];
      whole[last - k] = whole[k + 1].conjugate();
    });
    complex_->run(Fourier::inverse, input.parts(), output.parts(), scale, threads);
    for_each_index(length_, threads, [=](int64_t k) { destination[k] = result[k].real; });
  }

 private:
  int64_t length_;
  std::shared_ptr<const LongPlan<T>> complex_;
};

}  // namespace

template <class T>
std::shared_ptr<const LongPlan<T>> long_plan_for(bool is_real, int64_t length) {
  if (is_real && length % 2 == 0) return plan_for<EvenRealPlan<T>>(true, length);
  if (is_real) return plan_for<OddRealPlan<T>>(true, length);
  const int64_t rows = row_count(length);
  if (rows < kFewestRows || length / rows > rows * kMostColumnsPerRow)
    return plan_for<ChirpPlan<T>>(false, length);
  return plan_for<RectanglePlan<T>>(false, length);
}

template std::shared_ptr<const LongPlan<float>> long_plan_for(bool is_real, int64_t length);
template std::shared_ptr<const LongPlan<double>> long_plan_for(bool is_real, int64_t length);

}  // namespace brazen::cpu::fourier
