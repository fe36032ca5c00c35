// A code op's source at one signature and on one device. Programs are cached, so recording an op
// that has been seen costs one hash of its text.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "jit/code/build.h"

namespace brazen::jit {

// Of each text.
inline constexpr std::size_t kLongestCodeSource = 4 << 20;

// The texts for one kind of device. They are borrowed.
struct CodeDefinition {
  std::string_view header;
  std::string_view body;
  std::span<const std::string> gradients;
  std::span<const std::string> flags;
  std::string_view aliases{};
  int gradient_number = -1;  // if the body is one of another op's gradients
};

class Program {
 public:
  // Throws ValueError for a wrong macro.
  static std::shared_ptr<Program> find(CodeDefinition definition, const CodeSignature& signature,
                                       DeviceId device);
  Program(const CodeDefinition& definition, CodeSignature signature, DeviceId device);

  CodeDefinition definition() const;
  const CodeSignature& signature() const { return signature_; }
  DeviceId device() const { return device_; }
  // As its user wrote it.
  std::string source() const;

  // Compiles on the first call. Only the evaluator calls it. Throws CompileError.
  CompiledCode& compiled();

 private:
  std::string quote_lines(std::string_view message) const;

  CodeSource source_;
  std::vector<std::string> gradients_;
  int gradient_number_;
  CodeSignature signature_;
  DeviceId device_;
  CodeUnit unit_;
  std::optional<CompiledCode> compiled_;
};

}  // namespace brazen::jit
