#include "kernels/prelude_text.h"

#include <gmock/gmock.h>

#include "core/error.h"

namespace brazen {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string include_line(std::string_view path) {
  return "#include \"" + std::string(path) + "\"\n";
}

TEST(PreludeText, EachFileExpandsToTextThatIncludesNothing) {
  ASSERT_FALSE(prelude_files().empty());
  for (const PreludeFile& file : prelude_files()) {
    const std::string text = "\n" + with_prelude(include_line(file.path));
    EXPECT_THAT(text, HasSubstr(file.text.substr(0, file.text.find('\n')))) << file.path;
    // Only code ops, which are ordinary C++, have the system's headers.
    const bool is_for_code_ops = file.path.starts_with("kernels/code/");
    EXPECT_THAT(text, Not(HasSubstr(is_for_code_ops ? "\n#include \"" : "\n#include")))
        << file.path;
    EXPECT_THAT(text, Not(HasSubstr("#pragma once"))) << file.path;
  }
}

TEST(PreludeText, AFileAppearsOnceWhereItIsFirstIncluded) {
  const std::string line = include_line(prelude_files().front().path);
  EXPECT_EQ(with_prelude("int a;\n" + line + "int b;\n" + line + "int c;"),
            "int a;\n" + with_prelude(line) + "int b;\nint c;\n");
}

TEST(PreludeText, OtherIncludesStay) {
  const std::string source = "#include <cmath>\n\n#include \"mine.h\"\n";
  EXPECT_EQ(with_prelude(source), source);
}

TEST(PreludeText, AMissingFileIsNamed) {
  EXPECT_THAT([] { with_prelude(include_line("kernels/cpu/prelude/absent.h")); },
              testing::ThrowsMessage<CompileError>(HasSubstr("absent.h")));
}

}  // namespace
}  // namespace brazen
