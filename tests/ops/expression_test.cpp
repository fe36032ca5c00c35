#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "brazen/brazen.h"
#include "ops/expression/source.h"
#include "ops/syntax/tree.h"

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

expression::Program translated(std::string_view text, std::string_view header = "") {
  return expression::translate(
      {header, text, {{"x", DType::float32}, {"n", DType::int32}}, DType::float32, DType::float32});
}

std::string repeated(std::string_view part, int count) {
  std::string text;
  for (int copy = 0; copy < count; ++copy) text += part;
  return text;
}

TEST(Elementwise, TakesArraysAndScalarsAndHasTheUsersGradient) {
  const Elementwise leaky("x > 0 ? x : x * slope", "x, slope",
                          {.grad = {{"x", "out > 0 ? dout : dout * slope"}}});
  const Array x = asarray({-2.0F, 3.0F});
  const Array y = leaky(x, 0.25);
  EXPECT_THAT(to_vector<float>(y), ElementsAre(-0.5, 3));
  EXPECT_THAT(to_vector<float>(grad(y, x)), ElementsAre(0.25, 1));
  EXPECT_THAT([&] { leaky(x); }, ThrowsMessage<TypeError>(HasSubstr("2 arguments (x, slope)")));
}

TEST(Elementwise, ACompileErrorNamesTheLineThatMadeTheOp) {
  const std::string line = "expression_test.cpp:" + std::to_string(__LINE__ + 1);
  const Elementwise broken("x + missing", "x");
  EXPECT_THAT([&] { broken(1.0); }, ThrowsMessage<CompileError>(HasSubstr(line)));
}

TEST(Elementwise, ThreadsMayMakeTheFirstCallTogether) {
  const Elementwise count("__builtin_popcount(n)", "n");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int bits = 0; bits < 4; ++bits) {
    threads.emplace_back([&, bits] { EXPECT_EQ(item<int>(count((1 << bits) - 1)), bits); });
  }
}

TEST(Translation, SharesRepeatedWorkAndFoldsConstants) {
  EXPECT_EQ(translated("exp(x) / exp(x)").size(), 3);
  EXPECT_EQ(translated("7 / 2 == 3 ? x : exp(x)").size(), 1);
}

TEST(Translation, RefusesEveryKindOfDeepNesting) {
  EXPECT_NO_THROW(translated(repeated("(", 250) + "x" + repeated(")", 250)));
  for (const char* part : {"(", "- ", "(T)", "x + ", "n ? x : ", "exp(", "n || n && (", "x["}) {
    EXPECT_THROW(translated(repeated(part, 100'000) + "x"), ValueError) << part;
  }
  for (const char* part : {"{", "if (n) ", "if (n) x = 1; else ", "while (n) ", "for ("}) {
    EXPECT_THROW(translated("x", "T f(T x, int n) {" + repeated(part, 100'000)), ValueError)
        << part;
  }
}

TEST(Translation, LeavesToTheCompilerWhatItCannotUnroll) {
  std::string doubling = "T f0(T x) { return x; }";
  for (int level = 1; level <= 60; ++level) {
    doubling += fmt::format("T f{0}(T x) {{ return f{1}(x) + f{1}(x + 1); }}", level, level - 1);
  }
  EXPECT_THROW(translated("f60(x)", doubling), syntax::Unsupported);
  for (const char* header : {
           "T f(T x) { while (true) {} }",
           "T f(T x) { while (x > 1) x /= 2; return x; }",
           "T f(T x) { return x > 1 ? f(x / 2) : x; }",
           "int f(int n) { return 1; } T f(double x) { return 2; }",
           "T f(T x) { static const T first = x; return first; }",
           "T f(T x) { const T& same = x; x = 2; return same; }",
           "T total = 0; T f(T x) { total += x; return total; }",
           "const T table[2] = {1, 2}; T f(T x) { return table[2]; }",
           "#define f(x) f(x)",
           "#if 0\nT f(T x) { return x; }\n#endif",
       }) {
    EXPECT_THROW(translated("f(x)", header), syntax::Unsupported) << header;
  }
}

TEST(Translation, CutsTokensWhereACompilerDoes) {
  std::vector<std::string_view> texts;
  for (const syntax::Token& token : syntax::tokenize("R\"(\")\" .5e-3f-1 // \\\\\n x\n<<= /*")) {
    texts.push_back(token.text);
  }
  EXPECT_THAT(texts, testing::ElementsAre("R\"(\")\"", ".5e-3f", "-", "1", "<<=", "/", "*", ""));
}

// Replaces, drops or repeats a few tokens or bytes.
std::string mutated(std::string text, std::mt19937& random) {
  const std::string original = text;
  const std::vector<syntax::Token> tokens = syntax::tokenize(original);
  const auto any_token = [&] { return tokens[random() % tokens.size()].text; };
  for (auto edits = random() % 3; edits > 0; --edits) {
    const std::string_view target = any_token();
    const std::size_t place = std::min<std::size_t>(target.data() - original.data(), text.size());
    const auto choice = random() % 8;
    if (choice == 0) {
      text.insert(random() % (text.size() + 1), 1, static_cast<char>(random()));
    } else {
      text.replace(place, choice == 1 ? 0 : target.size(), choice == 2 ? "" : any_token());
    }
  }
  return text;
}

TEST(Translation, OfDamagedSourceIsAWellTypedProgramOrARefusal) {
  const std::string text =
      "n % 3 && !x ? f(x, n) / 0x1p2f : (long)n << 2 | ~k[1] + int(pow(x, 2e0))";
  const std::string header =
      "#include <cmath>\n#define HALF(a, b) (a / b)\n#define ONE 1\n"
      "constexpr int k[] = {1, 0b10, 3u}; /* a */ // b\n"
      "template <class F> auto f(F x, const int& n) { F y = std::max(x, F(n)), z;\n"
      "  for (int i = 0; i < 3; ++i) { if (y > k[i]) return -y; else y *= 1.5; z = HALF(y, k[n]) - "
      "ONE; }\n"
      "  return static_cast<F>(z); }";
  std::mt19937 random(1);  // NOLINT(*-msc*, *-random-generator-seed)
  int accepted = 0;
  constexpr int kRounds = 20'000;
  for (int round = 0; round < kRounds; ++round) {
    const std::string own_text = mutated(text, random);
    const std::string own_header = mutated(header, random);
    expression::Program program;
    try {
      program = translated(own_text, own_header);
    } catch (const syntax::Unsupported&) {
      continue;
    }
    ++accepted;
    for (int place = 0; place < std::ssize(program); ++place) {
      const auto& operands = program[place].operands;
      for (const int operand : std::span(operands).subspan(program[place].op == Op::where)) {
        ASSERT_LT(operand, place) << own_text << own_header;
        ASSERT_EQ(program[operand].dtype, program[operands.back()].dtype) << own_text << own_header;
      }
    }
  }
  EXPECT_GT(accepted, kRounds / 10);
  EXPECT_LT(accepted, kRounds / 2);
}

}  // namespace
}  // namespace brazen
