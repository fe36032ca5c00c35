// Internal: the gradient rules of linear algebra, for `differentiable`. They are made of the ops
// themselves, so they can be differentiated again.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/array.h"

namespace brazen::linalg::rules {

using Arrays = std::span<const Array>;
using Gradients = std::vector<std::optional<Array>>;

// From a gradient for each output, and the inputs followed by the outputs.
Gradients solve(Arrays gradients, Arrays saved);
Gradients inv(Arrays gradients, Arrays saved);
Gradients det(Arrays gradients, Arrays saved);
Gradients slogdet(Arrays gradients, Arrays saved);
Gradients cholesky(Arrays gradients, Arrays saved);
Gradients pinv(Arrays gradients, Arrays saved);
Gradients lstsq(Arrays gradients, Arrays saved, double rtol);

// Each of these takes its op with or without the vectors.
Gradients eigh(Arrays gradients, Arrays saved);
Gradients eig(Arrays gradients, Arrays saved);
Gradients svd(Arrays gradients, Arrays saved);
Gradients qr(Arrays gradients, Arrays saved);

// False for the zeros that stand for the gradient of an output that was not used.
inline bool is_given(const Array& gradient) { return gradient.node()->op != Op::broadcast; }

// The Hermitian matrices that have the lower triangles of these.
Array mirrored(const Array& x);

}  // namespace brazen::linalg::rules
