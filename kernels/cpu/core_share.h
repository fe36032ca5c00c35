// For processes that work side by side on one machine.
#pragma once

namespace brazen::cpu {

// Each count includes this process. They lower thread_count(), if nothing has asked for that yet.
struct Neighbours {
  int on_same_cores = 1;
  int on_machine = 1;  // which share the container's quota
};
inline constinit Neighbours neighbours;

}  // namespace brazen::cpu
