#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <optional>
#include <thread>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;

TEST(Foreign, AnApplicationSharesItsOwnBuffer) {
  std::array<float, 6> frame = {0, 1, 2, 3, 4, 5};
  const Array columns = borrow({.data = frame.data(), .shape = {3, 2}, .strides = Shape{1, 3}});
  const Array doubled = columns * 2;
  assign(columns, {2}, -1);
  EXPECT_THAT(frame, ElementsAre(0, 1, -1, 3, 4, -1));
  const Array total = sum(columns);
  sync_readers(columns);
  frame[0] = 10;
  EXPECT_THAT(to_vector<float>(doubled), ElementsAre(0, 6, 2, 8, 4, 10));
  EXPECT_EQ(item<float>(total), 6);
  EXPECT_EQ(item<float>(sum(columns)), 16);
}

TEST(Foreign, AnOwnerGoesOutsideTheEvaluatorsLock) {
  std::array<std::int32_t, 2> values = {1, 2};
  int seen = 0;
  const auto evaluate = [&](void* /*unused*/) { seen = item<int>(sum(arange(4))); };
  const Array next = borrow({.data = values.data(),
                             .dtype = DType::int32,
                             .shape = {2},
                             .owner = std::shared_ptr<void>(values.data(), evaluate)}) +
                     1;
  EXPECT_EQ(seen, 0);
  sync(next);
  EXPECT_EQ(seen, 6);
}

TEST(Foreign, ATensorOutlivesItsArrayAndIsDeletedOnAnyThread) {
  const std::int64_t before = stats().bytes_in_use;
  dlpack::ManagedTensorVersioned* managed = dlpack::pack(lend(flip(arange(3))), false);
  EXPECT_EQ(managed->tensor.strides[0], -1);
  std::optional<ForeignArray> unpacked = dlpack::unpack(managed);
  EXPECT_THAT(to_vector<int>(copy_in(*unpacked)), ElementsAre(2, 1, 0));
  std::jthread([&] { unpacked.reset(); }).join();
  EXPECT_EQ(stats().bytes_in_use, before);
}

}  // namespace
}  // namespace brazen
