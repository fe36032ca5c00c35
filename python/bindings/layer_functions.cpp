#include <array>

#include "ops/nn/activations.h"
#include "ops/nn/dropout.h"
#include "ops/nn/embedding.h"
#include "ops/nn/init.h"
#include "ops/nn/norms.h"
#include "ops/nn/pooling.h"
#include "ops/nn/resizing.h"
#include "python/bindings/typed_functions.h"

namespace brazen::python {

template <>
struct Spelling<nn::Gelu> {
  static constexpr std::string_view kWhat = "approximate";
  static constexpr std::array kNames = {"none", "tanh"};
};
template <>
struct Spelling<nn::Interpolation> {
  static constexpr std::string_view kWhat = "mode";
  static constexpr std::array kNames = {"nearest", "nearest-exact", "linear", "cubic", "area"};
};
template <>
struct Spelling<Border> {
  static constexpr std::string_view kWhat = "a mode other than 'constant'";
  static constexpr std::array kNames = {"replicate", "reflect", "symmetric", "circular"};
};
template <>
struct Spelling<nn::init::Fan> {
  static constexpr std::string_view kWhat = "mode";
  static constexpr std::array kNames = {"fan_in", "fan_out", "fan_avg"};
};

namespace {

const Array& written(const Argument& given) {
  if (!is_array(given.object())) {
    fail<TypeError>("needs a brazen array to write to, got {}; pass the array, not its .data",
                    type_name(given.object()));
  }
  return array_of(given.object());
}

template <auto kNorm>
Array record_norm(const Arguments& given) {
  return kNorm(
      given[0].operand(), given[1].shape(),
      {given[2].optional_array(), given[3].optional_array(), to_parameter<double>(given[4])});
}

Array group_norm(const Operand& x, const Shape& groups, const nn::NormOptions& options) {
  if (groups.rank() != 1) fail<TypeError>("num_groups must be an integer");
  return nn::group_norm(x, groups[0], options);
}

template <auto kNorm>
Array record_channel_norm(const Arguments& given) {
  if (given[1].is_none() != given[2].is_none()) {
    fail<ValueError>("needs both running_mean and running_var, or neither");
  }
  const bool training = given[5].flag();
  // An update of a copy would be lost.
  const auto statistic = [&](const Argument& argument) {
    return training ? written(argument) : argument.array();
  };
  std::optional<nn::RunningStatistics> running;
  if (!given[1].is_none()) {
    running = {statistic(given[1]), statistic(given[2]), to_parameter<double>(given[6])};
  }
  return kNorm(
      given[0].operand(), running, training,
      {given[3].optional_array(), given[4].optional_array(), to_parameter<double>(given[7])});
}

template <auto kPool>
Array record_pool(const Arguments& given) {
  return kPool(given[0].operand(), to_parameter<int>(given[1]),
               {.kernel = given[2].shape(),
                .stride = given[3].is_none() ? Shape() : given[3].shape(),
                .padding = given[4].shape(),
                .dilation = given[5].shape(),
                .ceil_mode = given[6].flag(),
                .count_include_pad = given[7].flag(),
                .divisor = given[8].optional_integer()});
}

Array record_interpolate(const Arguments& given) {
  const Reference factors = own(PySequence_Tuple(given[2].object()));
  std::vector<double> scale(PyTuple_GET_SIZE(factors.get()));
  for (Py_ssize_t at = 0; at < std::ssize(scale); ++at) {
    scale[at] = to_scalar(PyTuple_GET_ITEM(factors.get(), at)).as<double>();
  }
  return nn::interpolate(given[0].operand(), {.size = given[1].shape(),
                                              .scale = std::move(scale),
                                              .mode = to_parameter<nn::Interpolation>(given[3]),
                                              .align_corners = given[4].flag(),
                                              .recompute_scale = given[5].flag()});
}

template <auto kInitialiser>
PyObject* initialise(const Arguments& given) {
  call_with<1>(kInitialiser, given, written(given[0]));
  return Py_NewRef(given[0].object());
}

PyObject* respond_with_gain(const Arguments& given) {
  return PyFloat_FromDouble(nn::init::calculate_gain(
      given[0].text("None"), to_parameter<std::optional<double>>(given[1])));
}

}  // namespace

void define_layer_functions(PyObject* module) {
  constexpr std::string_view kChannelNorm = "x, mean, var, weight, bias, training, momentum, eps";
  constexpr std::string_view kMaxPool = "x, rank, kernel, stride, padding, dilation, ceil_mode";
  constexpr std::string_view kAvgPool =
      "x, rank, kernel, stride, padding, dilation, ceil_mode, count_include_pad, divisor";
  define_wrapped(
      module,
      {
          {"_gelu", "x, approximate", record_typed<nn::gelu>},
          {"_silu", "x", record_typed<nn::silu>},
          {"_mish", "x", record_typed<nn::mish>},
          {"_elu", "x, alpha", record_typed<nn::elu>},
          {"_selu", "x", record_typed<nn::selu>},
          {"_leaky_relu", "x, slope", record_typed<nn::leaky_relu>},
          {"_prelu", "x, slopes", record_typed<nn::prelu>},
          {"_hardtanh", "x, low, high", record_typed<nn::hardtanh>},
          {"_relu6", "x", record_typed<nn::relu6>},
          {"_hardsigmoid", "x", record_typed<nn::hardsigmoid>},
          {"_hardswish", "x", record_typed<nn::hardswish>},
          {"_softplus", "x, beta, threshold", record_typed<nn::softplus>},
          {"_logsigmoid", "x", record_typed<nn::logsigmoid>},
          {"_softsign", "x", record_typed<nn::softsign>},
          {"_glu", "x, axis", record_typed<nn::glu>},

          {"_batch_norm", kChannelNorm, record_channel_norm<nn::batch_norm>},
          {"_instance_norm", kChannelNorm, record_channel_norm<nn::instance_norm>},
          {"_group_norm", "x, groups, weight, bias, eps", record_norm<group_norm>},
          {"_layer_norm", "x, shape, weight, bias, eps", record_norm<nn::layer_norm>},
          {"_rms_norm", "x, shape, weight, eps", record_typed<nn::rms_norm>},
          {"_normalize", "x, p, axes, eps", record_typed<nn::normalize>},

          {"_max_pool", kMaxPool, record_pool<nn::max_pool>},
          {"_max_pool_indices", kMaxPool, record_pool<nn::max_pool_indices>},
          {"_avg_pool", kAvgPool, record_pool<nn::avg_pool>},
          {"_adaptive_max_pool", "x, size", record_typed<nn::adaptive_max_pool>},
          {"_adaptive_max_pool_indices", "x, size", record_typed<nn::adaptive_max_pool_indices>},
          {"_adaptive_avg_pool", "x, size", record_typed<nn::adaptive_avg_pool>},

          {"_interpolate", "x, size, scale, mode, align_corners, recompute", record_interpolate},
          {"_pad_last_axes", "x, widths, mode, value", record_typed<nn::pad_last_axes>},
          {"_pixel_shuffle", "x, factor", record_typed<nn::pixel_shuffle>},
          {"_pixel_unshuffle", "x, factor", record_typed<nn::pixel_unshuffle>},
          {"_dropout", "x, rank, p, training", record_typed<nn::channel_dropout>},
          {"_embedding", "indices, table, padding_index", record_typed<nn::embedding>},
          {"_one_hot", "labels, count", record_typed<nn::one_hot>},
      });
  define_wrapped(
      module,
      {
          {"_constant_", "x, value", initialise<nn::init::constant>},
          {"_eye_", "x", initialise<nn::init::eye>},
          {"_uniform_", "x, low, high", initialise<nn::init::uniform>},
          {"_normal_", "x, mean, std", initialise<nn::init::normal>},
          {"_trunc_normal_", "x, mean, std, low, high", initialise<nn::init::truncated_normal>},
          {"_orthogonal_", "x, gain", initialise<nn::init::orthogonal>},
          {"_scaled_uniform_", "x, gain, mode", initialise<nn::init::scaled_uniform>},
          {"_scaled_normal_", "x, gain, mode", initialise<nn::init::scaled_normal>},
          {"_calculate_gain", "nonlinearity, slope", respond_with_gain},
      });
}

}  // namespace brazen::python
