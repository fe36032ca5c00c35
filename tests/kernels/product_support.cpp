#include "tests/kernels/product_support.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace brazen::cpu {
namespace {

constexpr int kUnwritten = 0x5a;

template <class T>
T item_at(const void* address) {
  T item;
  std::memcpy(&item, address, sizeof(item));
  return item;
}

double from_float16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const double size =
      std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

std::uint64_t random_bits(DType dtype) {
  const std::uint64_t bits = generator()();
  const double fraction = std::ldexp(static_cast<std::int32_t>(bits), -31);
  switch (dtype) {
    case DType::float16:
      return (bits & 0x83ff) | (11 + bits / 65536 % 4) << 10;
    case DType::bfloat16:
      return std::bit_cast<std::uint32_t>(static_cast<float>(fraction)) >> 16;
    case DType::float32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(fraction));
    case DType::float64:
      return std::bit_cast<std::uint64_t>(fraction / 1.1);
    default:
      return bits;
  }
}

}  // namespace

Values::Values(DType dtype, int64_t count) : dtype_(dtype), count_(count) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t usable = (bytes() + page - 1) / page * page;
  void* start =
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_.reset(start, [size = usable + page](void* address) { munmap(address, size); });
  data_ = static_cast<std::byte*>(start) + usable - bytes();
  mprotect(data_ + bytes(), page, PROT_NONE);
  std::memset(data_, kUnwritten, bytes());
}

Values Values::random(DType dtype, int64_t count) {
  Values values(dtype, count);
  const int size = item_size(dtype);
  for (int64_t index = 0; index < count; ++index) {
    const std::uint64_t bits = random_bits(dtype);
    std::memcpy(values.data_ + index * size, &bits, size);
  }
  return values;
}

double Values::operator[](int64_t index) const {
  switch (dtype_) {
    case DType::float16:
      return from_float16(item_at<std::uint16_t>(data(index)));
    case DType::bfloat16:
      return std::bit_cast<float>(std::uint32_t{item_at<std::uint16_t>(data(index))} << 16);
    case DType::float32:
      return item_at<float>(data(index));
    case DType::float64:
      return item_at<double>(data(index));
    case DType::int8:
      return item_at<std::int8_t>(data(index));
    default:
      return item_at<std::int32_t>(data(index));
  }
}

std::vector<double> Values::all() const {
  std::vector<double> values(count_);
  for (int64_t index = 0; index < count_; ++index) values[index] = (*this)[index];
  return values;
}

bool Values::operator==(const Values& other) const {
  return bytes() == other.bytes() && std::memcmp(data_, other.data_, bytes()) == 0;
}

void Expected::add(double term) {
  const double next = sum + term;
  const double taken = next - sum;
  error += (sum - (next - taken)) + (term - taken);
  sum = next;
  magnitude += term < 0 ? -term : term;
}

Expected dot(const double* left, const double* right, int64_t depth, double bias) {
  Expected expected;
  for (int64_t k = 0; k < depth; ++k) expected.add(left[k] * right[k]);
  expected.add(bias);
  return expected;
}

std::mt19937& generator() {
  static std::mt19937 instance;
  return instance;
}

int64_t random_between(int64_t low, int64_t high) {
  return std::uniform_int_distribution<int64_t>(low, high)(generator());
}

DType accumulator_of(DType dtype) {
  if (!is_float(dtype)) return DType::int32;
  return dtype == DType::float64 ? dtype : DType::float32;
}

testing::AssertionResult matches(const Values& result, const std::vector<Expected>& expected) {
  const DType dtype = result.dtype();
  const double rounding = dtype == DType::float64 ? 0x1p-53 : 0x1p-24;
  for (int64_t index = 0; index < result.count(); ++index) {
    auto [sum, error, magnitude] = expected.at(index);
    sum += error;
    double tolerance = 16 * rounding * magnitude;
    if (dtype == DType::float16) tolerance += std::max(0x1p-11 * std::abs(sum), 0x1p-25);
    if (dtype == DType::bfloat16) tolerance += 0x1p-8 * std::abs(sum);
    if (dtype == DType::int32) {
      sum = static_cast<std::int32_t>(static_cast<int64_t>(sum));
      tolerance = 0;
    }
    if (!(std::abs(result[index] - sum) <= tolerance)) {
      return testing::AssertionFailure()
             << "element " << index << " is " << result[index] << ", not " << sum;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult has_same_rows(const RowSource& source, int64_t rows, const void* left,
                                       const Values& whole) {
  const int64_t quantum = source.row_quantum();
  const int64_t row_bytes = static_cast<int64_t>(whole.bytes()) / rows;
  for (int64_t end = rows; end > 0;) {
    const int64_t first =
        std::max<int64_t>(end - random_between(1, rows / 2 + 1), 0) / quantum * quantum;
    const Values part(whole.dtype(), whole.count());
    const Values wanted(whole.dtype(), whole.count());
    const int64_t start = first * whole.count() / rows;
    std::memcpy(wanted.data(start), whole.data(start), (end - first) * row_bytes);
    source.compute(first, end, left, part.data());
    if (part != wanted) return testing::AssertionFailure() << "rows " << first << " to " << end;
    end = first;
  }
  return testing::AssertionSuccess();
}

void with_each_instruction_set(const std::function<void()>& check) {
  for (const Routines& routines : supported_routines()) {
    SCOPED_TRACE(routines.name);
    const RoutinesScope scope(routines);
    check();
  }
}

}  // namespace brazen::cpu
