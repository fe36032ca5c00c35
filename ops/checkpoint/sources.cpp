#include "ops/checkpoint/sources.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "ops/checkpoint/foreign_files.h"

namespace brazen::checkpoints {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Pickles come last, and are found only so that they can be refused with advice.
fs::path find_in_folder(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const std::string name = entry.path().filename(); !name.starts_with('.'))
      names.insert(name);
  }
  for (const char* usual : {"model.safetensors", "model.safetensors.index.json"}) {
    if (names.contains(usual)) return folder / usual;
  }
  for (const std::string_view ending :
       {".safetensors.index.json", ".safetensors", ".bin.index.json", "model.bin", ".pth"}) {
    std::set<std::string> found = names;
    std::erase_if(found, [&](const std::string& name) { return !name.ends_with(ending); });
    if (found.size() > 1)
      refuse(folder, "it has several checkpoints, so name one: {}", fmt::join(found, ", "));
    if (found.empty()) continue;
    if (found.begin()->contains("-of-0"))
      refuse(folder, "it has the shard {}, but no index", *found.begin());
    return folder / *found.begin();
  }
  refuse(folder, "the folder has no .safetensors file");
}

// The file that holds each array.
std::map<std::string, std::string> read_index(const InputFile& file) {
  json index;
  try {
    index = json::parse(file.read_text(0, file.size()));
  } catch (const json::exception& error) {
    refuse_foreign(file, fmt::format("it is not valid JSON in UTF-8: {}", error.what()));
  }
  if (!index.contains("weight_map") || !index.at("weight_map").is_object())
    refuse(file.path(), "it has no 'weight_map', so it is not the index of a sharded checkpoint");
  std::map<std::string, std::string> shard_of;
  for (const auto& [name, value] : index.at("weight_map").items()) {
    const std::string shard = value.is_string() ? value.get<std::string>() : "";
    if (shard.empty() || shard.contains('/') || shard.contains('\0') || shard == "." ||
        shard == "..")
      refuse(file.path(), "the shard of '{}' must be the name of a file beside the index", name);
    shard_of.emplace(name, shard);
  }
  return shard_of;
}

// Every header is checked before any array is read.
Contents read_shards(const fs::path& index) {
  const auto shard_of = read_index(InputFile(index));
  std::map<std::string, SafetensorsFile> shards;
  for (const auto& [name, shard] : shard_of) shards.try_emplace(shard, index.parent_path() / shard);

  auto missing = shard_of;
  const auto belongs = [&](const std::string& name, const std::string& shard) {
    return !shard_of.contains(name) || shard_of.at(name) == shard;
  };
  for (const auto& [shard, file] : shards) {
    for (const auto& entry : file.entries()) {
      if (belongs(entry.name, shard)) missing.erase(entry.name);
    }
  }
  if (!missing.empty()) {
    const auto& [name, shard] = *missing.begin();
    refuse(index.parent_path() / shard, "it lacks '{}', which {} says that it has", name,
           index.filename().string());
  }

  Contents contents;
  for (const auto& [shard, file] : shards) {
    for (const auto& entry : file.entries()) {
      if (belongs(entry.name, shard)) contents.arrays.emplace(entry.name, file.read(entry));
    }
  }
  return contents;
}

// A safetensors file may have any name, but its header's length has zero bytes, as no JSON does.
bool is_index(const fs::path& path) {
  const std::string start = InputFile(path).read_text(0, 8);
  return (path.extension() == ".json" || start.starts_with('{')) && !start.contains('\0');
}

}  // namespace

Contents read_source(const fs::path& path) {
  const fs::path found = fs::is_directory(path) ? find_in_folder(path) : path;
  if (is_index(found)) return read_shards(found);
  const SafetensorsFile file(found);
  Contents contents{.structure = file.structure()};
  for (const auto& entry : file.entries()) contents.arrays.emplace(entry.name, file.read(entry));
  return contents;
}

}  // namespace brazen::checkpoints
