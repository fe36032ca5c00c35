// Internal: attention over long sequences, a block of queries at a time.
#pragma once

#include "ops/nn/attention_terms.h"

namespace brazen::nn {

// Whether the queries and the keys are both so many that their scores must not be stored whole.
bool needs_blocks(const AttentionTerms& terms);

// The output. Its gradient computes each block's weights again.
Array attend_in_blocks(const AttentionTerms& terms);

}  // namespace brazen::nn
