// Loops that do nothing but move memory or keep the arithmetic units busy, on every core. They are
// compiled for the machine that runs them, and share no code with brazen.
#include <omp.h>

#include <cstdint>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif
using Words [[gnu::vector_size(kVectorBytes)]] = long long;
using Floats [[gnu::vector_size(kVectorBytes)]] = float;

constexpr int kChunk = 512 / kVectorBytes;  // vectors
constexpr int kLeastSharedBytes = 256 << 10;
constexpr int kAhead = 2 * kChunk;

void put(Words* to, Words value, bool streams) {
#if defined(__AVX512F__)
  if (streams) return _mm512_stream_si512(to, value);
#elif defined(__AVX__)
  if (streams) return _mm256_stream_si256(to, value);
#endif
  *to = value;
}

// Twelve chains are enough to hide the latency of any one.
template <class Step>
double vector_bytes_per_second(Step step) {
  constexpr int kRounds = 100'000;
  const double start = omp_get_wtime();
#pragma omp parallel
  [&]<int... Chain>(std::integer_sequence<int, Chain...>) {
    volatile float one = 1;
    const Floats operand = Floats{} + one;
    Floats chains[] = {(Floats{} + one * Chain)...};
    for (int round = 0; round < kRounds; ++round)
      ((chains[Chain] = step(chains[Chain], operand, Chain)), ...);
    one = (chains[Chain][0] + ...) + (chains[Chain] + ...)[kVectorBytes / 4 - 1];
  }(std::make_integer_sequence<int, 12>());
  return 12.0 * kRounds * kVectorBytes * omp_get_max_threads() / (omp_get_wtime() - start);
}

}  // namespace

// Reads one array as two streams for each thread, and writes the other at a matching pace. Both
// are aligned to a page.
extern "C" double seconds_to_move(const Words* from, std::int64_t read, Words* to,
                                  std::int64_t written, bool streams) {
  const double start = omp_get_wtime();
#pragma omp parallel if (read + written > kLeastSharedBytes)
  {
    const std::int64_t reads = read / kVectorBytes / omp_get_num_threads() / (2 * kChunk) * kChunk;
    const std::int64_t writes = written / kVectorBytes / omp_get_num_threads() / kChunk * kChunk;
    const Words* first = from + 2 * reads * omp_get_thread_num();
    Words* out = to + writes * omp_get_thread_num();
    Words seen{};
    for (std::int64_t in = 0, done = 0; in < reads || done < writes;) {
      if (in < reads && in * writes <= done * reads) {
        for (const std::int64_t end = in + kChunk; in < end; ++in) {
          seen |= first[in] | first[reads + in];
          __builtin_prefetch(first + in + kAhead);
          __builtin_prefetch(first + reads + in + kAhead);
        }
      } else {
        for (const std::int64_t end = done + kChunk; done < end; ++done)
          put(out + done, seen, streams);
      }
    }
    asm volatile("" : : "m"(seen));
  }
  return omp_get_wtime() - start;
}

// These give the bytes of results in a second.
extern "C" double peak_of_arithmetic() {
  return vector_bytes_per_second(
      [](Floats x, Floats y, int chain) { return chain % 2 == 0 ? x + y : x * y; });
}

extern "C" double peak_of_multiply_add() {
  return vector_bytes_per_second([](Floats x, Floats y, int /*chain*/) { return x * y + y; });
}

extern "C" double peak_of_division() {
  return vector_bytes_per_second([](Floats x, Floats y, int /*chain*/) { return x / y; });
}
