// Reads another library's array, which may have any strides and any alignment.
#pragma once

#include "core/dtype.h"
#include "core/shape.h"

namespace brazen::cpu {

// To dense row-major memory, with every bool as 0 or 1. The strides count elements, and there is at
// least one element.
void strided_copy(void* destination, const void* source, DType dtype, const Shape& shape,
                  const Shape& strides);

}  // namespace brazen::cpu
