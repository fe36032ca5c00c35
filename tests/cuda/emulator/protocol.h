// A GPU emulator for tests. A stand-in NVRTC compiles kernels for the host, a stand-in driver
// queues the work, and each device is a process that runs it under AddressSanitizer. This is what
// the driver and a device say to each other. A device that finds a fault reports it and exits.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "tests/cuda/emulator/threads.h"

namespace brazen::emulator {

// Device addresses are not valid on the host. Each allocation has a range of this size.
inline constexpr std::uint64_t kAddressRange = std::uint64_t{1} << 36;
// As doubles they are NaNs, so that the addresses in a struct can be told from its numbers.
inline constexpr std::uint64_t kFirstAddress = std::uint64_t{0x7ff0} << 48;
inline constexpr std::size_t kMostSharedBytes = 227 << 10;

struct Request {
  enum class Kind : std::uint8_t {
    allocate,  // `count` bytes at `target`
    share,     // maps the file that the payload names at `target`, as the host has; replies
    release,
    write,  // the payload to `target`
    read,   // replies with `count` bytes
    load,   // the payload as module `target`
    unload,
    signature,  // of the kernel that the payload names; replies with each parameter's size
    launch,     // the payload is the kernel's name, a null, and the arguments
    wait,       // replies with nothing
  } kind;
  std::uint64_t target = 0;
  std::uint64_t count = 0;  // for a launch, of bytes of dynamic shared memory
  Dimension grid{};
  Dimension block{};
};

inline bool send_bytes(int socket, const void* bytes, std::size_t count) {
  for (const auto* next = static_cast<const char*>(bytes); count != 0;) {
    const ssize_t sent = send(socket, next, count, MSG_NOSIGNAL);
    if (sent <= 0) return false;
    next += sent;
    count -= sent;
  }
  return true;
}

inline bool receive_bytes(int socket, void* bytes, std::size_t count) {
  return count == 0 || recv(socket, bytes, count, MSG_WAITALL) == static_cast<ssize_t>(count);
}

inline bool send_text(int socket, std::string_view text) {
  const std::size_t size = text.size();
  return send_bytes(socket, &size, sizeof size) && send_bytes(socket, text.data(), size);
}

inline bool receive_text(int socket, std::string& text) {
  std::size_t size = 0;
  if (!receive_bytes(socket, &size, sizeof size)) return false;
  text.resize(size);
  return receive_bytes(socket, text.data(), size);
}

}  // namespace brazen::emulator
