// The way into the JIT: give pending nodes their values, or say how that would be done.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/explanation.h"
#include "core/node.h"

namespace brazen::jit {

// Stores every root; on a GPU, the kernels may still be running. If it throws, no node has changed
// its value and all remain usable, except that an index found out of range fails every later
// evaluation that depends on it.
void evaluate(std::span<const NodeRef> roots);

// The same, for the body of a routine, which has the evaluator's lock.
void evaluate_in_routine(std::span<const NodeRef> roots);

// Whether evaluating the roots would only repeat an error that has been thrown before.
bool has_failed(std::span<const NodeRef> roots);

// Of the nodes under the roots, those that cost more to keep pending than to store.
std::vector<NodeRef> find_burdened(std::span<const NodeRef> roots);

// Plans as evaluate would, but compiles and runs nothing.
Explanation explain(std::span<const NodeRef> roots);

// Runs work that changes or copies what a kernel could be using. It must not evaluate.
void between_evaluations(const std::function<void()>& work);

// Forgets every plan and frees the kernels' scratch memory.
void clear_plans();

}  // namespace brazen::jit
