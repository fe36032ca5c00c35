#include "jit/cpu/segments.h"

#include <algorithm>
#include <map>
#include <utility>

namespace brazen::jit {
namespace {

// In the op table's units: the longest chain of dependent ops that one loop should hold.
constexpr int kLongestChain = 48;

class Segmenter {
 public:
  Segmenter(const Phase& phase, LoopNest& nest) : phase_(phase), nest_(nest) {}

  // Returns the loops that replace this one, in order.
  std::vector<int> segment(int loop) {
    loops_ = {loop};
    for (const Step& step : std::exchange(nest_.scopes[loop].steps, {})) {
      int chain = chain_length(step);
      if (chain > kLongestChain && !chains_.empty() && !is_cheap_to_repeat(step)) {
        start_loop();
        chain = chain_length(step);
      }
      for (const int value : reads(step)) bring_in(value);
      nest_.scopes[loops_.back()].steps.push_back(step);
      if (const int value = defines(step); value != kNone) {
        origins_[value] = {step, loops_.back()};
        chains_[value] = chain;
      }
    }
    return loops_;
  }

 private:
  struct Origin {
    Step step;
    int loop;
  };

  int defines(const Step& step) const {
    if (step.kind == Step::Kind::reload) return nest_.slots[step.id].value;
    return step.kind == Step::Kind::compute && !phase_[step.id].is_store() ? step.id : kNone;
  }

  std::vector<int> reads(const Step& step) const {
    if (step.kind == Step::Kind::keep) return {nest_.slots[step.id].value};
    if (is_cheap_to_repeat(step)) return {};
    return {phase_[step.id].operands().begin(), phase_[step.id].operands().end()};
  }

  bool is_cheap_to_repeat(const Step& step) const {
    return step.kind == Step::Kind::reload ||
           (step.kind == Step::Kind::compute &&
            (phase_[step.id].code == Code::load || phase_[step.id].is_reduce()));
  }

  // Of the longest chain in the current loop that ends at this step, or 0 if it starts none.
  int chain_length(const Step& step) const {
    if (defines(step) == kNone || is_cheap_to_repeat(step)) return 0;
    int longest = 0;
    for (const int value : reads(step)) {
      if (const auto chain = chains_.find(value); chain != chains_.end()) {
        longest = std::max(longest, chain->second);
      }
    }
    return longest + phase_[step.id].cost();
  }

  void start_loop() {
    Scope next = nest_.scopes[loops_.front()];
    next.steps.clear();
    loops_.push_back(static_cast<int>(nest_.scopes.size()));
    nest_.scopes.push_back(std::move(next));
    chains_.clear();
  }

  void bring_in(int value) {
    const auto known = origins_.find(value);
    if (known == origins_.end() || chains_.contains(value)) return;  // from outside, or here
    Origin& origin = known->second;
    if (!is_cheap_to_repeat(origin.step)) {
      const int slot = static_cast<int>(nest_.slots.size());
      nest_.slots.push_back({value, 0, false});
      nest_.scopes[origin.loop].steps.push_back({Step::Kind::keep, slot});
      origin.step = {Step::Kind::reload, slot};
    }
    nest_.scopes[loops_.back()].steps.push_back(origin.step);
    chains_[value] = 0;
  }

  const Phase& phase_;
  LoopNest& nest_;
  std::vector<int> loops_;
  std::map<int, Origin> origins_;
  std::map<int, int> chains_;  // for the values in the current loop
};

}  // namespace

void segment_long_loops(const Phase& phase, LoopNest& nest) {
  const int count = static_cast<int>(nest.scopes.size());
  for (int loop = 0; loop < count; ++loop) {
    if (nest.scopes[loop].kind != Scope::Kind::lanes ||
        !contains(nest.strip_axes, nest.scopes[loop].axis)) {
      continue;
    }
    const std::vector<int> loops = Segmenter(phase, nest).segment(loop);
    std::vector<Step>& siblings = nest.scopes[nest.scopes[loop].parent].steps;
    auto place = std::ranges::find_if(siblings, [&](const Step& step) {
      return step.kind == Step::Kind::loop && step.id == loop;
    });
    for (std::size_t next = 1; next < loops.size(); ++next) {
      place = siblings.insert(place + 1, {Step::Kind::loop, loops[next]});
    }
  }
}

}  // namespace brazen::jit
