#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "process.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#include "tensorflow/lite/kernels/kernel_util.h"
#include "tensorflow/lite/string_util.h"
#include "tflite_fixture.h"

namespace {

using tflite::GetInput;
using tflite::GetOutput;
using tflite::NumElements;
using writer::BytesOf;
using writer::Graph;
using writer::Type;

// x, negated by a builtin op, goes through the custom op "Mine", and is negated again.
Graph Sandwich(const std::string& options = "") {
  return {{{"x", {-1}}, {"before", {-1}}, {"after", {-1}}, {"y", {-1}}},
          {0},
          {3},
          {{kTfLiteBuiltinNeg, {0}, {1}},
           {kTfLiteBuiltinCustom, {1}, {2}, "Mine", options},
           {kTfLiteBuiltinNeg, {2}, {3}}}};
}

// The custom op's tensors are the client's own.
Graph Alone(Type type = Type::kFloat32) {
  return {{{"x", {-1}, type}, {"y", {-1}, type}}, {0}, {1}, {{kTfLiteBuiltinCustom, {0}, {1}, "Mine"}}};
}

TfLiteStatus LikeInput(TfLiteContext* context, TfLiteNode* node) {
  return context->ResizeTensor(context, GetOutput(context, node, 0),
                               TfLiteIntArrayCopy(GetInput(context, node, 0)->dims));
}

TfLiteStatus Dynamic(TfLiteContext* context, TfLiteNode* node) {
  tflite::SetTensorToDynamic(GetOutput(context, node, 0));
  return kTfLiteOk;
}

TfLiteStatus Square(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor* x = GetInput(context, node, 0);
  std::transform(x->data.f, x->data.f + NumElements(x), GetOutput(context, node, 0)->data.f,
                 [](float v) { return v * v; });
  return kTfLiteOk;
}

TfLiteStatus KeepPositive(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor* x = GetInput(context, node, 0);
  Floats kept;
  std::copy_if(x->data.f, x->data.f + NumElements(x), std::back_inserter(kept), [](float v) { return v > 0; });
  const int count = static_cast<int>(kept.size());
  TF_LITE_ENSURE_OK(context, context->ResizeTensorExplicit(context, GetOutput(context, node, 0), 1, &count));
  std::ranges::copy(kept, GetOutput(context, node, 0)->data.f);
  return kTfLiteOk;
}

class CustomOp : public LiteTest {
 protected:
  // As Unity's, the struct ends after `version`. It is gone before the interpreter is made.
  void Register(const TfLiteRegistration& registration, int min_version = 1, int max_version = 1) {
    std::vector<char> cut(offsetof(TfLiteRegistration, registration_external));
    std::memcpy(cut.data(), &registration, cut.size());
    TfLiteInterpreterOptionsAddCustomOp(options, "Mine", reinterpret_cast<TfLiteRegistration*>(cut.data()), min_version,
                                        max_version);
  }

  Floats ComputeResized(const Floats& values) {
    EXPECT_EQ(Resize({static_cast<int>(values.size())}), kTfLiteOk);
    EXPECT_EQ(Allocate(), kTfLiteOk);
    return Compute(values);
  }
};

TEST_F(CustomOp, FollowsResizesBetweenBuiltinOps) {
  Register({.prepare = LikeInput, .invoke = Square});
  ASSERT_TRUE(Start(Sandwich()));
  for (const int size : {3, 1, 3, 0, 200, 3}) EXPECT_EQ(ComputeResized(Floats(size, 2)), Floats(size, -4));
  ASSERT_EQ(Resize({7}), kTfLiteOk);
  ASSERT_EQ(Allocate(), kTfLiteOk);
  EXPECT_EQ(DimsOf(output()), Ints{7});
}

TEST_F(CustomOp, WorksInTheClientsTensors) {
  static const void* seen[2];
  Register({.prepare = LikeInput, .invoke = [](TfLiteContext* context, TfLiteNode* node) {
              seen[0] = GetInput(context, node, 0)->data.data;
              seen[1] = GetOutput(context, node, 0)->data.data;
              return Square(context, node);
            }});
  ASSERT_TRUE(Start(Alone()));
  for (const int size : {3, 1, 3}) {
    EXPECT_EQ(ComputeResized(Floats(size, 2)), Floats(size, 4));
    EXPECT_EQ(seen[0], input()->data.data);
    EXPECT_EQ(seen[1], output()->data.data);
  }
}

TEST_F(CustomOp, IsCalledInOrder) {
  static std::string calls;
  calls.clear();
  Register(
      {.init = [](TfLiteContext*, const char* buffer, size_t length) -> void* {
         calls += "init ";
         return new std::string(buffer, length);
       },
       .free = [](TfLiteContext*,
                  void* data) { calls += "free:" + *std::unique_ptr<std::string>(static_cast<std::string*>(data)); },
       .prepare =
           [](TfLiteContext* context, TfLiteNode* node) {
             calls += "prepare ";
             EXPECT_EQ(node->custom_initial_data_size, 3);
             EXPECT_EQ(GetInput(context, node, 0)->data.data, nullptr);
             const char* note = nullptr;
             size_t bytes = 0;
             EXPECT_EQ(context->GetModelMetadata(context, "note", &note, &bytes), kTfLiteOk);
             EXPECT_EQ(std::string(note, bytes), "hello");
             return LikeInput(context, node);
           },
       .invoke =
           [](TfLiteContext* context, TfLiteNode* node) {
             calls += "invoke ";
             return Square(context, node);
           }});
  ASSERT_TRUE(Create(Write(Sandwich("abc"))));
  EXPECT_EQ(calls, "init ");
  for (const int size : {1, 1, 2}) ComputeResized(Floats(size));
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  EXPECT_EQ(calls, "init prepare invoke invoke prepare invoke free:abc");
}

TEST_F(CustomOp, CanHaveDynamicOutputs) {
  Register({.prepare = Dynamic, .invoke = KeepPositive});
  ASSERT_TRUE(Start(Sandwich()));
  EXPECT_EQ(ComputeResized({-1, 2, -3}), (Floats{-1, -3}));
  EXPECT_EQ(Compute({1, 2, 3}), Floats{});
  EXPECT_EQ(Compute({-1, -2, -3}), (Floats{-1, -2, -3}));
  ASSERT_TRUE(Start(Alone()));
  EXPECT_EQ(ComputeResized({-1, 2, -3}), Floats{2});
  EXPECT_EQ(Compute({1, 2, 3}), (Floats{1, 2, 3}));
}

TEST_F(CustomOp, CanFollowADynamicOne) {
  Register({.prepare = Dynamic, .invoke = KeepPositive});
  const TfLiteRegistration square = {.prepare = LikeInput, .invoke = Square};
  TfLiteInterpreterOptionsAddCustomOp(options, "Square", &square, 1, 1);
  ASSERT_TRUE(Start({{{"x", {3}}, {"kept", {-1}}, {"y", {-1}}},
                     {0},
                     {2, 1},
                     {{kTfLiteBuiltinCustom, {0}, {1}, "Mine"}, {kTfLiteBuiltinCustom, {1}, {2}, "Square"}}}));
  EXPECT_EQ(Compute({1, 2, 3}), (Floats{1, 4, 9}));
  EXPECT_EQ(Compute({-1, 2, -3}), Floats{4});
  EXPECT_EQ(Read(output(1)), Floats{2});
  EXPECT_EQ(Compute({3, 2, 1}), (Floats{9, 4, 1}));
}

TEST_F(CustomOp, GetsTemporariesAndScratch) {
  struct State {
    int first_tensor;
    int scratch;
  };
  Register({.init =
                [](TfLiteContext* context, const char*, size_t) {
                  void* state = context->AllocatePersistentBuffer(context, sizeof(State));
                  context->AddTensors(context, 100, &static_cast<State*>(state)->first_tensor);
                  return state;
                },
            .prepare =
                [](TfLiteContext* context, TfLiteNode* node) {
                  auto* state = static_cast<State*>(node->user_data);
                  TfLiteIntArrayFree(std::exchange(node->temporaries, TfLiteIntArrayCreate(1)));
                  node->temporaries->data[0] = state->first_tensor + 99;
                  TfLiteTensor* temporary = tflite::GetTemporary(context, node, 0);
                  temporary->type = kTfLiteFloat32;
                  temporary->allocation_type = kTfLiteArenaRw;
                  const TfLiteTensor* x = GetInput(context, node, 0);
                  TF_LITE_ENSURE_STATUS(context->ResizeTensor(context, temporary, TfLiteIntArrayCopy(x->dims)));
                  TF_LITE_ENSURE_STATUS(context->RequestScratchBufferInArena(context, x->bytes, &state->scratch));
                  return LikeInput(context, node);
                },
            .invoke =
                [](TfLiteContext* context, TfLiteNode* node) {
                  const TfLiteTensor* x = GetInput(context, node, 0);
                  float* temporary = tflite::GetTemporary(context, node, 0)->data.f;
                  void* scratch = context->GetScratchBuffer(context, static_cast<State*>(node->user_data)->scratch);
                  std::reverse_copy(x->data.f, x->data.f + NumElements(x), temporary);
                  std::memcpy(scratch, temporary, x->bytes);
                  return TfLiteTensorCopyFromBuffer(GetOutput(context, node, 0), scratch, x->bytes);
                }});
  ASSERT_TRUE(Start(Sandwich()));
  EXPECT_EQ(ComputeResized({1, 2}), (Floats{2, 1}));
  EXPECT_EQ(ComputeResized(Floats(1000, 1)), Floats(1000, 1));
  EXPECT_EQ(ComputeResized({3, 4}), (Floats{4, 3}));
}

TEST_F(CustomOp, SeesConstantsVariablesAndAbsentInputs) {
  Register({.prepare =
                [](TfLiteContext* context, TfLiteNode* node) {
                  TF_LITE_ENSURE(context, !tflite::IsConstantTensor(GetInput(context, node, 0)));
                  TF_LITE_ENSURE(context, GetInput(context, node, 1) == nullptr);
                  TF_LITE_ENSURE(context, tflite::IsConstantTensor(GetInput(context, node, 2)));
                  TF_LITE_ENSURE_EQ(context, GetInput(context, node, 2)->data.i32[0], 10);
                  return kTfLiteOk;
                },
            .invoke =
                [](TfLiteContext* context, TfLiteNode* node) {
                  float& sum = *tflite::GetVariableInput(context, node, 3)->data.f;
                  *GetOutput(context, node, 0)->data.f = sum += *GetInput(context, node, 0)->data.f;
                  return kTfLiteOk;
                }});
  ASSERT_TRUE(Start({{{"x", {1}},
                      {"ten", {}, Type::kInt32, BytesOf<int>({10})},
                      {.name = "sum", .shape = {1}, .is_variable = true},
                      {"y", {1}}},
                     {0},
                     {3},
                     {{kTfLiteBuiltinCustom, {0, -1, 1, 2}, {3}, "Mine"}}}));
  EXPECT_EQ(Compute({2}), Floats{2});
  EXPECT_EQ(Compute({3}), Floats{5});
  EXPECT_EQ(Read(TfLiteInterpreterGetVariableTensor(interpreter, 0)), Floats{5});
}

TEST_F(CustomOp, TakesAndGivesStrings) {
  Register({.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const tflite::StringRef word = tflite::GetString(GetInput(context, node, 0), 0);
    tflite::DynamicBuffer letters;
    for (size_t i = 0; i < word.len; ++i) letters.AddString(word.str + i, 1);
    letters.WriteToTensorAsVector(GetOutput(context, node, 0));
    return kTfLiteOk;
  }});
  ASSERT_TRUE(Start(Alone(Type::kString)));
  for (const std::string word : {"abc", "z"}) {
    tflite::DynamicBuffer buffer;
    buffer.AddString(word.data(), word.size());
    buffer.WriteToTensor(input(), nullptr);
    ASSERT_EQ(Invoke(), kTfLiteOk);
    ASSERT_EQ(DimsOf(output()), Ints{static_cast<int>(word.size())});
    EXPECT_EQ(*tflite::GetString(output(), tflite::GetStringCount(output()) - 1).str, word.back());
  }
}

TEST_F(CustomOp, FailuresNameTheNode) {
  Register({.prepare =
                [](TfLiteContext* context, TfLiteNode* node) {
                  TF_LITE_ENSURE_EQ(context, NumElements(GetInput(context, node, 0)), 2);
                  return LikeInput(context, node);
                },
            .invoke = KeepPositive});
  ASSERT_TRUE(Create(Write(Sandwich())));
  EXPECT_TRUE(Fails(Allocate(), "is 1, expected 2\nnode 1 (Mine): its `prepare` has failed"));
  EXPECT_EQ(ComputeResized({-1, -2}), (Floats{-1, -2}));
  Fill(input(), {1, -2});
  EXPECT_TRUE(Fails(Invoke(), "must make it dynamic\nnode 1 (Mine): its `invoke` has failed"));
  EXPECT_EQ(Compute({-3, -4}), (Floats{-3, -4}));

  Register({.invoke = [](TfLiteContext* context, TfLiteNode*) { return context->GetExecutionPlan(context, nullptr); }});
  ASSERT_TRUE(Start(Sandwich()));
  EXPECT_TRUE(Fails(Invoke(), "only delegates"));
  Register({.prepare = LikeInput});
  EXPECT_FALSE(Start(Sandwich()));
  EXPECT_TRUE(Reported("no `invoke`"));
}

TEST_F(CustomOp, OneThatIsMissingIsUnresolved) {
  Register({.prepare = LikeInput, .invoke = Square}, 2, 3);
  Graph graph = Sandwich();
  ASSERT_TRUE(Create(Write(graph)));
  EXPECT_EQ(DimsOf(input()), Ints{1});
  EXPECT_EQ(Allocate(), kTfLiteUnresolvedOps);
  EXPECT_TRUE(Reported("unresolved custom op: Mine"));
  EXPECT_NE(Invoke(), kTfLiteOk);
  EXPECT_TRUE(Reported("Mine"));
  graph.operators[1].version = 3;
  ASSERT_TRUE(Start(graph));
  EXPECT_EQ(Compute({3}), Floats{-9});
}

TEST_F(CustomOp, CanReplaceABuiltinOpWithoutOptions) {
  const TfLiteRegistration square = {.prepare = LikeInput, .invoke = Square};
  TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinAdd, &square, 1, 1);
  Graph graph = {{{"x", {1}}, {"y", {1}}}, {0}, {1}, {{kTfLiteBuiltinAdd, {0, 0}, {1}}}};
  ASSERT_TRUE(Start(graph));
  EXPECT_EQ(Compute({5}), Floats{25});
  graph.operators[0].activation = 1;
  EXPECT_FALSE(Start(graph));
  EXPECT_TRUE(Reported("it has options"));
}

TEST_F(CustomOp, IsToldTheNumberOfThreads) {
  Register({.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    *GetOutput(context, node, 0)->data.f = static_cast<float>(context->recommended_num_threads);
    return kTfLiteOk;
  }});
  const auto threads = [&] { return Start(Alone()) ? Compute({0})[0] : 0; };
  SetVariable("TENSORLING_THREADS", "");
  EXPECT_EQ(threads(), 1);
  SetVariable("TENSORLING_THREADS", "3");
  EXPECT_EQ(threads(), 3);
  TfLiteInterpreterOptionsSetNumThreads(options, 2);
  EXPECT_EQ(threads(), 2);
  SetVariable("TENSORLING_THREADS", "");
  TfLiteXNNPackDelegateOptions xnnpack = TfLiteXNNPackDelegateOptionsDefault();
  xnnpack.num_threads = 4;
  TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(&xnnpack);
  TfLiteInterpreterOptionsAddDelegate(options, delegate);
  EXPECT_EQ(threads(), 4);
  TfLiteXNNPackDelegateDelete(delegate);

  for (const char* variable : {"TENSORLING_DEVICE", "TENSORLING_PRECISION"}) {
    SetVariable(variable, "best");
    EXPECT_TRUE(threads() == 0 && Reported(variable));
    SetVariable(variable, "");
  }
}

}  // namespace
