// What is worked out once for each length, and the cache of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <typeindex>

#include "core/buffer.h"
#include "kernels/cpu/allocator.h"
#include "kernels/cpu/fourier/lanes.h"

namespace brazen::cpu::fourier {

// GCC moves a std::complex through memory, and checks its products for infinities.
template <class T>
struct Complex {
  T real;
  T imag;

  Complex operator+(Complex y) const { return {real + y.real, imag + y.imag}; }
  Complex operator-(Complex y) const { return {real - y.real, imag - y.imag}; }
  Complex operator*(T y) const { return {real * y, imag * y}; }
  Complex operator*(Complex y) const {
    return {real * y.real - imag * y.imag, real * y.imag + imag * y.real};
  }
  // With a sign of 1, the number itself.
  Complex conjugate(T sign = -1) const { return {real, imag * sign}; }
};

class Plan {
 public:
  virtual ~Plan() = default;
  // Roughly, with the plans that it holds.
  virtual std::size_t bytes() const = 0;
};

std::shared_ptr<const Plan> find_plan(std::type_index type, bool is_real, std::int64_t length,
                                      const std::function<std::shared_ptr<const Plan>()>& make);

void clear_plans();

// Kind(is_real, length), which is made unless it was used recently.
template <class Kind>
std::shared_ptr<const Kind> plan_for(bool is_real, std::int64_t length) {
  return std::static_pointer_cast<const Kind>(find_plan(
      typeid(Kind), is_real, length, [&] { return std::make_shared<Kind>(is_real, length); }));
}

// Unset complex numbers, aligned for any vector.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count) {
    if (count != 0) buffer_ = std::make_unique<Buffer>(device(), count * 2 * sizeof(T));
  }
  Complex<T>* values() const { return static_cast<Complex<T>*>(buffer_->data()); }
  T* parts() const { return static_cast<T*>(buffer_->data()); }

 private:
  std::unique_ptr<Buffer> buffer_;
};

// How many threads repay waking, for this many elements.
int threads_for(std::int64_t elements);

// For many lines, or short ones.
template <class T>
class LanePlan : public Plan {
 public:
  LanePlan(bool is_real, std::int64_t length);

  static int lanes();
  std::size_t bytes() const override;
  void run(const LineJob<T>& job, int threads) const;

 private:
  std::int64_t length_;
  std::unique_ptr<void, void (*)(void*)> plan_;
};

}  // namespace brazen::cpu::fourier
