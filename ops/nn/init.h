// Initialisers. Each gives `x` new values in its own dtype, as `update` does, so with no history,
// and returns it. The random ones need a float array.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/operand.h"

namespace brazen::nn::init {

Array constant(const Array& x, const Scalar& value);
Array eye(const Array& x);
Array uniform(const Array& x, double low = 0, double high = 1);
Array normal(const Array& x, double mean = 0, double deviation = 1);
// The normal distribution, given that it is from `low` to `high`.
Array truncated_normal(const Array& x, double mean = 0, double deviation = 1, double low = -2,
                       double high = 2);
// The rows or the columns, whichever are fewer, are orthogonal. Later axes count as columns.
Array orthogonal(const Array& x, double gain = 1);

// Of weights (out, in, ...): how many inputs an output has, the reverse, or the mean of the two.
enum class Fan : std::uint8_t { in, out, mean };

// With a standard deviation of gain / sqrt(fan): Kaiming's, or with Fan::mean Xavier's.
Array scaled_uniform(const Array& x, double gain = 1, Fan fan = Fan::in);
Array scaled_normal(const Array& x, double gain = 1, Fan fan = Fan::in);

// What keeps the variance through a function, by its name in PyTorch. The slope is leaky_relu's.
double calculate_gain(std::string_view nonlinearity, std::optional<double> slope = {});

}  // namespace brazen::nn::init
