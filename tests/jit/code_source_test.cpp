// The passes over a code op's source, on text that nobody would write.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "core/error.h"
#include "jit/code/hoisting.h"
#include "jit/code/split.h"
#include "jit/code/unit.h"

namespace brazen::jit {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kPieces =
    "( ) ( ) { } { } [ ] < > <<< >>> >>>( , , ; ; = : :: * & ... ## \n \n \\\n \" ' /* */ // R\"( "
    ")\" "
    "@ @in0( @out( @alias( @ARGS @ARGS_DEF @PRECALC in0 out_p x k k( T 1'0 \n#define \n#include "
    "\n#if "
    "\n#endif \n#pragma \n# __global__ __device__ __host__ void int const constexpr template "
    "struct "
    "namespace extern operator public sizeof using __launch_bounds__( else";

std::string random_source(std::mt19937& random) {
  static const auto pieces =
      std::ranges::to<std::vector<std::string>>(std::views::split(kPieces, ' '));
  // Most samples use few pieces, so that they get past the first refusal.
  std::vector<std::string> chosen;
  std::ranges::sample(pieces, std::back_inserter(chosen), 4 + static_cast<int>(random() % 30),
                      random);
  std::string text;
  for (auto count = random() % 40; count > 0; --count) {
    text += chosen[random() % chosen.size()] + (random() % 4 == 0 ? "" : " ");
  }
  return text;
}

auto line_count(std::string_view text) { return std::ranges::count(text, '\n'); }

TEST(CodeSource, RandomTextKeepsItsLinesOrIsRefused) {
  const CodeSignature signature{{{DType::float32, 2}, {DType::int8, 1}}, 1};
  std::mt19937 random(0);  // NOLINT(*-msc32-c, *-msc51-cpp, *-random-generator-seed)
  int accepted = 0;
  const int rounds = 20'000;
  for (int round = 0; round < rounds; ++round) try {
      const std::string source = random_source(random);
      SCOPED_TRACE(source);
      ASSERT_EQ(join(tokenize(source, "")), source);
      const std::string expanded = Macros(signature).expand(source, "");
      DeclarationFinder finder;
      const Hoisted hoisted = hoist(expanded, "", finder);
      for (const std::string& text :
           {expanded, hoisted.file_scope, hoisted.body, device_copy(expanded, "", finder),
            host_copy(expanded, "", finder)}) {
        ASSERT_EQ(line_count(text), line_count(source)) << text;
      }
      const CodeUnit unit({"", {"header", source}, {"body", source}, {}}, signature);
      unit.text_for(Reader::launcher, unit.mentions());
      ++accepted;
    } catch (const ValueError&) {  // NOLINT(bugprone-empty-catch)
    }
  EXPECT_GT(accepted, rounds / 5);
  EXPECT_LT(accepted, rounds);
}

TEST(CodeSource, CommentsAndStringsAreNotCode) {
  const std::string source = R"cuda(
    // __global__ void a() { k<<<1, 1>>>(); \
       still a comment {
    /* } k<<<1 */ const char* text = "__global__ \" k<<<1, 1>>>() }";
    const char* raw = R"x( )" { )x"; const char brace = '{'; const int big = 1'000;
  )cuda";
  DeclarationFinder finder;
  EXPECT_EQ(host_copy(source, "", finder), source);
  EXPECT_EQ(device_copy(source, "", finder), source);
}

TEST(CodeSource, EachSideLosesTheOthersCode) {
  const std::string source = R"(
    struct Pair { int first; void on_host() { host_only(); } __device__ int get() { return device_only(); } };
    std::vector<int> host_only_list;
    template <class T> __global__ void k(T* x, int (*f)(int), const T, float y[2] = nullptr) { device_only(); }
    void run() { k<float><<<1, 2>>>(host_only()); }
  )";
  DeclarationFinder finder;
  EXPECT_THAT(
      device_copy(source, "", finder),
      AllOf(HasSubstr("int first;"), HasSubstr("return device_only"), Not(HasSubstr("host_only"))));
  EXPECT_THAT(host_copy(source, "", finder),
              AllOf(testing::ContainsRegex(R"(\(x, f, unnamed[0-9]+, y\))"),
                    HasSubstr("Configuration(1, 2), k<float>"), Not(HasSubstr("device_only"))));
}

}  // namespace
}  // namespace brazen::jit
