// Internal: one safetensors file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/array.h"
#include "ops/checkpoint/files.h"

namespace brazen::checkpoints {

struct Contents {
  std::map<std::string, Array> arrays{};
  std::string structure{};  // JSON that nests them among plain values, or nothing
};

void write_safetensors(const Contents& contents, const std::filesystem::path& path);

// A file whose header has been checked against its size, so that no array is larger than it.
class SafetensorsFile {
 public:
  struct Entry {
    std::string name;
    DType dtype;
    Shape shape;
    std::uint64_t begin;  // these two count from the end of the header
    std::uint64_t end;
  };

  explicit SafetensorsFile(const std::filesystem::path& path);

  const std::vector<Entry>& entries() const { return entries_; }  // in the order of their bytes
  const std::string& structure() const { return structure_; }
  Array read(const Entry& entry) const;

 private:
  std::string read_header();
  void check_layout();

  InputFile file_;
  std::uint64_t data_start_ = 0;
  std::vector<Entry> entries_;
  std::string structure_;
};

}  // namespace brazen::checkpoints
