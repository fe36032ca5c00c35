#include "core/array.h"

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <vector>

#include "tests/core/small_graphs.h"

namespace brazen {
namespace {

TEST(Array, RebindsEveryCopyButNoReader) {
  const NodeRef old_node = leaf();
  const Array array(old_node);
  const std::vector<Array> copies(2, array);
  const NodeRef reader = reader_of(array.share_node());
  const NodeRef new_node = leaf();
  copies.front().rebind(new_node);
  EXPECT_EQ(array.node(), new_node.get());
  EXPECT_EQ(copies.back().node(), new_node.get());
  EXPECT_EQ(reader->operands().front(), old_node.get());
}

TEST(Array, CountsAViewOfAViewAgainstTheRoot) {
  const Array root(leaf());
  std::optional<Array> first = Array::view_of(root, leaf());
  std::optional<Array> second = Array::view_of(*first, leaf());
  EXPECT_TRUE(second->is_view());
  EXPECT_FALSE(first->has_views());
  first.reset();
  EXPECT_TRUE(root.has_views());
  second.reset();
  EXPECT_FALSE(root.has_views());
  EXPECT_FALSE(root.is_view());
}

TEST(Array, LivesAsLongAsItsViews) {
  const std::int64_t before = live_node_count();
  std::optional<Array> view = Array::view_of(Array(leaf()), leaf());
  EXPECT_EQ(live_node_count(), before + 2);
  view.reset();
  EXPECT_EQ(live_node_count(), before);
}

TEST(Array, ListsThePendingNodesThatNothingReadsOnceEach) {
  const Array read(leaf());
  const Array first(reader_of(read.share_node()));
  const Array stored(make_stored_node(DType::int64, {0}, std::make_shared<Buffer>()));
  const Array second(leaf());
  const Array second_again(second.share_node());
  const std::vector<NodeRef> unread = Array::unread_pending_nodes();
  ASSERT_EQ(unread.size(), 2U);
  EXPECT_EQ(unread[0].get(), first.node());
  EXPECT_EQ(unread[1].get(), second.node());
}

}  // namespace
}  // namespace brazen
