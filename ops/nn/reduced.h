// Internal: what the losses share.
#pragma once

#include "ops/nn/losses.h"

namespace brazen::nn {

Array reduced(const Array& losses, Reduction reduction);

}  // namespace brazen::nn
