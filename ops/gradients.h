// Reverse-mode gradients. They are ordinary lazy arrays, so they fuse and can be differentiated.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "ops/operand.h"

namespace brazen {

// The gradient of the sum of `y` with respect to each target, in the target's shape and dtype. One
// that `y` does not depend on gets zeros. Throws TypeError unless all are floats, and ValueError
// if a target is stopped or newer than `y`, or the way to it may lead through cut history.
std::vector<Array> grad(const Operand& y, std::span<const Array> targets);
inline std::vector<Array> grad(const Operand& y, std::initializer_list<Array> targets) {
  return grad(y, std::span(targets));
}
inline Array grad(const Operand& y, const Array& target) { return grad(y, {&target, 1}).front(); }

// A new array with the values of `x` and none of its history.
Array detach(const Operand& x);

// Until start_grad, ops take `x` for a constant, whatever is assigned to it.
void stop_grad(const Array& x);
void start_grad(const Array& x);

// `target = detach(values)` for every copy of the handle, in the target's dtype.
void update(const Array& target, const Operand& values);

}  // namespace brazen
