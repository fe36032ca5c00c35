#include "kernels/cpu/fourier/plans.h"

#include <algorithm>
#include <list>
#include <tuple>

#include "core/interruption.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/parallel.h"
#include "kernels/preparations.h"

namespace brazen::cpu::fourier {
namespace {

// The newest plan stays, whatever its size.
constexpr std::size_t kMaxPlans = 64;
constexpr std::size_t kMaxPlanBytes = std::size_t{128} << 20;
constexpr std::int64_t kElementsPerThread = 1 << 13;

struct Entry {
  std::tuple<std::type_index, bool, std::int64_t> key;
  std::shared_ptr<const Plan> plan;
};

// Newest first. Never destroyed, since another thread may evaluate while the process exits.
std::list<Entry>& recent_plans() {
  static auto* const plans = new std::list<Entry>;
  return *plans;
}

LaneBuild active_build() {
#ifdef __x86_64__
  if (active_isa() == Isa::avx512) return avx512_build();
  if (active_isa() == Isa::avx2) return avx2_build();
#endif
  return baseline_build();
}

template <class T>
const LaneRoutines<T>& routines() {
  static const LaneBuild build = active_build();
  if constexpr (sizeof(T) == sizeof(float)) {
    return build.float32;
  } else {
    return build.float64;
  }
}

}  // namespace

std::shared_ptr<const Plan> find_plan(std::type_index type, bool is_real, std::int64_t length,
                                      const std::function<std::shared_ptr<const Plan>()>& make) {
  std::list<Entry>& recent = recent_plans();
  const std::tuple key(type, is_real, length);
  if (const auto found = std::ranges::find(recent, key, &Entry::key); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return found->plan;
  }
  ++preparations;
  recent.push_front({key, make()});
  std::size_t bytes = 0;
  for (const Entry& entry : recent) bytes += entry.plan->bytes();
  for (; recent.size() > kMaxPlans || (bytes > kMaxPlanBytes && recent.size() > 1);
       recent.pop_back()) {
    bytes -= recent.back().plan->bytes();
  }
  return recent.front().plan;
}

void clear_plans() { recent_plans().clear(); }

int threads_for(std::int64_t elements) {
  return static_cast<int>(
      std::clamp<std::int64_t>(elements / kElementsPerThread, 1, thread_count()));
}

template <class T>
LanePlan<T>::LanePlan(bool is_real, std::int64_t length)
    : length_(length), plan_(routines<T>().make_plan(is_real, length), routines<T>().free_plan) {}

template <class T>
int LanePlan<T>::lanes() {
  return routines<T>().lanes;
}

// A length with a large prime factor takes the most: four tables of complex numbers.
template <class T>
std::size_t LanePlan<T>::bytes() const {
  return 4 * length_ * sizeof(Complex<T>);
}

template <class T>
void LanePlan<T>::run(const LineJob<T>& job, int threads) const {
  const LaneRoutines<T>& built = routines<T>();
  const std::int64_t groups = (job.line_count - 1) / built.lanes + 1;
  parallel_for(groups, threads, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
    const Scratch<T> vectors(length_ * built.lanes);
    for (std::int64_t group = begin; group < end; ++group) {
      throw_if_interrupted();
      built.run(plan_.get(), job, group, vectors.parts());
    }
  });
}

template class LanePlan<float>;
template class LanePlan<double>;

}  // namespace brazen::cpu::fourier
