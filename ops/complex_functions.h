// Internal: the element-wise ops on complex numbers. Each is recorded as real ops on the parts, so
// it fuses, runs on every device and has a gradient with no further rule.
#pragma once

#include <utility>

#include "ops/complex.h"
#include "ops/nodes.h"

namespace brazen {

struct Parts {
  explicit Parts(const Array& z)
      : real(nodes::part(z.share_node(), Op::real)), imag(nodes::part(z.share_node(), Op::imag)) {}
  Parts(Array real_part, Array imag_part)
      : real(std::move(real_part)), imag(std::move(imag_part)) {}

  Array joined() const { return complex(real, imag); }

  Array real;
  Array imag;
};

// These throw TypeError for an op that means nothing for complex numbers.
Array complex_function(Op op, const Array& z);
// `dtype` is what the operands promote to.
Array complex_function(Op op, const Operand& x, const Operand& y, DType dtype);

// Exponentials, logarithms, roots and the trigonometric functions, with the special cases of C's
// Annex G.
Parts complex_maths(Op op, const Parts& z);

}  // namespace brazen
