#include "ops/complex.h"

#include "ops/complex_functions.h"
#include "ops/creation.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/views.h"

namespace brazen {

Array complex(const Operand& real, const Operand& imag) {
  const Recording recording("complex", real.site());
  const DType common = float_type(result_type(real, imag));
  if (is_complex(common)) fail<TypeError>("the parts must be real, got {}", name(common));
  const DType part = widen_half(common);
  return recording.finish(nodes::complex(nodes::convert(real, part), nodes::convert(imag, part)));
}

Array real(const Operand& x) {
  const Recording recording("real", x.site());
  return recording.finish_view(x,
                               is_complex(x.dtype()) ? nodes::part(x.node(), Op::real) : x.node());
}

Array imag(const Operand& x) {
  const Recording recording("imag", x.site());
  if (is_complex(x.dtype())) return recording.finish_view(x, nodes::part(x.node(), Op::imag));
  return recording.finish(broadcast_to(zeros_like(x), x.shape()));
}

Array conj(const Operand& x) {
  const Recording recording("conj", x.site());
  if (!is_complex(x.dtype())) return recording.finish(x.node());
  const Parts z(Array(x.node()));
  return recording.finish(complex(z.real, -z.imag));
}

Array angle(const Operand& x) {
  const Recording recording("angle", x.site(), amp::Rule::plain);
  return recording.finish(atan2(imag(x), real(x)), x);
}

Array squared_magnitude(const Operand& x) {
  const Recording recording("squared_magnitude", x.site(), amp::Rule::plain);
  if (!is_complex(x.dtype())) return recording.finish(square(x), x);
  const Parts z(Array(x.node()));
  return recording.finish(square(z.real) + square(z.imag), x);
}

}  // namespace brazen
