// The names that users' code may rely on, on the host and on a GPU.
#pragma once

#ifdef __CUDACC__
#define BRAZEN_ANYWHERE __host__ __device__ inline
#else
#define BRAZEN_ANYWHERE inline
#endif

// Programs that were written for Jittor name and reopen its namespace.
namespace jittor {

using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using uint64 = unsigned long long;
using uint = unsigned int;
using float32 = float;
using float64 = double;

template <int kBytes>
struct alignas(kBytes) Piece {
  uint32 words[kBytes / 4];  // NOLINT(*-avoid-c-arrays)
};
template <>
struct Piece<2> {
  uint16 word;
};
template <>
struct Piece<1> {
  uint8 word;
};
// The widest that divides a size, up to a GPU's widest access.
template <int kBytes>
using WidestPiece = Piece<((kBytes & -kBytes) > 16 || kBytes == 0 ? 16 : kBytes & -kBytes)>;

// Copies `kBytes`. On a GPU, both addresses must be aligned for the widest piece.
template <int kBytes>
BRAZEN_ANYWHERE void vload(void* __restrict__ destination, const void* __restrict__ source) {
#ifdef __CUDA_ARCH__
  using Part = WidestPiece<kBytes>;
#pragma unroll
  for (int part = 0; part < kBytes / int{sizeof(Part)}; ++part) {
    static_cast<Part*>(destination)[part] = static_cast<const Part*>(source)[part];
  }
#else
  __builtin_memcpy(destination, source, kBytes);
#endif
}

// Sets `kBytes` to zero.
template <int kBytes>
BRAZEN_ANYWHERE void vfill(void* destination) {
  const WidestPiece<kBytes> zeros{};
  for (int at = 0; at < kBytes; at += sizeof zeros) {
    vload<sizeof zeros>(static_cast<char*>(destination) + at, &zeros);
  }
}

}  // namespace jittor

using namespace jittor;
