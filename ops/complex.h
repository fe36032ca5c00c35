// The parts of complex numbers. Each of these takes real arrays too.
#pragma once

#include "ops/operand.h"

namespace brazen {

// complex128 if the parts promote to float64, and else complex64. They broadcast.
Array complex(const Operand& real, const Operand& imag);

// Views. The imaginary part of a real array is zeros that cannot be written to.
Array real(const Operand& x);
Array imag(const Operand& x);

Array conj(const Operand& x);
// From -pi to pi.
Array angle(const Operand& x);
// abs(x) squared, with no root.
Array squared_magnitude(const Operand& x);

}  // namespace brazen
