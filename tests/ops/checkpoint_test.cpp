#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "brazen/brazen.h"
#include "jit/compile/files.h"

namespace brazen {
namespace {

namespace fs = std::filesystem;
using Arrays = std::map<std::string, Array>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Checkpoint, ArraysComeBack) {
  const jit::TemporaryFolder folder;
  const fs::path path = folder.path() / "model.safetensors";
  save({{"w", astype(asarray({1.5F, -2.0F}) * 2, DType::bfloat16)}, {"n", asarray({7}, {})}}, path);
  const Arrays loaded = load(folder.path());
  EXPECT_EQ(loaded.at("w").dtype(), DType::bfloat16);
  EXPECT_THAT(to_vector<float>(loaded.at("w")), ElementsAre(3, -4));
  EXPECT_EQ(loaded.at("n").shape(), Shape());

  fs::resize_file(path, fs::file_size(path) - 1);
  EXPECT_THAT([&] { load(path); }, ThrowsMessage<ValueError>(HasSubstr("truncated within 'w'")));
  EXPECT_THROW(load(folder.path() / "absent"), fs::filesystem_error);
  EXPECT_THROW(save({{"\xff", loaded.at("n")}}, path), ValueError);
}

TEST(Checkpoint, HoldsWhatAResumeNeeds) {
  const jit::TemporaryFolder folder;
  const fs::path path = folder.path() / "run.safetensors";
  save_checkpoint({{"model", Arrays{{"w", asarray({1.0F, 2.0F})}}},
                   {"optimizer", Arrays{}},
                   {"random", get_rng_state()},
                   {"epoch", 3},
                   {"rate", 2.0},
                   {"best", -std::numeric_limits<double>::infinity()},
                   {"name", "first"}},
                  path);
  const std::vector<float> drawn = to_vector<float>(rand({4}));

  const Checkpoint loaded = load_checkpoint(path);
  set_rng_state(std::get<Array>(loaded.at("random")));
  EXPECT_EQ(to_vector<float>(rand({4})), drawn);
  EXPECT_THAT(to_vector<float>(std::get<Arrays>(loaded.at("model")).at("w")), ElementsAre(1, 2));
  EXPECT_TRUE(std::get<Arrays>(loaded.at("optimizer")).empty());
  EXPECT_EQ(std::get<std::int64_t>(loaded.at("epoch")), 3);
  EXPECT_EQ(std::get<double>(loaded.at("rate")), 2);
  EXPECT_EQ(std::get<double>(loaded.at("best")), -std::numeric_limits<double>::infinity());
  EXPECT_EQ(std::get<std::string>(loaded.at("name")), "first");
  EXPECT_TRUE(load(path).contains("model/w"));
}

// The same file as in tests/python/test_checkpoints.py.
TEST(Checkpoint, ReadsTheFileOfVersionOne) {
  const Checkpoint loaded = load_checkpoint(fs::path(__FILE__).parent_path().parent_path() /
                                            "files/version1.safetensors");
  const auto& model = std::get<Arrays>(loaded.at("model"));
  EXPECT_THAT(to_vector<float>(model.at("fc.weight")), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(std::get<std::int64_t>(loaded.at("epoch")), 3);
  EXPECT_EQ(std::get<double>(loaded.at("config/betas/1")), 0.999);
  EXPECT_TRUE(std::isnan(std::get<double>(loaded.at("losses/1"))));
  EXPECT_TRUE(std::get<bool>(loaded.at("config/7")));
}

}  // namespace
}  // namespace brazen
