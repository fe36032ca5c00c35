#include "tests/kernels/prelude/harness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include "kernels/cpu/isa.h"

namespace brazen::prelude::testing {

#if defined(__x86_64__)
#define FOR_EACH_ISA(action) action(baseline) action(avx2) action(avx512)
#else
#define FOR_EACH_ISA(action) action(neon)
#endif
#define DECLARE_PROBES(isa)                                                      \
  int add_##isa##_1(AddProbe), add_##isa##_2(AddProbe), add_##isa##_4(AddProbe), \
      add_##isa##_8(AddProbe);
FOR_EACH_ISA(DECLARE_PROBES)

namespace {

struct Format {
  const char* name;
  int bytes;
  int fraction_bits;  // zero for integers

  int bias() const { return (1 << (8 * bytes - fraction_bits - 2)) - 1; }
};

const Format& format_of(Type type) {
  static constexpr Format kFormats[] = {
      {"b8", 1, 0},   {"i8", 1, 0},   {"i16", 2, 0}, {"i32", 4, 0}, {"i64", 8, 0},
      {"u8", 1, 0},   {"u16", 2, 0},  {"u32", 4, 0}, {"u64", 8, 0}, {"f16", 2, 10},
      {"bf16", 2, 7}, {"f32", 4, 23}, {"f64", 8, 52}};
  return kFormats[static_cast<int>(type)];
}

std::vector<Variant> registry;

void register_probes(cpu::Isa isa, const char* name,
                     std::initializer_list<int (*)(AddProbe)> builds) {
  const auto supported = cpu::supported_isas();
  if (std::find(supported.begin(), supported.end(), isa) == supported.end()) return;
  for (const auto add_probes : builds) {
    std::size_t index = registry.size();
    const int lanes = add_probes([](const Probe& probe) { registry.push_back({probe, "", 0}); });
    for (; index < registry.size(); ++index) {
      registry[index].isa = name;
      registry[index].lanes = lanes;
    }
  }
}

Real value_of(Type type, u64 bits) {
  const Format& format = format_of(type);
  const int unused = 64 - 8 * format.bytes;
  if (type == Type::kF64) return std::bit_cast<f64>(bits);
  if (type == Type::kF32) return std::bit_cast<f32>(static_cast<u32>(bits));
  if (type == Type::kBf16) return value_of(Type::kF32, bits << 16);
  if (type == Type::kF16) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const int fraction = static_cast<int>(bits & 1023);
    Real value = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -value : value;
  }
  if (is_signed(type)) return static_cast<i64>(bits << unused) >> unused;
  return bits << unused >> unused;
}

u64 storage_bits(Type type, Real value) {
  if (type == Type::kF64) return std::bit_cast<u64>(static_cast<f64>(value));
  if (type == Type::kF32) return std::bit_cast<u32>(static_cast<f32>(value));
  if (type == Type::kBf16) return storage_bits(Type::kF32, value) >> 16;
  if (type == Type::kF16) {
    const u64 sign = std::signbit(value) ? 0x8000 : 0;
    if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
    const Real step = spacing(type, value);
    return sign | static_cast<u64>((std::ilogb(step) + 24) * 1024 + std::fabs(value) / step);
  }
  return static_cast<u64>(static_cast<__int128>(value));
}

}  // namespace

std::vector<Variant> variants(std::string_view name) {
#define REGISTER_PROBES(isa)           \
  register_probes(cpu::Isa::isa, #isa, \
                  {add_##isa##_1, add_##isa##_2, add_##isa##_4, add_##isa##_8});
  if (registry.empty()) {
    FOR_EACH_ISA(REGISTER_PROBES)
  }
  std::vector<Variant> found;
  for (const Variant& variant : registry) {
    if (variant.name == name) found.push_back(variant);
  }
  EXPECT_FALSE(found.empty()) << "no probe is called " << name;
  return found;
}

std::string describe(const Variant& variant) {
  return std::string(variant.name) + " " + format_of(variant.input).name + " -> " +
         format_of(variant.output).name + ", " + variant.isa + " x" + std::to_string(variant.lanes);
}

int size_of(Type type) { return format_of(type).bytes; }
bool is_float(Type type) { return type >= Type::kF16; }
bool is_signed(Type type) { return type >= Type::kI8 && type <= Type::kI64; }

Real spacing(Type type, Real value) {
  const Format& format = format_of(type);
  return std::ldexp(1.0L, std::max(std::ilogb(value), 1 - format.bias()) - format.fraction_bits);
}

Real nearest(Type type, Real value) {
  if (type == Type::kB8) return value != 0 ? 1 : 0;
  if (size_of(type) > 2 || !is_float(type)) return value_of(type, storage_bits(type, value));
  if (!std::isfinite(value)) return value;
  const Real step = spacing(type, value);
  const Real rounded = std::rint(value / step) * step;
  return std::ilogb(rounded) > format_of(type).bias() ? rounded * INFINITY : rounded;
}

bool identical(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

std::vector<char> encode(Type type, const Reals& values) {
  const std::size_t size = size_of(type);
  std::vector<char> bytes(values.size() * size);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const u64 bits = storage_bits(type, values[index]);
    std::memcpy(&bytes[index * size], &bits, size);
  }
  return bytes;
}

Reals decode(Type type, const std::vector<char>& bytes) {
  const std::size_t size = size_of(type);
  Reals values(bytes.size() / size);
  for (std::size_t index = 0; index < values.size(); ++index) {
    u64 bits = 0;
    std::memcpy(&bits, &bytes[index * size], size);
    values[index] = value_of(type, bits);
  }
  return values;
}

std::vector<char> run(const Variant& variant, const std::vector<char>& a,
                      const std::vector<char>& b) {
  const std::size_t in = size_of(variant.input);
  const std::size_t out = size_of(variant.output);
  const std::size_t count = a.size() / in;
  std::vector<char> result(count * out);
  for (std::size_t first = 0; first < count; first += variant.lanes) {
    const int live = static_cast<int>(std::min<std::size_t>(variant.lanes, count - first));
    variant.run(&a[first * in], &b[first * in], &result[first * out], live);
  }
  return result;
}

Reals special_values(Type type) {
  Reals magnitudes = {0, 1, 2, 3, 7, 8, 10, 15, 16, 31, 32, 63, 64, 300};
  const Format& format = format_of(type);
  if (is_float(type)) {
    const Real largest = std::ldexp(2 - spacing(type, 1), format.bias());
    const Real smallest = spacing(type, 0);
    magnitudes.insert(magnitudes.end(),
                      {0.1L, 0.5L, 1.5L, 2.5L, 1 - spacing(type, 0.5), 1 + spacing(type, 1),
                       smallest, 3 * smallest, std::ldexp(smallest, format.fraction_bits), largest,
                       1 / spacing(type, 1) - 0.5L, 1 / spacing(type, 1) + 1, INFINITY, NAN});
  } else {
    const Real half_range = std::ldexp(1.0L, 8 * format.bytes - 1);
    magnitudes.insert(magnitudes.end(), {half_range - 1, half_range, 0x1p51L - 1, 0x1p53L + 1});
  }
  Reals values;
  for (const Real magnitude : magnitudes) {
    values.insert(values.end(), {nearest(type, magnitude), nearest(type, -magnitude)});
  }
  return values;
}

Reals random_bits(Type type, int count, int seed) {
  std::mt19937_64 engine(seed);
  Reals values(count);
  for (Real& value : values) {
    // Integers of every length, not only long ones.
    const auto bits = static_cast<i64>(engine()) >> (is_float(type) ? 0 : engine() % 64);
    value = value_of(type, type == Type::kB8 ? bits & 1 : bits);
  }
  return values;
}

Reals uniform(Type type, Real low, Real high, int count, int seed) {
  std::mt19937_64 engine(seed);
  Reals values(count);
  for (Real& value : values) value = nearest(type, low + (high - low) * (engine() * 0x1p-64L));
  return values;
}

void Operands::append(const Reals& more_a, const Reals& more_b) {
  a.insert(a.end(), more_a.begin(), more_a.end());
  b.insert(b.end(), more_b.begin(), more_b.end());
}

Operands awkward_pairs(Type type) {
  Operands operands;
  const Reals specials = special_values(type);
  for (const Real a : specials) operands.append(Reals(specials.size(), a), specials);
  operands.append(random_bits(type, 1000, 1), random_bits(type, 1000, 2));
  operands.append(uniform(type, -1e7, 1e7, 499, 3), uniform(type, -9, 9, 499, 4));
  return operands;
}

void expect_exact(std::string_view name, const Reference& reference,
                  const std::function<Operands(Type)>& operands_for, bool integers_only) {
  std::map<Type, std::map<Type, std::vector<Variant>>> by_types;
  for (const Variant& variant : variants(name)) {
    if (integers_only && is_float(variant.input)) continue;
    by_types[variant.input][variant.output].push_back(variant);
  }
  for (const auto& [input, by_output] : by_types) {
    const Operands operands = operands_for(input);
    const auto a = encode(input, operands.a);
    const auto b = encode(input, operands.b);
    for (const auto& [output, builds] : by_output) {
      Reals expected(operands.a.size());
      for (std::size_t index = 0; index < expected.size(); ++index) {
        expected[index] =
            nearest(output, reference(builds[0], operands.a[index], operands.b[index]));
      }
      const auto expected_bytes = encode(output, expected);
      for (const Variant& variant : builds) {
        const auto bytes = run(variant, a, b);
        if (bytes == expected_bytes) continue;
        // NaN payloads may differ.
        const Reals actual = decode(output, bytes);
        const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin(), identical);
        if (wrong.first == actual.end()) continue;
        const auto index = wrong.first - actual.begin();
        ADD_FAILURE() << describe(variant) << " of " << operands.a[index] << ", "
                      << operands.b[index] << " gave " << *wrong.first << ", not " << *wrong.second;
      }
    }
  }
}

}  // namespace brazen::prelude::testing
