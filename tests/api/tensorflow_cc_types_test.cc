// TensorFlow's C++ API: tensors, statuses, text and flags.
#include <gtest/gtest.h>

#include <bit>
#include <string_view>

#include "tensorflow/core/example/example.pb.h"
#include "tensorflow/core/framework/tensor_util.h"
#include "tensorflow/core/graph/default_device.h"
#include "tensorflow/core/public/session.h"
#include "tensorflow/core/public/version.h"
#include "tensorflow/core/util/command_line_flags.h"

namespace {

using namespace std;
using namespace tensorflow;
using tensorling::compat::FatalError;

Tensor Counting(const TensorShape& shape) {
  Tensor tensor(DT_INT32, shape);
  for (int i = 0; i < tensor.NumElements(); ++i) tensor.flat<int>()(i) = i;
  return tensor;
}

TEST(Tensor, ViewsShareItsElements) {
  const Tensor whole = Counting({2, 3, 4});
  Tensor copy = whole;
  copy.tensor<int, 3>()(1, 2, 3) = -1;
  EXPECT_EQ(whole.flat<int>()(23), -1);
  EXPECT_EQ(whole.flat_inner_dims<int>()(5, 1), 21);
  EXPECT_EQ(whole.flat_outer_dims<int>().dimension(1), 12);
  EXPECT_EQ((whole.flat_outer_dims<int, 4>().dimensions()), (array<ptrdiff_t, 4>{2, 3, 4, 1}));
  EXPECT_EQ((whole.flat_inner_dims<int, 4>().dimensions()), (array<ptrdiff_t, 4>{1, 2, 3, 4}));
  EXPECT_EQ((whole.shaped<int, 2>({4, 6})(1, 0)), 6);
  EXPECT_EQ(whole.Slice(1, 2).flat<int>().data(), whole.flat<int>().data() + 12);
  EXPECT_EQ(whole.SubSlice(1).matrix<int>()(0, 1), 13);
  EXPECT_EQ(whole.Slice(2, 2).NumElements(), 0);

  Tensor reshaped;
  EXPECT_FALSE(reshaped.CopyFrom(whole, {5}));
  ASSERT_TRUE(reshaped.CopyFrom(whole, {24}));
  EXPECT_TRUE(reshaped.SharesBufferWith(whole));
  EXPECT_FALSE(tensor::DeepCopy(whole).SharesBufferWith(whole));
  const TTypes<int>::ConstVec vec = reshaped.vec<int>();
  EXPECT_EQ(vec(7), 7);
  const Eigen::TensorMap<Eigen::Tensor<int, 1, Eigen::RowMajor>, Eigen::Aligned>& spelled_out = reshaped.flat<int>();
  EXPECT_EQ(spelled_out.size(), 24);
}

TEST(Tensor, AWrongCallThrows) {
  const Tensor tensor = Counting({2, 3});
  testing::internal::CaptureStderr();
  EXPECT_THROW(tensor.flat<float>(), FatalError);
  EXPECT_THROW(tensor.vec<int>(), FatalError);
  EXPECT_THROW(tensor.scalar<int>(), FatalError);
  EXPECT_THROW(tensor.dim_size(2), FatalError);
  EXPECT_THROW(tensor.Slice(1, 3), FatalError);
  EXPECT_THROW(TensorShape({-1}), FatalError);
  EXPECT_THROW(TensorShape({0, kint64max, 2}), FatalError);
  EXPECT_THROW(Tensor(DT_DOUBLE, {kint64max}), FatalError);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("int32 [2,3] for elements of float"), string::npos);
}

TEST(Tensor, SetsAndPrintsValues) {
  Tensor tensor(DT_FLOAT, TensorShape(vector<long long>{2, 2}));
  tensor.matrix<float>().setConstant(9).setValues({{1, -2.5}, {3}});
  EXPECT_EQ(strings::StrCat(tensor.matrix<float>()), "   1 -2.5\n   3    9");
  EXPECT_EQ(tensor.DebugString(), "Tensor<type: float shape: [2,2] values: [1 -2.5][3...]...>");
  EXPECT_EQ(tensor.SummarizeValue(4), "[1 -2.5][3 9]");
  EXPECT_EQ(Counting({2, 1, 2}).SummarizeValue(-1), "[[0 1]][[2 3]]");
  EXPECT_EQ(Counting({5}).SummarizeValue(2), "0 1...");
  EXPECT_EQ(Tensor().DebugString(), "Tensor<type: float shape: [0] values: >");

  const auto random = tensor.flat<float>().setRandom();
  EXPECT_EQ(set<float>(random.data(), random.data() + 4).size(), 4U);
  EXPECT_TRUE(all_of(random.data(), random.data() + 4, [](float x) { return x >= 0 && x < 1; }));
}

TEST(Tensor, StringsHaveBothSpellings) {
  Tensor tensor(DT_STRING, {2});
  tensor.vec<string>()(0) = "old";
  tensor.vec<tstring>()(1) = string_view("new\n");
  const string& old = tensor.flat<tstring>()(0);
  EXPECT_EQ(old + tensor.flat<string>()(1), "oldnew\n");
  EXPECT_EQ(tensor.SummarizeValue(2), "old new\\n");
}

TEST(Tensor, EveryTypeGoesThroughAMessage) {
  for (int number = DT_FLOAT; number <= DT_UINT64; ++number) {
    const auto type = static_cast<DataType>(number);
    if (type == DT_RESOURCE || type == DT_VARIANT) continue;
    Tensor tensor(type, {3, 1});
    if (type == DT_STRING) tensor.flat<string>().setValues({"a", "", string(40, 'c')});
    for (int i = 0; i < 3 * DataTypeSize(type); ++i)
      static_cast<uint8*>(tensor.data())[i] = type == DT_BOOL ? i % 2 : 130 + i;
    for (const auto write : {&Tensor::AsProtoField, &Tensor::AsProtoTensorContent}) {
      TensorProto proto;
      (tensor.*write)(&proto);
      Tensor back;
      ASSERT_TRUE(back.FromProto(proto)) << DataTypeString(type);
      EXPECT_EQ(back.DebugString(), tensor.DebugString());
    }
  }
}

TEST(Tensor, ShortFloatsRoundToEven) {
  for (uint32 bits = 0; bits < 0x10000; bits += 7) {
    const auto value = bit_cast<Eigen::half>(static_cast<uint16>(bits));
    if (!isnan(value)) {
      EXPECT_EQ(bit_cast<uint16>(Eigen::half(static_cast<float>(value))), bits);
    }
    const auto wide = bit_cast<float>(bits << 16);
    if (!isnan(wide)) {
      EXPECT_EQ(bit_cast<uint16>(bfloat16(wide)), bits);
    }
  }
  EXPECT_EQ(Eigen::half(2049.0F), 2048.0F);
  EXPECT_EQ(Eigen::half(65519.0F), 65504.0F);
  EXPECT_TRUE(isinf(Eigen::half(65520.0F)));
}

TEST(Status, HasEverySpelling) {
  const auto parse = [](StringPiece text) -> StatusOr<unique_ptr<int>> {
    int value = 0;
    if (!strings::safe_strto32(text, &value)) return errors::InvalidArgument(text, " is not ", 1, " or ", 2.5F);
    return make_unique<int>(value);
  };
  const auto use = [&](StringPiece text) -> Status {
    TF_ASSIGN_OR_RETURN(const unique_ptr<int> value, parse(text));
    TF_RETURN_IF_ERROR(*value == 1 ? Status::OK() : errors::NotFound("none"));
    return OkStatus();
  };
  EXPECT_EQ(use(" 1 "), Status());
  EXPECT_EQ(use("2").code(), error::NOT_FOUND);
  EXPECT_EQ(use("1x").ToString(), "INVALID_ARGUMENT: 1x is not 1 or 2.5");
  EXPECT_DEATH(TF_CHECK_OK(use("2")) << "why", "NOT_FOUND: none why");
  EXPECT_STREQ(TF_Version(), TF_VERSION_STRING);
}

TEST(Text, PathsAndPieces) {
  EXPECT_EQ(io::JoinPath("", string("a/"), "/b", "c.txt"), "a/b/c.txt");
  EXPECT_EQ(io::Dirname("/a"), "/");
  EXPECT_EQ(io::Dirname("a/b/c"), "a/b");
  EXPECT_EQ(io::Extension("a.b/c.d.e"), "e");
  EXPECT_EQ(io::CleanPath("/../a//./b/../c/"), "/a/c");
  EXPECT_EQ(str_util::Split("a,,b,", ','), (vector<string>{"a", "", "b", ""}));
  EXPECT_EQ(str_util::Join(vector<float>{0.1F, 1 / 3.0F}, "+"), "0.1+0.333333343");
  EXPECT_EQ(strings::Printf("%03d%s", 7, string(600, 'x').c_str()).size(), 603U);
  const string_view standard = StringPiece("a.png").substr(1);
  EXPECT_TRUE(str_util::EndsWith(standard, ".png"));
}

TEST(Flags, TakeWhatTheyKnow) {
  string name = "n";
  int32 count = 1;
  float scale = 2;
  bool quick = false;
  const vector<Flag> flags = {Flag("name", &name, "who"), Flag("count", &count, ""), Flag("scale", &scale, ""),
                              Flag("quick", &quick, "")};
  const auto parse = [&](vector<const char*> words) {
    int argc = static_cast<int>(words.size());
    const bool good = Flags::Parse(&argc, const_cast<char**>(words.data()), flags);
    words.resize(argc);
    return good ? str_util::Join(words, " ") : "bad";
  };
  EXPECT_EQ(parse({"p", "--name=a b", "--counter=1", "--scale=.5", "--quick", "--", "--count=3"}),
            "p --counter=1 -- --count=3");
  EXPECT_EQ(strings::StrCat(name, count, scale, quick), "a b10.51");
  EXPECT_EQ(parse({"p", "--count=99999999999"}), "bad");
  EXPECT_EQ(parse({"p", "--help"}), "bad");
  EXPECT_TRUE(str_util::StrContains(Flags::Usage("p", flags), "--name=\"n\""));
}

TEST(Messages, AGraphIsReadChangedAndPrinted) {
  GraphDef graph;
  ASSERT_TRUE(protobuf::TextFormat::ParseFromString("node { name: 'x' attr { key: 'n' value { i: 4 } } }", &graph));
  NodeDef* node = graph.mutable_node(0);
  AddNodeAttr("sizes", vector<int>{1, -2}, node);
  graph::SetDefaultDevice("/cpu:0", &graph);
  int32 n = 0;
  vector<int32> sizes;
  EXPECT_TRUE(GetNodeAttr(*node, "n", &n).ok() && GetNodeAttr(*node, "sizes", &sizes).ok());
  EXPECT_EQ(sizes, (vector<int32>{1, -2}));
  EXPECT_TRUE(errors::IsInvalidArgument(GetNodeAttr(*node, "sizes", &n)));
  node->mutable_attr()->erase("sizes");
  EXPECT_EQ(node->ShortDebugString(), "name: \"x\" device: \"/cpu:0\" attr { key: \"n\" value { i: 4 } }");

  Example example;
  (*example.mutable_features()->mutable_feature())["a"].mutable_int64_list()->add_value(1);
  EXPECT_EQ(str_util::CEscape(example.SerializeAsString()), "\\n\\014\\n\\n\\n\\001a\\022\\005\\032\\003\\n\\001\\001");
}

}  // namespace
