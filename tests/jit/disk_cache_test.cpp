#include "jit/compile/disk_cache.h"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "jit/compile/files.h"
#include "tests/support/scoped_variable.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;
using testing::Optional;
using testing::StartsWith;

Digest key(int number) { return Digest::of(std::to_string(number)); }

class DiskCacheTest : public testing::Test {
 protected:
  const TemporaryFolder folder;
  const fs::path root = folder.path() / "it's a/\"cache\"";
  const DiskCache cache{root};
};

TEST_F(DiskCacheTest, AnotherInstanceFindsWhatWasStored) {
  EXPECT_FALSE(cache.find(key(1)));
  const fs::path entry = cache.store(key(1), "object");
  EXPECT_EQ(DiskCache(root).find(key(1)), entry);
  EXPECT_THAT(read_file(entry), Optional(StartsWith("object")));
  EXPECT_FALSE(cache.find(key(2)));
}

TEST_F(DiskCacheTest, EverythingIsOwnerOnlyWhateverTheUmask) {
  const mode_t previous = umask(0);
  cache.store(key(1), "object");
  umask(previous);
  for (const auto& file : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file;
  }
}

TEST_F(DiskCacheTest, AnyTruncationOrFlippedBitIsAMiss) {
  const fs::path entry = cache.store(key(1), "object");
  const std::string intact = read_file(entry).value_or("");
  for (std::size_t position = 0; position < intact.size(); ++position) {
    write_file_atomically(entry, intact.substr(0, position));
    EXPECT_FALSE(cache.find(key(1))) << position;
    std::string flipped = intact;
    flipped[position] ^= 4;
    write_file_atomically(entry, flipped);
    EXPECT_FALSE(cache.find(key(1))) << position;
  }
  cache.store(key(1), "object");
  EXPECT_TRUE(cache.find(key(1)));
}

TEST_F(DiskCacheTest, AnEntryUnderAnotherKeyIsAMiss) {
  fs::rename(cache.store(key(1), "one"), cache.store(key(2), "two"));
  EXPECT_FALSE(cache.find(key(2)));
}

TEST_F(DiskCacheTest, IgnoresWhatOthersCanWrite) {
  const fs::path entry = cache.store(key(1), "object");
  for (const fs::path& path : {entry, entry.parent_path(), root, folder.path()}) {
    fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
    EXPECT_FALSE(cache.find(key(1))) << path;
    if (path != entry) {
      EXPECT_THROW(cache.store(key(2), "object"), std::runtime_error) << path;
    }
    fs::permissions(path, fs::perms::others_write, fs::perm_options::remove);
    EXPECT_TRUE(cache.find(key(1)));
  }
  fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(cache.find(key(1)));
}

TEST_F(DiskCacheTest, IgnoresWhatAnotherUserOwns) {
  const fs::path entry = cache.store(key(1), "object");
  for (const fs::path& path : {entry, entry.parent_path(), root}) {
    if (chown(path.c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "only root can change owners";
    EXPECT_FALSE(cache.find(key(1))) << path;
    ASSERT_EQ(chown(path.c_str(), geteuid(), -1), 0);
  }
}

TEST_F(DiskCacheTest, RecreatesADeletedFolder) {
  cache.store(key(1), "object");
  fs::remove_all(root);
  EXPECT_FALSE(cache.find(key(1)));
  cache.store(key(1), "object");
  EXPECT_TRUE(cache.find(key(1)));
}

TEST_F(DiskCacheTest, StaysUnderItsCapacityByDroppingTheLeastRecentlyUsed) {
  const DiskCache small(root, 10000);
  const std::string object(1000, 'x');
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(100);
  fs::path entry;
  for (int number = 0; number < 30; ++number) {
    entry = small.store(key(number), object);
    fs::last_write_time(entry, long_ago + std::chrono::hours(number));
    ASSERT_TRUE(small.find(key(0))) << number;
  }
  std::uintmax_t total = 0;
  for (const auto& file : fs::directory_iterator(entry.parent_path())) total += file.file_size();
  EXPECT_LE(total, 10000);
  EXPECT_FALSE(small.find(key(1)));
  EXPECT_TRUE(small.find(key(25)));
}

TEST_F(DiskCacheTest, RacingWritersNeverExposeAPartialEntry) {
  const std::string object(100000, 'x');
  std::atomic<int> misses = 0;
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (int round = 0; round < 25; ++round) {
        cache.store(key(1), object);
        misses += !cache.find(key(1));
      }
    });
  }
  writers.clear();
  EXPECT_EQ(misses, 0);
}

TEST(DefaultCacheRoot, PrefersItsOwnVariableThenXdgThenHome) {
  const auto root = [](const char* own, const char* xdg, const char* home) {
    const ScopedVariable variables[] = {
        {"BRAZEN_CACHE_DIR", own}, {"XDG_CACHE_HOME", xdg}, {"HOME", home}};
    return default_cache_root();
  };
  EXPECT_EQ(root("/own", "/xdg", "/home"), "/own");
  EXPECT_EQ(root("own", "/xdg", "/home"), fs::current_path() / "own");
  EXPECT_EQ(root("", "/xdg", "/home"), "/xdg/brazen");
  EXPECT_EQ(root("", "relative", "/home"), "/home/.cache/brazen");
  EXPECT_EQ(root("", "", ""), "");
}

}  // namespace
}  // namespace brazen::jit
