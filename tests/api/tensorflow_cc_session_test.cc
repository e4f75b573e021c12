// TensorFlow's C++ API: sessions, files, and graphs that the program builds.
#include <gtest/gtest.h>

#include <thread>

#include "tensorflow/cc/client/client_session.h"
#include "tensorflow/cc/ops/standard_ops.h"
#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/core/framework/tensor_testutil.h"
#include "tensorflow/core/util/tensor_bundle/tensor_bundle.h"

namespace {

using namespace std;
using namespace tensorflow;
using namespace tensorflow::ops;

#define ASSERT_OK(...) ASSERT_EQ((__VA_ARGS__), Status())

const string kFrozen = DEMO_FOLDER "/fashion.pb";
const string kSaved = DEMO_FOLDER "/fashion_saved_model";

string Evaluate(const Scope& scope, const Output& output) {
  vector<Tensor> results;
  const Status status = ClientSession(scope).Run({output}, &results);
  return status.ok() ? results[0].SummarizeValue(-1) : status.ToString();
}

// The demo's score for "Bag" on a picture that is 0.5 throughout, as LiteRT gives it for fashion.tflite.
void ExpectDemoScores(Session* session, const string& input, const string& output) {
  Tensor pictures(DT_FLOAT, {3, 28, 28, 1});
  pictures.flat<float>().setConstant(0.5F);
  vector<Tensor> outputs;
  ASSERT_OK(session->Run({{input, pictures.Slice(1, 3)}}, {output}, {}, &outputs));
  ASSERT_EQ(outputs[0].shape(), TensorShape({2, 10}));
  EXPECT_NEAR(outputs[0].matrix<float>()(1, 8), 0.8458867, 1e-5);
}

TEST(Session, RunsAFrozenGraphFromSeveralThreads) {
  GraphDef graph;
  ASSERT_OK(ReadBinaryProto(Env::Default(), kFrozen, &graph));
  EXPECT_EQ(graph.node(0).attr().at("shape").shape().dim(1).size(), 28);
  SessionOptions options;
  options.config.mutable_gpu_options()->set_allow_growth(true);
  options.config.set_intra_op_parallelism_threads(1);
  const unique_ptr<Session> session(NewSession(options));
  EXPECT_TRUE(errors::IsFailedPrecondition(session->Run({}, {"scores"}, {}, nullptr)));
  ASSERT_OK(session->Create(graph));
  EXPECT_TRUE(errors::IsAlreadyExists(session->Create(graph)));
  graph.Clear();

  thread other(ExpectDemoScores, session.get(), "picture", "scores");
  ExpectDemoScores(session.get(), "picture:0", "scores:0");
  other.join();

  EXPECT_TRUE(str_util::StrContains(session->Run({}, {"score"}, {}, nullptr).message(), "scores"));
  vector<DeviceAttributes> devices;
  ASSERT_OK(session->ListDevices(&devices));
  EXPECT_EQ(devices.at(0).device_type(), DEVICE_CPU);
  ASSERT_OK(session->Close());
  EXPECT_FALSE(session->Run({}, {"Reshape/shape"}, {}, nullptr).ok());
}

TEST(Session, GrowsAndHasCallables) {
  const Scope scope = Scope::NewRootScope();
  Placeholder(scope.WithOpName("x"), DT_STRING);
  GraphDef graph;
  ASSERT_OK(scope.ToGraphDef(&graph));
  const unique_ptr<Session> session(NewSession({}));
  ASSERT_OK(session->Create(graph));

  GraphDef more;
  NodeDef* node = more.add_node();
  node->set_name("y");
  node->set_op("Identity");
  node->add_input("x");
  AddNodeAttr("T", DT_STRING, node);
  ASSERT_OK(session->Extend(more));

  CallableOptions options;
  options.add_feed("x:0");
  options.add_fetch("y:0");
  Session::CallableHandle handle = 0;
  ASSERT_OK(session->MakeCallable(options, &handle));
  vector<Tensor> outputs;
  ASSERT_OK(session->RunCallable(handle, {Tensor(string(50, 'a'))}, &outputs, nullptr));
  EXPECT_EQ(outputs[0].scalar<string>()(), string(50, 'a'));
  EXPECT_FALSE(session->RunCallable(handle, {}, &outputs, nullptr).ok());
  ASSERT_OK(session->ReleaseCallable(handle));
  EXPECT_FALSE(session->ReleaseCallable(handle).ok());
  options.add_target("z");
  EXPECT_FALSE(session->MakeCallable(options, &handle).ok());
}

TEST(Session, OnlyTheProgramsOwnGraphReadsFiles) {
  const Scope scope = Scope::NewRootScope();
  ops::ReadFile(scope.WithOpName("text"), DEMO_FOLDER "/labels.txt");
  const auto reads = [](const GraphDef& graph) {
    const unique_ptr<Session> session(NewSession({}));
    TF_CHECK_OK(session->Create(graph));
    vector<Tensor> outputs;
    return session->Run({}, {"text"}, {}, &outputs).ok() &&
           str_util::StartsWith(outputs[0].scalar<tstring>()(), "T-shirt");
  };
  GraphDef own, parsed, copied, exported;
  ASSERT_OK(scope.ToGraphDef(&own));
  own.mutable_node(0)->set_device("/cpu:0");
  EXPECT_TRUE(reads(own));
  ASSERT_TRUE(parsed.ParseFromString(own.SerializeAsString()));
  EXPECT_FALSE(reads(parsed));
  for (const NodeDef& node : parsed.node()) *copied.add_node() = node;
  EXPECT_FALSE(reads(copied));
  const Scope other = Scope::NewRootScope();
  ASSERT_OK(ImportGraphDef({}, parsed, other.graph(), nullptr));
  ASSERT_OK(other.ToGraphDef(&exported));
  EXPECT_FALSE(reads(exported));
}

TEST(Session, OnlyTheProgramsOwnGraphWritesFiles) {
  const string path = io::JoinPath(testing::TempDir(), strings::StrCat("written", Env::Default()->NowNanos()));
  const Scope scope = Scope::NewRootScope();
  const Placeholder name(scope.WithOpName("name"), DT_STRING);
  const ops::WriteFile write(scope.WithOpName("write"), name, "text");
  GraphDef graph;
  ASSERT_OK(scope.ToGraphDef(&graph));
  ASSERT_TRUE(graph.ParseFromString(graph.SerializeAsString()));
  const unique_ptr<Session> loaded(NewSession({}));
  ASSERT_OK(loaded->Create(graph));
  const Status refused = loaded->Run({{"name", Tensor(path)}}, {}, {"write"}, nullptr);
  EXPECT_TRUE(str_util::StrContains(refused.message(), "may not write")) << refused;
  EXPECT_FALSE(Env::Default()->FileExists(path).ok());

  ASSERT_OK(ClientSession(scope).Run({{name, path}}, {}, {write}, nullptr));
  string text;
  ASSERT_OK(ReadFileToString(Env::Default(), path, &text));
  EXPECT_EQ(text, "text");
  remove(path.c_str());
}

TEST(Session, ResultsAndFeedsAreTheProgramsToChange) {
  const Scope scope = Scope::NewRootScope();
  const Output constant = Const(scope, {1, 2});
  const Placeholder x(scope, DT_INT32);
  const Variable kept(scope, {2}, DT_INT32);
  const ClientSession session(scope);
  Tensor fed = test::AsTensor<int>({3, 4});
  ASSERT_OK(session.Run({{x, fed}}, {}, {Assign(scope, kept, x).operation}, nullptr));
  fed.flat<int>().setZero();
  for (int i = 0; i < 2; ++i) {
    vector<Tensor> outputs;
    ASSERT_OK(session.Run({constant, kept}, &outputs));
    EXPECT_EQ(outputs[0].SummarizeValue(2) + " " + outputs[1].SummarizeValue(2), "1 2 3 4");
    for (Tensor& output : outputs) output.flat<int>().setZero();
  }
}

TEST(SavedModel, LoadsWithItsSignatures) {
  SavedModelBundleLite bundle;
  EXPECT_TRUE(MaybeSavedModelDirectory(kSaved));
  EXPECT_FALSE(LoadSavedModel({}, {}, kSaved, {kSavedModelTagTrain}, &bundle).ok());
  ASSERT_OK(LoadSavedModel({}, {}, kSaved, {kSavedModelTagServe}, &bundle));
  const SignatureDef signature = bundle.GetSignatures().at(kDefaultServingSignatureDefKey);
  EXPECT_EQ(PartialTensorShape(signature.inputs().at("picture").tensor_shape()).DebugString(), "[?,28,28,1]");
  ExpectDemoScores(bundle.GetSession(), signature.inputs().at("picture").name(),
                   signature.outputs().at("scores").name());
}

TEST(Checkpoint, IsRestoredAndRead) {
  MetaGraphDef meta;
  ASSERT_OK(ReadMetaGraphDefFromSavedModel(kSaved, {"serve"}, &meta));
  const unique_ptr<Session> session(NewSession({}));
  ASSERT_OK(session->Create(meta.graph_def()));
  const string prefix = io::JoinPath(kSaved, "variables", "variables");
  ASSERT_OK(session->Run({{meta.saver_def().filename_tensor_name(), Tensor(prefix)}}, {},
                         {meta.saver_def().restore_op_name()}, nullptr));
  const SignatureDef& signature = meta.signature_def().at("serving_default");
  ExpectDemoScores(session.get(), signature.inputs().at("picture").name(), signature.outputs().at("scores").name());

  BundleReader reader(Env::Default(), prefix);
  reader.Seek("layers");
  Tensor weights;
  ASSERT_OK(reader.ReadCurrent(&weights));
  EXPECT_EQ(weights.shape(), TensorShape({3, 3, 1, 16}));
  EXPECT_TRUE(errors::IsNotFound(reader.Lookup("none", &weights)));
}

TEST(Env, WritesAndReadsFiles) {
  Env* env = Env::Default();
  const string path = io::JoinPath(testing::TempDir(), strings::StrCat("graph", env->NowNanos(), ".pbtxt"));
  GraphDef graph;
  EXPECT_TRUE(errors::IsNotFound(ReadBinaryProto(env, path, &graph)));
  graph.add_node()->set_name("x");
  ASSERT_OK(WriteTextProto(env, path, graph));
  EXPECT_TRUE(errors::IsDataLoss(ReadBinaryProto(env, path, &graph)));
  ASSERT_OK(ReadTextProto(env, path, &graph));
  EXPECT_EQ(graph.node(0).name(), "x");

  uint64 size = 0;
  unique_ptr<RandomAccessFile> file;
  ASSERT_OK(env->GetFileSize(path, &size));
  ASSERT_OK(env->NewRandomAccessFile(path, &file));
  char scratch[8];
  StringPiece piece;
  EXPECT_TRUE(errors::IsOutOfRange(file->Read(size - 2, 8, &piece, scratch)));
  EXPECT_EQ(piece, "}\n");
  remove(path.c_str());

  vector<string> names;
  ASSERT_OK(env->GetChildren(kSaved + "/variables", &names));
  EXPECT_EQ(names.back(), "variables.index");
}

TEST(Ops, TakeLiteralsAttributesAndLists) {
  const Scope root = Scope::NewRootScope();
  const auto a = Const(root, {{3.F, 2.F}, {-1.F, 0.F}});
  EXPECT_EQ(Evaluate(root, MatMul(root, a, {{3.F, 5.F}}, MatMul::TransposeB(true))), "[19][-3]");
  EXPECT_EQ(Evaluate(root, Sub(root, Const<float>(root, {1, 2}), {0.5F})), "0.5 1.5");
  EXPECT_EQ(Evaluate(root, Squeeze(root, Const(root, 7, {1, 2, 1}), Squeeze::Axis({0}))), "[7][7]");
  EXPECT_EQ(Evaluate(root, Cast(root, Const(root, {1.5, 2.5}, {2, 1}), DT_INT32)), "[1][2]");
  EXPECT_EQ(Evaluate(root, Const(root, {"a", "bc"})), "a bc");
  const Split halves(root, 0, a, 2);
  EXPECT_EQ(Evaluate(root, Concat(root, {halves[1], halves[0]}, 1)), "[-1 0 3 2]");
  EXPECT_EQ(Evaluate(root, AddN(root, halves.output)), "[2 2]");
  EXPECT_EQ(Evaluate(root, Stack(root, {Abs(root, -1), Const(root, 2), 3})), "1 2 3");
  EXPECT_EQ(Evaluate(root, Identity(root, test::AsTensor<int>({1, 2}, {2, 1}))), "[1][2]");
  EXPECT_EQ(Evaluate(root, TopK(root, {1, 9, 5}, 2).indices), "1 2");
  const auto ones = Const(root, 1.F, {1, 2, 2, 1});
  EXPECT_EQ(Evaluate(root, Conv2D(root, ones, Const(root, 1.F, {2, 2, 1, 1}), {1, 1, 1, 1}, "VALID")), "[[[4]]]");
}

TEST(Ops, AreNamedAsInTensorFlow) {
  const Scope root = Scope::NewRootScope();
  const Scope inner = root.NewSubScope("inner");
  Add(root, Add(root, 1, 2), Negate(inner.WithOpName("n", 1), 3));
  vector<string> names;
  for (const Node* node : root.graph()->nodes()) names.push_back(node->name());
  sort(names.begin(), names.end());
  EXPECT_EQ(str_util::Join(names, " "), "Add Add_1 Const/Const Const_1/Const inner/Const/Const inner/n1");
}

TEST(Ops, TheFirstFailureStaysInTheScope) {
  const Scope root = Scope::NewRootScope();
  const Output ragged = Const(root, {{1, 2}, {3}});
  const Output sum = Add(root, Split(root, 0, ragged, 2)[1], 1);
  EXPECT_TRUE(errors::IsInvalidArgument(root.status()));
  EXPECT_EQ(Evaluate(root, sum), root.status().ToString());

  const Scope mixed = Scope::NewRootScope();
  Add(mixed, 1, 2.F);
  GraphDef graph;
  EXPECT_FALSE(mixed.ToGraphDef(&graph).ok());
}

TEST(ClientSession, FeedsAndKeepsVariables) {
  const Scope root = Scope::NewRootScope();
  const Placeholder x(root, DT_INT32, Placeholder::Shape({-1}));
  const Variable total(root, {2}, DT_INT32);
  const ClientSession session(root);
  ASSERT_OK(session.Run({}, {}, {Assign(root, total, {1, 1}).operation}, nullptr));
  const AssignAdd add(root, total, x);
  vector<Tensor> outputs;
  for (int i = 0; i < 2; ++i) ASSERT_OK(session.Run({{x, {10, 20}}}, {add}, &outputs));
  EXPECT_EQ(outputs[0].SummarizeValue(2), "21 41");
}

}  // namespace
