#include "ops/random.h"

#include <pthread.h>

#include <atomic>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>

#include "core/interruption.h"
#include "ops/host.h"
#include "ops/limits.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/philox.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

constexpr WideInteger kWordValues = WideInteger{1} << 32;

constinit std::atomic<bool> is_seeded{false};
constinit thread_local Generator* scoped_generator = nullptr;
constinit thread_local std::uint64_t branch_offset = 0;

std::uint64_t entropy() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

// The number of the next stream.
std::atomic<std::uint64_t>& next_stream() {
  static std::atomic<std::uint64_t> stream = [] {
    pthread_atfork(nullptr, nullptr, [] {
      if (!is_seeded) next_stream() = entropy();
    });
    return entropy();
  }();
  return stream;
}

RandomWords draw(const Shape& shape) {
  const std::int64_t streams = 1 + (checked_byte_count(shape, 1) >> 32);
  const std::uint64_t first =
      scoped_generator == nullptr
          ? next_stream().fetch_add(streams)
          : std::atomic_ref(scoped_generator->next_stream).fetch_add(streams);
  return philox_words(shape, first + branch_offset);
}

DType checked_float(const Recording& recording, std::optional<DType> dtype) {
  const DType chosen = dtype ? *dtype : recording.source_type(default_float());
  if (!is_float(chosen)) fail<TypeError>("needs a float dtype, got {}; use randint", name(chosen));
  return chosen;
}

// The word's top bits as an integer, which every processor converts fastest from int32.
Array top_bits(const Array& word, int count, DType dtype) {
  return astype(astype(word >> (32 - count), DType::int32), dtype);
}

Array uniform_float32(const Array& word) { return top_bits(word, 24, DType::float32) * 0x1p-24; }

// Never 0, and finer near it, by the bits of the second word that uniform_float32 leaves.
Array positive_float32(const RandomWords& words) {
  const Array last_bits = top_bits(words.second << 24, 8, DType::float32);
  return uniform_float32(words.first) + (last_bits + 0.5) * 0x1p-32;
}

Array uniform_float64(const RandomWords& words) {
  return top_bits(words.first, 27, DType::float64) * 0x1p-27 +
         top_bits(words.second, 26, DType::float64) * 0x1p-53;
}

// The whole part of range * a fraction that has 32 bits more than the range, so that no value is
// favoured by more than 1 in 2^32. The range is high * 2^32 + low, in uint64.
Array below(const Operand& high, const Operand& low, bool is_narrow, const Shape& shape) {
  std::optional<Array> carry;
  for (int draws = is_narrow ? 1 : 2; draws > 0; --draws) {
    const auto [first, second] = draw(shape);
    for (const Array& narrow : {first, second}) {
      const Array word = astype(narrow, DType::uint64);
      Array sum = word * low;
      if (carry) sum = sum + (is_narrow ? *carry : *carry & 0xffffffff);
      sum = sum >> 32;
      if (!is_narrow)
        sum = sum + word * high + (carry ? *carry >> 32 : Array(nodes::constant(0, DType::uint64)));
      carry = sum;
    }
  }
  return *carry;
}

void check_integers(DType dtype, const Scalar& lowest, const Scalar& highest) {
  if (!is_integer(dtype)) fail<TypeError>("needs an integer dtype, got {}", name(dtype));
  lowest.bits(dtype);  // throws if it does not fit
  highest.bits(dtype);
}

Scalar as_scalar(WideInteger value) {
  return value < 0 ? Scalar(static_cast<std::int64_t>(value))
                   : Scalar(static_cast<std::uint64_t>(value));
}

}  // namespace

// Neighbouring seeds must not give the same streams a few calls apart.
Generator::Generator(std::optional<std::uint64_t> seed)
    : next_stream(seed ? std::mt19937_64(*seed)() : entropy()) {}

GeneratorScope::GeneratorScope(Generator& generator)
    : outer_(std::exchange(scoped_generator, &generator)) {}

GeneratorScope::~GeneratorScope() { scoped_generator = outer_; }

// Multiples of 2^64 over the golden ratio are all far apart.
BranchScope::BranchScope(int branch)
    : outer_(std::exchange(branch_offset, branch * std::uint64_t{0x9e3779b97f4a7c15})) {}

BranchScope::~BranchScope() { branch_offset = outer_; }

void seed(std::uint64_t value) {
  next_stream() = Generator(value).next_stream;
  is_seeded = true;
}

Array get_rng_state() {
  const FlagScope on_host(Flags{});
  return asarray({next_stream().load()});
}

void set_rng_state(const Array& state) {
  if (state.dtype() != DType::uint64 || state.size() != 1) {
    fail<ValueError>("set_rng_state: needs the one uint64 of get_rng_state, got {} of shape {}",
                     name(state.dtype()), to_string(state.shape()));
  }
  next_stream() = item<std::uint64_t>(state);
  is_seeded = true;
}

Array rand(const Shape& shape, std::optional<DType> dtype, Site site) {
  const Recording recording("rand", site);
  const DType result = checked_float(recording, dtype);
  const RandomWords words = draw(shape);
  if (result == DType::float64) return recording.finish(uniform_float64(words));
  const Array uniform = uniform_float32(words.first);
  if (result == DType::float32) return recording.finish(uniform);
  const double below_one = 1 - float_format(result).epsilon() / 2;
  return recording.finish(astype(minimum(uniform, below_one), result));
}

// By the Box-Muller transform.
Array randn(const Shape& shape, std::optional<DType> dtype, Site site) {
  const Recording recording("randn", site);
  const DType result = checked_float(recording, dtype);
  const RandomWords words = draw(shape);
  const bool is_double = result == DType::float64;
  const Array share = is_double ? 1 - uniform_float64(words) : positive_float32(words);
  const Array turn = is_double ? uniform_float64(draw(shape)) : uniform_float32(words.second);
  return recording.finish(
      astype(sqrt(log(share) * -2) * cos(turn * (2 * std::numbers::pi)), result));
}

Array randint(const Scalar& low, const Scalar& high, const Shape& shape, DType dtype, bool endpoint,
              Site site) {
  const Recording recording("randint", site);
  if (low.is_float() || high.is_float()) {
    fail<TypeError>("the bounds must be integers, got {} and {}", to_string(low), to_string(high));
  }
  const WideInteger range = high.integer() - low.integer() + (endpoint ? 1 : 0);
  if (range <= 0) fail<ValueError>("low must be less than high, got low {}", to_string(low));
  check_integers(dtype, low, endpoint ? high : as_scalar(high.integer() - 1));
  const bool is_narrow = range <= kWordValues;
  const Array offset = below(as_scalar(range / kWordValues),
                             as_scalar(is_narrow ? range : range % kWordValues), is_narrow, shape);
  return recording.finish(astype(offset, dtype) + low);
}

// By the Fisher-Yates shuffle, on the host.
Array randperm(std::int64_t count, DType dtype, Site site) {
  const Recording recording("randperm", site);
  if (count < 0) fail<ValueError>("the count cannot be negative, got {}", count);
  check_integers(dtype, 0, std::max<std::int64_t>(count - 1, 0));
  const BufferRef shuffled = allocate_host(DType::int64, {count});
  {
    const FlagScope on_host(Flags{});
    const Array range = Array(nodes::cast(nodes::iota(count), DType::uint64)) + 1;
    const bool is_narrow = count <= kWordValues;
    const BufferRef picks =
        host_values(below(range >> 32, is_narrow ? range : range & 0xffffffff, is_narrow, {count}));
    auto* const values = static_cast<std::int64_t*>(shuffled->data());
    run_blocking([&] {
      constexpr std::int64_t kStepsBetweenChecks = 1 << 20;
      if (count >= kStepsBetweenChecks) expect_long_work();
      for (std::int64_t next = 0; next < count; ++next) {
        if (next % kStepsBetweenChecks == 0) check_interrupt();
        values[next] = next;
        std::swap(values[next], values[static_cast<const std::uint64_t*>(picks->data())[next]]);
      }
    });
  }
  return recording.finish(nodes::convert(from_host(shuffled, DType::int64, {count}), dtype));
}

}  // namespace brazen
