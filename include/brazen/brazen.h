// The whole public C++ API of brazen. docs/arrays.md describes it.
#pragma once

// IWYU pragma: begin_exports
#include "core/array.h"
#include "core/error.h"
#include "core/flags.h"
#include "ops/assignment.h"
#include "ops/creation.h"
#include "ops/cumulative.h"
#include "ops/custom.h"
#include "ops/devices.h"
#include "ops/elementwise.h"
#include "ops/evaluation.h"
#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/indexing.h"
#include "ops/joining.h"
#include "ops/limits.h"
#include "ops/nn.h"
#include "ops/operators.h"
#include "ops/printing.h"
#include "ops/promotion.h"
#include "ops/random.h"
#include "ops/reductions.h"
#include "ops/views.h"
// IWYU pragma: end_exports
