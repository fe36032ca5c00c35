// pocketfft without its threads or its cache. It has internal linkage, since it is included by
// files that are built for different instruction sets.
#pragma once

// What it includes has to stay outside the namespace.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <vector>

#define POCKETFFT_NO_MULTITHREADING

namespace {
#include <pocketfft_hdronly.h>
}  // namespace
