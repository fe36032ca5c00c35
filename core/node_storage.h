// Memory for nodes. Each thread keeps the slots that it has lately freed, so that recording an op
// seldom takes a lock: an atomic instruction costs a tenth of what the whole op may.
#pragma once

#include <cstdint>

namespace brazen::node_storage {

void* take();
void give_back(void* slot) noexcept;
std::int64_t in_use();

}  // namespace brazen::node_storage
