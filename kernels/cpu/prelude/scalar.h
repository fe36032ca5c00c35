// The element types of generated kernels. The prelude includes no system header, because parsing
// one takes longer than compiling a kernel.
#pragma once

namespace brazen::prelude {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = __INT64_TYPE__;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = __UINT64_TYPE__;
using f32 = float;
using f64 = double;

// Storage only. In registers a half type is float32 and a bool is a mask.
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct b8 {
  u8 bits;  // 0 or 1
};

}  // namespace brazen::prelude
