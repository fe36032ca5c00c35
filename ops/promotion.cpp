#include "ops/promotion.h"

#include <utility>

#include "core/flags.h"
#include "ops/recording.h"

namespace brazen {
namespace {

int casting_rank(DType dtype) {
  if (dtype == DType::boolean) return 0;
  if (is_inexact(dtype)) return is_complex(dtype) ? 4 : 3;
  return info(dtype).kind == Kind::unsigned_integer ? 1 : 2;
}

DType smallest_signed_holding(DType unsigned_dtype) {
  switch (unsigned_dtype) {
    case DType::uint8:
      return DType::int16;
    case DType::uint16:
      return DType::int32;
    case DType::uint32:
      return DType::int64;
    default:
      return DType::float64;
  }
}

}  // namespace

DType default_float() {
  const DType dtype = flags().default_float;
  if (!is_float(dtype)) fail<ValueError>("default_float is {}, not a float dtype", name(dtype));
  return dtype;
}

DType promote_types(DType first, DType second) {
  if (first == second) return first;
  if (info(first).kind == info(second).kind) {
    if (is_half(first) && is_half(second)) return DType::float32;
    return item_size(first) > item_size(second) ? first : second;
  }
  if (casting_rank(first) > casting_rank(second)) std::swap(first, second);
  if (first == DType::float64) return DType::complex128;
  if (first == DType::boolean || is_inexact(second)) return second;
  return item_size(second) > item_size(first) ? second : smallest_signed_holding(first);
}

DType promote_types(DType dtype, const Scalar& scalar) {
  if (scalar.is_float()) return float_type(dtype);
  if (scalar.is_complex()) return complex_type(float_type(dtype));
  return dtype == DType::boolean && !scalar.is_bool() ? DType::int64 : dtype;
}

// Pairwise promotion depends on the order once floats win over integers: int64 and uint64 meet in
// float64, though a float32 wins over each. So the floats, if there are any, decide alone.
DType common_type(std::span<const Array> arrays) {
  DType floats = DType::boolean;
  DType others = DType::boolean;
  for (const Array& array : arrays) {
    DType& common = is_inexact(array.dtype()) ? floats : others;
    common = promote_types(common, array.dtype());
  }
  return is_inexact(floats) ? floats : others;
}

bool can_cast_same_kind(DType from, DType to) { return casting_rank(from) <= casting_rank(to); }

}  // namespace brazen
