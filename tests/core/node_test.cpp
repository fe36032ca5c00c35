#include "core/node.h"

#include <gtest/gtest.h>

#include <memory>
#include <thread>
#include <vector>

#include "core/flags.h"
#include "tests/core/small_graphs.h"

namespace brazen {
namespace {

TEST(Node, KeepsItsOperandsAlive) {
  const std::int64_t before = live_node_count();
  NodeRef node = reader_of(leaf());
  EXPECT_EQ(live_node_count(), before + 2);
  node = {};
  EXPECT_EQ(live_node_count(), before);
}

TEST(Node, FreesAMillionNodeChainWithoutRecursion) {
  const std::int64_t before = live_node_count();
  NodeRef node = leaf();
  for (int link = 0; link < 1'000'000; ++link) {
    node = make_node(Op::add, node->dtype, node->shape, {node.get(), node.get()});
  }
  EXPECT_EQ(live_node_count(), before + 1'000'001);
  node = {};
  EXPECT_EQ(live_node_count(), before);
}

TEST(Node, HoldsMoreOperandsThanFitInline) {
  const NodeRef part = leaf();
  const std::vector<Node*> operands(5, part.get());
  NodeRef whole = make_node(Op::concat, DType::int64, {20}, operands);
  EXPECT_EQ(std::vector(whole->operands().begin(), whole->operands().end()), operands);
  EXPECT_EQ(part->references.holders(), 6U);
  whole = {};
  EXPECT_EQ(part->references.holders(), 1U);
}

TEST(Node, LetsGoOfItsOperandsWhenStored) {
  const std::int64_t before = live_node_count();
  const NodeRef node = reader_of(reader_of(leaf()));
  EXPECT_FALSE(node->is_stored());
  store(*node, std::make_shared<Buffer>());
  EXPECT_TRUE(node->is_stored());
  EXPECT_TRUE(node->operands().empty());
  EXPECT_EQ(live_node_count(), before + 1);
}

TEST(Node, IsBornStoredWithoutElements) {
  const NodeRef node = make_node(Op::slice, DType::int64, {0}, {leaf().get()});
  EXPECT_TRUE(node->is_stored());
  EXPECT_TRUE(node->operands().empty());
}

TEST(Node, TakesTheOutermostSite) {
  {
    const SiteScope outer({"outer.cpp", 1});
    const SiteScope inner({"inner.cpp", 2});
    EXPECT_EQ(to_string(leaf()->site), "outer.cpp:1");
  }
  EXPECT_EQ(leaf()->site.file, nullptr);
}

TEST(Node, TakesTheFlagsOfItsOwnThread) {
  {
    const FlagScope scope({.no_fuse = true});
    EXPECT_TRUE(leaf()->no_fuse);
    std::thread([] { EXPECT_FALSE(leaf()->no_fuse); }).join();
  }
  EXPECT_FALSE(leaf()->no_fuse);
}

TEST(Node, IsCountedWhicheverThreadMakesOrFreesIt) {
  const std::int64_t before = live_node_count();
  NodeRef shared = leaf();
  std::vector<NodeRef> kept(4);
  std::vector<std::thread> threads;
  threads.reserve(kept.size());
  for (NodeRef& result : kept) {
    threads.emplace_back([&] {
      for (int round = 0; round < 20'000; ++round) result = reader_of(reader_of(shared));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(live_node_count(), before + 9);
  EXPECT_EQ(shared->references.holders(), 5U);
  kept.clear();
  shared = {};
  EXPECT_EQ(live_node_count(), before);
}

}  // namespace
}  // namespace brazen
