// Random arrays. Their values are fixed when they are recorded, and are made inside the kernels
// that read them. Uniform floats, integers and permutations have the same bits on every device.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// Restarts the process's one sequence. Without a call, it starts from the system's entropy, and so
// does that of a forked child.
void seed(std::uint64_t value);

// Where the process's sequence is, as one uint64 that can be saved with other arrays.
Array get_rng_state();
void set_rng_state(const Array& state);

// A sequence of its own: the one that seed() would start, or else from the system's entropy.
struct Generator {
  explicit Generator(std::optional<std::uint64_t> seed = {});

  std::uint64_t next_stream;
};

// Until it ends, this thread draws from the generator and not from the process's sequence.
class GeneratorScope {
 public:
  explicit GeneratorScope(Generator& generator);
  ~GeneratorScope();
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;

 private:
  Generator* outer_;
};

// Until it ends, this thread's draws use up the sequence as usual, but each branch other than 0 has
// values of its own. So ranks drop different units, and their sequences stay in step.
class BranchScope {
 public:
  explicit BranchScope(int branch);
  ~BranchScope();
  BranchScope(const BranchScope&) = delete;
  BranchScope& operator=(const BranchScope&) = delete;

 private:
  std::uint64_t outer_;
};

// From 0 up to but not including 1. Without a dtype, default_float.
Array rand(const Shape& shape, std::optional<DType> dtype = {}, Site site = Site::here());
// With mean 0 and variance 1.
Array randn(const Shape& shape, std::optional<DType> dtype = {}, Site site = Site::here());
// From `low` up to `high`, which is included only as an `endpoint`.
Array randint(const Scalar& low, const Scalar& high, const Shape& shape, DType dtype = DType::int64,
              bool endpoint = false, Site site = Site::here());
// 0 to count - 1, shuffled. Unlike the others, it is computed at once.
Array randperm(std::int64_t count, DType dtype = DType::int64, Site site = Site::here());

}  // namespace brazen
