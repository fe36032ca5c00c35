// Internal: tells the user what a file is, if it is not what was expected.
#pragma once

#include <string_view>

#include "ops/checkpoint/files.h"

namespace brazen::checkpoints {

// Says what to do about a pickle, a Git LFS pointer and the like, and otherwise gives `reason`.
[[noreturn]] void refuse_foreign(const InputFile& file, std::string_view reason);

}  // namespace brazen::checkpoints
