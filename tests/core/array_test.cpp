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

Array reshaped(const Array& base, const Shape& shape) {
  return Array::view_of(base, make_node(Op::reshape, base.dtype(), shape, {base.node()}));
}

TEST(Array, ShowsAWriteToTheRootThroughAViewOfAView) {
  const Array root(leaf());
  const Array view = reshaped(reshaped(root, {1, root.size()}), {root.size(), 1});
  EXPECT_TRUE(view.base().is_same(root));
  const NodeRef old_node = root.share_node();
  root.rebind(leaf());
  EXPECT_EQ(old_node->references.holders(), 1U);
  EXPECT_EQ(view.node()->operands()[0], root.node());
}

TEST(Array, LivesAsLongAsItsViews) {
  const std::int64_t before = live_node_count();
  std::optional<Array> view = reshaped(Array(leaf()), {leaf()->shape.element_count(), 1});
  EXPECT_EQ(live_node_count(), before + 2);
  view.reset();
  EXPECT_EQ(live_node_count(), before);
}

TEST(Array, FreesALongChainOfViewsWithoutRecursion) {
  const std::int64_t before = live_node_count();
  std::optional<Array> view = Array(leaf());
  for (int step = 0; step < 200'000; ++step) {
    const Op op = step % 2 == 0 ? Op::reshape : Op::broadcast;  // two alike would merge
    view = Array::view_of(*view, make_node(op, view->dtype(), view->shape(), {view->node()}));
  }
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
