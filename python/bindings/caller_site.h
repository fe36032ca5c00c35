// The line of the user's Python program that is running.
#pragma once

#include "core/site.h"

namespace brazen::python {

// Of the innermost frame outside the brazen package.
Site caller_site();

}  // namespace brazen::python
