// The parameter type of the ops.
#pragma once

#include "core/array.h"
#include "ops/scalar.h"

namespace brazen {

// An array or a weak scalar, and the line that passed it: an operator has no other way to learn its
// caller's line. It borrows the array, so use it only as a parameter.
class Operand {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Operand(const Array& array, Site site = Site::here()) : array_(&array), site_(site) {
    array.catch_up();  // before the op begins, so that the view's node is not taken for its result
  }
  Operand(Array&& array, Site site = Site::here()) : Operand(array, site) { is_temporary_ = true; }
  Operand(const Scalar& scalar, Site site = Site::here()) : scalar_(scalar), site_(site) {}
  template <Element T>
  Operand(T value, Site site = Site::here()) : scalar_(value), site_(site) {}
  // NOLINTEND(*-explicit-*)

  bool is_scalar() const { return array_ == nullptr; }
  const Scalar& scalar() const { return scalar_; }  // if is_scalar()
  const Array& array() const { return *array_; }    // unless is_scalar()
  // Whether it is an array that the caller cannot read again.
  bool is_temporary() const { return is_temporary_; }
  Site site() const { return site_; }

  // For a scalar, what it has on its own: bool, int64 or default_float, and no axes.
  DType dtype() const { return is_scalar() ? scalar_dtype() : array_->dtype(); }
  const Shape& shape() const { return is_scalar() ? no_axes() : array_->shape(); }
  int ndim() const { return shape().rank(); }
  NodeRef node() const;

 private:
  DType scalar_dtype() const;
  static const Shape& no_axes();

  Scalar scalar_ = false;
  const Array* array_ = nullptr;
  Site site_;
  bool is_temporary_ = false;
};

}  // namespace brazen
