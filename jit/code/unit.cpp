#include "jit/code/unit.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/code/hoisting.h"
#include "jit/code/split.h"
#include "jit/compile/digest.h"

namespace brazen::jit {
namespace {

constexpr std::string_view kEntry = R"(
#line 1 "brazen"
extern "C" [[gnu::visibility("default")]] void {}(const brazen::user::Invocation* given) {{
  brazen::user::invocation = given;
  brazen::user::Data data;
{}  [&]() -> void {{
{}
  }}();
#line 1 "brazen"
  brazen::user::throw_deferred();
{}}}
)";

// A launch that nvcc has compiled reports its failure only when asked.
constexpr std::string_view kLastCheck = R"(
  if (const cudaError_t status = cudaGetLastError()) LOGf << cudaGetErrorString(status);
)";

// Only its default stream is ordered with brazen's.
constexpr std::string_view kWait = "  cudaDeviceSynchronize();\n";

std::string numbered(std::string_view label, std::string_view text) {
  return fmt::format("#line 1 {:?}\n{}\n\n", label, text);
}

}  // namespace

CodeUnit::CodeUnit(const CodeSource& source, const CodeSignature& signature)
    : source_(source),
      has_half_arrays_(
          std::ranges::any_of(signature.arrays, is_half, &CodeSignature::Operand::dtype)) {
  Macros macros(signature);
  macros.expand(source.aliases, "brazen");
  for (CodeText* part : {&source_.header, &source_.body}) {
    part->text = macros.expand(part->text, part->label);
  }
  constants_ = macros.constants();
  variables_ = macros.variables();
}

std::string CodeUnit::with_user_headers() const {
  UserHeaders headers(source_.flags, /*pastes_once=*/true);
  const std::string header = headers.paste(source_.header.text, source_.header.label);
  return header + "\n" + headers.paste(source_.body.text, source_.body.label);
}

Mentions CodeUnit::mentions() const {
  Mentions found;
  found.add(with_user_headers());
  return found;
}

std::string CodeUnit::prelude_for(Reader reader, const Mentions& whole) const {
  std::string text;
  const auto include = [&](std::initializer_list<std::string_view> names) {
    for (const auto name : names)
      text += fmt::format("#include \"kernels/code/prelude/{}.h\"\n", name);
  };
  if (reader == Reader::nvcc || (reader == Reader::nvrtc && has_cuda_half(whole)))
    text += "#define BRAZEN_CUDA_HALF\n";
  if (reader == Reader::nvrtc) {
    text += "#define BRAZEN_DEVICE_SOURCE\n";
    include({"device_library", "half"});
  } else {
    include({"host"});
  }
  if (reader == Reader::launcher) include({"runtime_api", "host_vectors"});
  if (reader == Reader::launcher || reader == Reader::nvcc) include({"cuda_checks"});
  include({"bounds"});
  // What the user's source would find under nvcc.
  if (reader == Reader::launcher || reader == Reader::nvrtc)
    text += "#ifndef __CUDACC__\n#define __CUDACC__ 1\n#endif\n";
  return text + constants_;
}

std::string CodeUnit::text_for(Reader reader, const Mentions& whole) const {
  const bool is_split = reader == Reader::launcher || reader == Reader::nvrtc;
  UserHeaders headers(source_.flags);
  DeclarationFinder finder;
  Mentions mentions;
  const auto prepare = [&](std::string text, std::string_view label) {
    // A header may define kernels too.
    if (is_split) text = headers.paste(text, label);
    text = without_foreign_includes(text, label, reader, headers);
    if (reader == Reader::launcher) text = host_copy(text, label, finder);
    if (reader == Reader::nvrtc) text = device_copy(text, label, finder);
    mentions.add(text);
    return numbered(label, text);
  };

  Tokens header_tokens = tokenize(source_.header.text, source_.header.label);
  finder.learn_macros(TokenRun::of(header_tokens));
  finder.find(TokenRun::of(header_tokens)[0]);
  const std::string& label = source_.body.label;
  const Hoisted hoisted = hoist(source_.body.text, label, finder);

  std::string text = prepare(source_.header.text, source_.header.label);
  if (reader == Reader::nvrtc)
    return prelude_for(reader, whole) + text + prepare(hoisted.file_scope, label);
  text += hoisted.save_macros + prepare(hoisted.file_scope, label) + hoisted.restore_macros;
  const bool has_streams = reader == Reader::nvcc && whole.has_own_streams();
  const std::string wait(has_streams ? kWait : "");
  text += fmt::format(kEntry, kCodeEntry, variables_ + wait, prepare(hoisted.body, label),
                      wait + std::string(reader == Reader::nvcc ? kLastCheck : ""));
  // The text is the key of the disk cache, so it must change when a header does.
  if (!is_split) text += fmt::format("// {}\n", Digest::of(with_user_headers()).hex());
  return mentions.standard_includes() + prelude_for(reader, whole) + text;
}

}  // namespace brazen::jit
