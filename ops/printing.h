// Arrays as text, laid out as NumPy does. Printing forces a sync.
#pragma once

#include <iosfwd>
#include <string>

#include "core/array.h"

namespace brazen {

// "Array([1, 2], dtype=int64)". A large array shows only its edges, and then its shape.
std::string to_string(const Array& x);
// Only the values: "[1, 2]".
std::string values_to_string(const Array& x);

std::ostream& operator<<(std::ostream& stream, const Array& x);

}  // namespace brazen
