// Recurrent layers, with PyTorch's layouts and order of gates.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ops/operand.h"

namespace brazen::nn {

// The first two are a plain RNN's, by its activation.
enum class Cell : std::uint8_t { tanh, relu, gru, lstm };

// Those of one direction of one layer. Each has `hidden size` rows for each gate.
struct RecurrentWeights {
  Array input;
  Array hidden;
  std::optional<Array> input_bias{};
  std::optional<Array> hidden_bias{};
};

struct RecurrentState {
  Array hidden;
  std::optional<Array> cell{};  // only an LSTM has one
};

struct RecurrentOptions {
  bool bidirectional = false;
  bool batch_first = false;
  double dropout = 0;  // of the output of each layer but the last
};

struct RecurrentResult {
  Array output;
  RecurrentState state;
};

// `x` is (length, batch, features) or (length, features). The weights go by layer and then by
// direction, as does the first axis of a state, which is zeros by default. Time and memory are
// linear in the length, and there is no second derivative.
RecurrentResult recurrent(Cell cell, const Operand& x, std::span<const RecurrentWeights> weights,
                          const std::optional<RecurrentState>& state = {},
                          const RecurrentOptions& options = {});

// One step, from (batch, features) or (features).
RecurrentState recurrent_step(Cell cell, const Operand& x, const RecurrentWeights& weights,
                              const std::optional<RecurrentState>& state = {});

}  // namespace brazen::nn
