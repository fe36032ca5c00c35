// Internal: the forms in which a checkpoint comes.
#pragma once

#include <filesystem>

#include "ops/checkpoint/safetensors.h"  // IWYU pragma: export

namespace brazen::checkpoints {

// From a safetensors file, the JSON index of several, or a folder as Hugging Face lays one out.
Contents read_source(const std::filesystem::path& path);

}  // namespace brazen::checkpoints
