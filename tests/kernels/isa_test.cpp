#include "kernels/cpu/isa.h"

#include <gmock/gmock.h>

#include <array>
#include <fstream>
#include <iterator>
#include <set>

#include "core/error.h"

namespace brazen::cpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::ThrowsMessage;

constexpr std::array kUpToAvx2 = {Isa::baseline, Isa::avx2};

TEST(Isa, DefaultsToTheBestAndObeysARequest) {
  EXPECT_EQ(choose_isa("", kUpToAvx2), Isa::avx2);
  EXPECT_EQ(choose_isa("baseline", kUpToAvx2), Isa::baseline);
}

TEST(Isa, ABadRequestListsTheValidOnes) {
  for (const char* request : {"avx512", "neon", "AVX2", "sse9"}) {
    EXPECT_THAT([&] { choose_isa(request, kUpToAvx2); },
                ThrowsMessage<ValueError>(AllOf(HasSubstr("BRAZEN_ISA"), HasSubstr(request),
                                                HasSubstr("baseline, avx2"))));
  }
}

TEST(Isa, WiderSetsIncludeTheNarrowerOnesFlags) {
  EXPECT_THAT(isa_flags(Isa::baseline), IsEmpty());
  EXPECT_THAT(isa_flags(Isa::avx2), IsSupersetOf({"-mavx2", "-mfma", "-mf16c", "-mbmi2"}));
  EXPECT_THAT(isa_flags(Isa::avx512), IsSupersetOf(isa_flags(Isa::avx2)));
  EXPECT_THAT(isa_flags(Isa::avx512), Contains("-mavx512bw"));
}

#ifdef __x86_64__
TEST(Isa, DetectionAgreesWithTheOperatingSystem) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  const std::set<std::string> words(std::istream_iterator<std::string>(cpuinfo), {});
  std::vector<Isa> expected = {Isa::baseline};
  if (words.contains("avx2") && words.contains("bmi2")) expected.push_back(Isa::avx2);
  if (words.contains("avx512bw") && words.contains("avx512vl")) expected.push_back(Isa::avx512);
  EXPECT_EQ(supported_isas(), expected);
  EXPECT_EQ(has(Extension::avx_vnni), words.contains("avx_vnni"));
  EXPECT_EQ(has(Extension::avx512_vnni), words.contains("avx512_vnni"));
  EXPECT_EQ(has(Extension::avx512_bfloat16), words.contains("avx512_bf16"));
  EXPECT_EQ(has(Extension::avx512_popcount), words.contains("avx512_vpopcntdq"));
}
#endif

TEST(Isa, TheCacheSizeIsInBytes) {
  EXPECT_GE(last_level_cache_bytes(), 128U << 10);
  EXPECT_LE(last_level_cache_bytes(), 2048U << 20);
}

}  // namespace
}  // namespace brazen::cpu
