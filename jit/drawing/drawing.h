// Pictures of an explanation: kernels as boxes of their ops, and the stored arrays between them.
#pragma once

#include <string>

#include "core/explanation.h"

namespace brazen {

// In Graphviz's language.
std::string to_dot(const Explanation& explanation);

// Runs Graphviz's `dot`. Throws Error if that is missing or fails.
std::string to_svg(const Explanation& explanation);

// A fragment with the kernels, their source and the refused merges, and the picture if `dot` is
// installed and the graph is small enough to read.
std::string to_html(const Explanation& explanation);

}  // namespace brazen
