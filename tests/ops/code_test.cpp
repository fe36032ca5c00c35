#include <gmock/gmock.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(CodeOps, HaveThreeFormsAndGradients) {
  const Array x = asarray({1.0F, 2.0F});
  const Array y =
      code({2}, DType::float32, {x},
           {.cpu_src = R"(for (int i : {0, 1}) @out(i) = data["by"] * @in0(i);)",
            .cpu_grad_src = {R"(for (int i : {0, 1}) @out(i) = data["by"] * @dout(i);)"},
            .cpu_header = "#include <initializer_list>",
            .data = {{"by", 3}}});
  EXPECT_THAT(to_vector<float>(y), ElementsAre(3, 6));
  EXPECT_THAT(to_vector<float>(grad(y * y, x)), ElementsAre(18, 36));

  const std::vector<Array> pair = code({{1}, {-2}}, {DType::int32, DType::int8}, {y},
                                       {.cpu_src = "@out0(0) = @in0(1); out1->set_shape({0});"});
  EXPECT_EQ(pair[1].size(), 0);
  code({x}, {pair[0]}, {.cpu_src = "@out(0) += STEP * @in0(1);"});
  set_compile_flags(pair[0], {"-DSTEP=10"});
  EXPECT_EQ(item<int>(pair[0]), 26);
}

TEST(CodeOps, NameTheLineThatMadeThem) {
  const Array broken = code({1}, DType::int8, {}, {.cpu_src = "oops;"});
  const std::string line = "code_test.cpp:" + std::to_string(__LINE__ - 1);
  EXPECT_THAT([&] { sync(broken); }, ThrowsMessage<CompileError>(HasSubstr(line)));
}

}  // namespace
}  // namespace brazen
