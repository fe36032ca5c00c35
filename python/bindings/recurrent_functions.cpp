#include <array>
#include <ranges>

#include "ops/nn/recurrent.h"
#include "python/bindings/typed_functions.h"

namespace brazen::python {

template <>
struct Spelling<nn::Cell> {
  static constexpr std::string_view kWhat = "the cell";
  static constexpr std::array kNames = {"tanh", "relu", "gru", "lstm"};
};

namespace {

// Each set is two matrices and then, if there are biases, two of those.
std::vector<nn::RecurrentWeights> to_weights(const Argument& arrays, const Argument& has_biases) {
  const std::vector<Array> all = to_arrays(arrays.object());
  const std::size_t each = has_biases.flag() ? 4 : 2;
  if (all.empty() || all.size() % each != 0) fail<ValueError>("the weights are incomplete");
  std::vector<nn::RecurrentWeights> sets;
  for (const auto own : all | std::views::chunk(each)) {
    sets.push_back(each == 4 ? nn::RecurrentWeights{own[0], own[1], own[2], own[3]}
                             : nn::RecurrentWeights{own[0], own[1]});
  }
  return sets;
}

std::optional<nn::RecurrentState> to_state(const Argument& hidden, const Argument& cell) {
  if (hidden.is_none()) return std::nullopt;
  return nn::RecurrentState{hidden.array(), cell.optional_array()};
}

std::vector<Array> followed_by(std::vector<Array> arrays, const nn::RecurrentState& state) {
  arrays.push_back(state.hidden);
  if (state.cell) arrays.push_back(*state.cell);
  return arrays;
}

std::vector<Array> record_recurrent(const Arguments& given) {
  const auto [output, state] =
      nn::recurrent(to_parameter<nn::Cell>(given[0]), given[1].operand(),
                    to_weights(given[2], given[3]), to_state(given[4], given[5]),
                    {given[6].flag(), given[7].flag(), to_parameter<double>(given[8])});
  return followed_by({output}, state);
}

std::vector<Array> record_step(const Arguments& given) {
  return followed_by(
      {}, nn::recurrent_step(to_parameter<nn::Cell>(given[0]), given[1].operand(),
                             to_weights(given[2], given[3])[0], to_state(given[4], given[5])));
}

}  // namespace

void define_recurrent_functions(PyObject* module) {
  define(module, Placement::function,
         {.name = "_recurrent",
          .signature =
              "kind, x, weights, has_biases, hidden, cell, bidirectional, batch_first, dropout",
          .documentation = "brazen.nn.LSTM and its kin.",
          .record_several = record_recurrent});
  define(module, Placement::function,
         {.name = "_recurrent_step",
          .signature = "kind, x, weights, has_biases, hidden, cell",
          .documentation = "brazen.nn.LSTMCell and its kin.",
          .record_several = record_step});
}

}  // namespace brazen::python
