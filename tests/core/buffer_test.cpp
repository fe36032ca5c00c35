#include "core/buffer.h"

#include <gtest/gtest.h>

#include <array>

#include "core/error.h"
#include "core/stats.h"

namespace brazen {
namespace {

// Has room for one small block.
class TinyDevice final : public Device {
 public:
  void* allocate(std::size_t bytes) override {
    if (bytes > block_.size()) throw MemoryError("no room");
    bytes_lent += bytes;
    return block_.data();
  }
  void release(void* /*data*/, std::size_t bytes) noexcept override { bytes_lent -= bytes; }
  void empty_cache() override {}

  std::size_t bytes_lent = 0;

 private:
  alignas(64) std::array<std::byte, 128> block_{};
};

TEST(Buffer, CountsItsBytesAndGivesThemBack) {
  TinyDevice device;
  const std::int64_t before = counters.bytes_in_use;
  reset_peak_bytes();
  {
    const Buffer buffer(device, 100);
    EXPECT_EQ(device.bytes_lent, 100U);
    EXPECT_EQ(counters.bytes_in_use, before + 100);
  }
  EXPECT_EQ(device.bytes_lent, 0U);
  EXPECT_EQ(counters.bytes_in_use, before);
  EXPECT_EQ(counters.peak_bytes, before + 100);
  reset_peak_bytes();
  EXPECT_EQ(counters.peak_bytes, before);
}

TEST(Buffer, CountsNothingForAFailedAllocation) {
  TinyDevice device;
  const std::int64_t before = counters.bytes_in_use;
  EXPECT_THROW(Buffer(device, 1000), MemoryError);
  EXPECT_EQ(counters.bytes_in_use, before);
}

}  // namespace
}  // namespace brazen
