// The runtime's side of the table that generated kernels call through.
#pragma once

#include "kernels/cpu/prelude/host.h"

namespace brazen::cpu {

// Lives as long as the process, so a loaded module can keep its address.
const prelude::HostTable& host_table();

}  // namespace brazen::cpu
