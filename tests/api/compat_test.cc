// The logging and the protobuf messages that the stand-ins for TensorFlow's and Caffe's headers share.
#include <gtest/gtest.h>

#include <random>
#include <thread>

#define TL_LOG_THROWS
#include "tensorling/compat/fields.h"
#include "tensorling/compat/logging.h"

namespace {

using namespace std::string_literals;

class Tree : public tensorling::compat::Message {
  TL_PROTO_TYPE(Tree, "Tree")
  enum KindCase { kNone = 0, kHeight = 1, kName = 2 };
  TL_PROTO_ONEOF(KindCase, kind, 0x6)
  TL_PROTO_NUMBER_OR(int32_t, height, 1, 7)
  TL_PROTO_STRING(name, 2)
  TL_PROTO_NUMBERS(float, weights, 3)
  TL_PROTO_NUMBERS(bool, flags, 4)
  TL_PROTO_MESSAGE(Tree, parent, 5)
  TL_PROTO_MESSAGES(Tree, child, 6)
  TL_PROTO_STRINGS(tag, 7)
  TL_PROTO_MAP(int32_t, counts, 8)
};

Tree Sample() {
  Tree tree;
  tree.set_height(-1);
  tree.add_weights(1);
  tree.add_flags(true);
  tree.mutable_parent()->set_name("p");
  tree.add_child()->set_height(300);
  tree.add_tag("t");
  (*tree.mutable_counts())["k"] = 2;
  return tree;
}

const std::string kSample =
    "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x1a\x04\0\0\x80\x3f\x22\x01\x01\x2a\x03\x12\x01p\x32\x03\x08\xac\x02"
    "\x3a\x01t\x42\x05\x0a\x01k\x10\x02"s;

TEST(Message, WritesAndReadsTheWireFormat) {
  EXPECT_EQ(Sample().SerializeAsString(), kSample);
  Tree tree;
  EXPECT_EQ(tree.height(), 7);
  ASSERT_TRUE(tree.ParseFromString(kSample + "\x1d\0\0\0\x40"s));  // One more weight, not packed.
  EXPECT_EQ(tree.height(), -1);
  EXPECT_EQ(std::vector<float>(tree.weights().begin(), tree.weights().end()), (std::vector<float>{1, 2}));
  EXPECT_TRUE(tree.flags(0));
  EXPECT_EQ(tree.parent().name(), "p");
  EXPECT_FALSE(tree.parent().has_parent());
  EXPECT_EQ(tree.child(0).height(), 300);
  EXPECT_EQ(tree.counts().at("k"), 2);
}

TEST(Message, KeepsUnknownFieldsAndOneMemberOfAOneof) {
  Tree tree;
  ASSERT_TRUE(tree.ParseFromString("\x78\x05\x08\x01"));
  EXPECT_EQ(tree.kind_case(), Tree::kHeight);
  tree.set_name("n");
  EXPECT_EQ(tree.kind_case(), Tree::kName);
  EXPECT_EQ(tree.SerializeAsString(), "\x12\x01n\x78\x05");
}

TEST(Message, CopiesShareBytesUntilOneChanges) {
  Tree tree;
  ASSERT_TRUE(tree.ParseFromString(kSample));
  Tree copy = tree;
  EXPECT_EQ(copy.child_size(), 1);
  EXPECT_EQ(copy.Encode().data, tree.Encode().data);
  copy.mutable_child(0)->set_height(1);
  EXPECT_EQ(tree.child(0).height(), 300);
  copy.MergeFrom(tree);
  EXPECT_EQ(copy.child_size(), 2);
  copy = copy.child(0);
  EXPECT_EQ(copy.SerializeAsString(), "\x08\x01");
}

TEST(Message, KnowsWhetherAnyPartWasParsed) {
  Tree own = Sample();
  EXPECT_FALSE(Tree(own).Encode().foreign);
  Tree parsed;
  ASSERT_TRUE(parsed.ParseFromString(kSample));
  *own.mutable_parent()->add_child() = parsed.child(0);
  EXPECT_TRUE(Tree(own).Encode().foreign);
  parsed.set_height(1);
  EXPECT_TRUE(parsed.Encode().foreign);
}

TEST(Message, RefusesDamageAtAnyDepth) {
  Tree tree;
  EXPECT_FALSE(tree.ParseFromString("\x2a\x02\x12\x05"));
  Tree deep;
  Tree* leaf = &deep;
  for (int i = 0; i < 200; ++i) leaf = leaf->mutable_parent();
  EXPECT_FALSE(tree.ParseFromString(deep.SerializeAsString()));

  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes = kSample;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (!tree.ParseFromString(bytes)) continue;
    tree.add_child();
    EXPECT_TRUE(Tree().ParseFromString(tree.SerializeAsString()));
  }
}

TEST(Message, ThreadsMayReadOne) {
  for (int i = 0; i < 50; ++i) {
    const Tree tree = Tree(static_cast<const Tree&>(Sample()));
    const auto read = [&] { EXPECT_EQ(tree.child(0).height(), 300); };
    std::thread other(read);
    read();
    other.join();
  }
}

TEST(Logging, PrintsLinesAndThrowsForFailedChecks) {
  testing::internal::CaptureStderr();
  int evaluated = 0;
  for (int i = 0; i < 4; ++i) LOG_EVERY_N(WARNING, 2) << "pass " << i << std::endl;
  LOG_IF(ERROR, false) << ++evaluated;
  VLOG(9) << ++evaluated;
  CHECK_LT(++evaluated, 2U) << ++evaluated;
  EXPECT_EQ(*CHECK_NOTNULL(&evaluated), 1);
  EXPECT_THROW(CHECK(evaluated == 2), tensorling::compat::FatalError);
  EXPECT_THROW(CHECK_EQ(evaluated, 2) << "why", tensorling::compat::FatalError);
  const std::string text = testing::internal::GetCapturedStderr();
  for (const char* part :
       {"W compat_test.cc:", "] pass 0\nW", "] pass 2\nF", "failed: evaluated == 2 (1 vs. 2) why\n"}) {
    EXPECT_NE(text.find(part), std::string::npos) << text;
  }
}

}  // namespace
