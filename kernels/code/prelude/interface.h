// What the runtime and a compiled code op know of each other. Like the rest of this prelude it
// avoids the C++ library's headers, which take longer to compile than most ops do.
#pragma once

namespace brazen::user {

inline constexpr int kMostAxes = 16;

// NOLINTBEGIN(*-avoid-c-arrays)
struct ArrayRecord {
  void* data;
  const long long* extents;
  int rank;
};

struct Datum {
  const char* key;
  double value;
};

struct LaunchRecord {
  unsigned grid[3];
  unsigned block[3];
  unsigned long shared_bytes;
};
// NOLINTEND(*-avoid-c-arrays)

// A kernel that the host code can launch, by the mangled names of a type that is local to its stub
// and of its own function type.
struct KernelRecord {
  const char* local_type;
  const char* signature;
  const KernelRecord* next;
};

enum class Failure : char { check, index };
enum class Memory : char { device, managed, pinned };

// Each of these throws if it fails, and the exception passes through the op to the runtime.
class Host {
 public:
  virtual void fail(Failure kind, const char* message) = 0;
  virtual void set_shape(int array, const long long* extents, int rank) = 0;

 protected:
  ~Host() = default;
};

// All work goes to the runtime's own stream.
class Gpu {
 public:
  virtual void launch(const KernelRecord& kernel, const LaunchRecord& sizes, void** arguments) = 0;
  virtual void* allocate(Memory kind, unsigned long bytes) = 0;
  virtual void release(void* address) = 0;
  virtual void copy(void* destination, const void* source, unsigned long bytes) = 0;
  virtual void fill(void* destination, int byte, unsigned long bytes) = 0;
  virtual void wait() = 0;

 protected:
  ~Gpu() = default;
};

struct Invocation {
  const ArrayRecord* arrays;  // the inputs, then the outputs
  const Datum* data;
  int data_count;
  Host* host;
  Gpu* gpu;  // null on the CPU
};

}  // namespace brazen::user
