// For a forked worker, whose siblings and parent have the other cores.
#pragma once

#include <atomic>

namespace brazen::cpu {

// If it is set, thread_count() is 1. Nothing may be running when it changes.
inline constinit std::atomic<bool> keeps_to_one_thread{false};

}  // namespace brazen::cpu
