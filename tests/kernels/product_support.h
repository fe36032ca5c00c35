// Operands for the tests of products, and the checks that those tests share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "kernels/cpu/products/products.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

// An array that ends where memory does, so that reading past it is a fault.
class Values {
 public:
  Values(DType dtype, int64_t count);
  // Integers take their whole range, and floats are between -1 and 1.
  static Values random(DType dtype, int64_t count);

  void* data(int64_t index = 0) const { return data_ + index * item_size(dtype_); }
  DType dtype() const { return dtype_; }
  int64_t count() const { return count_; }
  std::size_t bytes() const { return count_ * item_size(dtype_); }
  double operator[](int64_t index) const;
  std::vector<double> all() const;
  bool operator==(const Values& other) const;  // bit for bit

 private:
  DType dtype_;
  int64_t count_;
  std::shared_ptr<void> mapping_;
  std::byte* data_;
};

// A sum that carries its rounding errors along, and the sum of its terms' magnitudes.
struct Expected {
  double sum = 0;
  double error = 0;
  double magnitude = 0;

  void add(double term);
};

Expected dot(const double* left, const double* right, int64_t depth, double bias);

std::mt19937& generator();
// From `low` to `high`, both included.
int64_t random_between(int64_t low, int64_t high);

DType accumulator_of(DType dtype);

// Integers must be equal once wrapped. A float may be off by a few roundings of its accumulator,
// relative to the magnitude, and by one of a half result.
testing::AssertionResult matches(const Values& result, const std::vector<Expected>& expected);

// Computes the rows in random runs, out of order, and checks that each writes only its own.
testing::AssertionResult has_same_rows(const RowSource& source, int64_t rows, const void* left,
                                       const Values& whole);

// Runs `check` with every table of routines that this machine can run.
void with_each_instruction_set(const std::function<void()>& check);

}  // namespace brazen::cpu
