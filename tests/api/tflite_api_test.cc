#include <cstdlib>
#include <cstring>
#include <thread>

#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#include "tensorflow/lite/string_util.h"
#include "tflite_fixture.h"

namespace {

using writer::BytesOf;
using writer::Graph;
using writer::Scaling;
using writer::Type;

// Picks the strings 1 and 0 of its input.
Graph Picking() {
  return {{{"words", {-1}, Type::kString},
           {"picks", {2}, Type::kInt32, BytesOf<int>({1, 0})},
           {"picked", {2}, Type::kString}},
          {0},
          {2},
          {{kTfLiteBuiltinGather, {0, 1}, {2}}}};
}

// Gives twice the sum of all its inputs so far.
Graph Summing() {
  return {{{"x", {2}}, {.name = "sum", .shape = {2}, .is_variable = true}, {"y", {2}}},
          {0},
          {2},
          {{kTfLiteBuiltinAdd, {0, 1}, {1}}, {kTfLiteBuiltinAdd, {1, 1}, {2}}}};
}

std::string TextOf(const TfLiteTensor* tensor) { return {tensor->data.raw, tensor->bytes}; }

TEST_F(LiteTest, TensorsHaveTheFilesNumbersAndDetails) {
  ASSERT_TRUE(Create(Write(Scaling(3))));
  EXPECT_EQ(TfLiteInterpreterGetInputTensorCount(interpreter), 1);
  EXPECT_EQ(TfLiteInterpreterGetOutputTensorCount(interpreter), 1);
  EXPECT_EQ(*TfLiteInterpreterInputTensorIndices(interpreter), 2);
  EXPECT_EQ(*TfLiteInterpreterOutputTensorIndices(interpreter), 0);
  EXPECT_EQ(TfLiteInterpreterGetTensor(interpreter, 2), input());
  EXPECT_STREQ(TfLiteTensorName(input()), "x");
  EXPECT_EQ(TfLiteTensorType(input()), kTfLiteFloat32);
  EXPECT_EQ(TfLiteTensorNumDims(input()), 2);
  EXPECT_EQ(TfLiteTensorDim(input(), 1), 2);
  EXPECT_EQ(TfLiteTensorByteSize(input()), 8U);
  EXPECT_EQ(TfLiteTensorData(input()), nullptr);
  EXPECT_EQ(input()->dims_signature->data[0], -1);
  const TfLiteTensor* factor = TfLiteInterpreterGetTensor(interpreter, 1);
  EXPECT_EQ(factor->allocation_type, kTfLiteMmapRo);
  EXPECT_EQ(Read(factor), Floats{3});
}

TEST_F(LiteTest, AddressesLastUntilAResize) {
  ASSERT_TRUE(Start(Scaling(3)));
  float* const x = input()->data.f;
  const float* const y = output()->data.f;
  x[0] = 1, x[1] = 2;
  ASSERT_EQ(Invoke(), kTfLiteOk);
  // Flutter allocates again from another isolate.
  std::thread([&] { EXPECT_EQ(Allocate(), kTfLiteOk); }).join();
  ASSERT_EQ(Resize({1, 2}), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterSetNumThreads(interpreter, 2), kTfLiteOk);
  EXPECT_EQ(Floats(y, y + 2), (Floats{3, 6}));
  x[1] = 5;
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(input()->data.f, x);
  EXPECT_EQ(output()->data.f, y);
  EXPECT_EQ(Floats(y, y + 2), (Floats{3, 15}));
}

TEST_F(LiteTest, AllocatingTellsTheOutputsShape) {
  ASSERT_TRUE(Start(Scaling(3)));
  for (const int rows : {3, 1, 0, 3}) {
    ASSERT_EQ(Resize({rows, 2}), kTfLiteOk);
    EXPECT_TRUE(Fails(Invoke(), "AllocateTensors"));
    ASSERT_EQ(Allocate(), kTfLiteOk);
    EXPECT_EQ(DimsOf(output()), (Ints{rows, 2}));
    EXPECT_EQ(Compute(Floats(2 * rows, 2)), Floats(2 * rows, 6));
  }
}

TEST_F(LiteTest, AResizeThatTheModelRefusesCanBeUndone) {
  ASSERT_TRUE(Start({{{"x", {1, 2}}, {"shape", {1}, Type::kInt32, BytesOf<int>({2})}, {"y", {2}}},
                     {0},
                     {2},
                     {{kTfLiteBuiltinReshape, {0, 1}, {2}}}}));
  ASSERT_EQ(Resize({3, 2}), kTfLiteOk);
  EXPECT_TRUE(Fails(Allocate(), "node 0 (RESHAPE)"));
  EXPECT_TRUE(Fails(Invoke(), "not allocated"));
  ASSERT_EQ(Resize({1, 2}), kTfLiteOk);
  ASSERT_EQ(Allocate(), kTfLiteOk);
  EXPECT_EQ(Compute({4, 5}), (Floats{4, 5}));
}

TEST_F(LiteTest, AnOutputCanDependOnData) {
  ASSERT_TRUE(Start({{{"x", {3}}, {"places", {-1, 1}, Type::kInt64}}, {0}, {1}, {{kTfLiteBuiltinWhere, {0}, {1}}}}));
  for (const auto& [x, places] : std::vector<std::pair<Floats, std::vector<int64_t>>>{
           {{1, 0, 1}, {0, 2}}, {{0, 0, 0}, {}}, {{1, 1, 1}, {0, 1, 2}}}) {
    Fill(input(), x);
    ASSERT_EQ(Invoke(), kTfLiteOk);
    EXPECT_EQ(DimsOf(output()), (Ints{static_cast<int>(places.size()), 1}));
    EXPECT_EQ(Read<int64_t>(output()), places);
  }
}

// Flutter writes back what it has read.
TEST_F(LiteTest, OutputsAreWritableWhateverTheyAre) {
  Graph graph = Scaling(3);
  graph.outputs = {0, 1, 2, 0};
  ASSERT_TRUE(Start(graph));
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(Compute({1, 2}), (Floats{3, 6}));
    EXPECT_EQ(Read(output(1)), Floats{3});
    EXPECT_EQ(Read(output(2)), (Floats{1, 2}));
    EXPECT_EQ(output(3), output(0));
    for (int i = 0; i < 3; ++i) std::memset(TfLiteTensorData(output(i)), 0xFF, TfLiteTensorByteSize(output(i)));
  }
}

TEST_F(LiteTest, RunsInTheCallersMemory) {
  ASSERT_TRUE(Start(Scaling(3)));
  alignas(64) std::array<float, 32> memory = {1, 2};
  const auto place = [&](int index, int first, size_t bytes, int64_t flags = 0) {
    const TfLiteCustomAllocation allocation = {&memory[first], bytes};
    return TfLiteInterpreterSetCustomAllocationForTensor(interpreter, index, &allocation, flags);
  };
  ASSERT_EQ(place(2, 0, 8), kTfLiteOk);
  ASSERT_EQ(place(0, 16, 8), kTfLiteOk);
  ASSERT_EQ(Allocate(), kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(memory[17], 6);

  EXPECT_TRUE(Fails(place(0, 1, 8), "64 bytes"));
  ASSERT_EQ(place(0, 1, 8, kTfLiteCustomAllocationFlagsSkipAlignCheck), kTfLiteOk);  // It overlaps the input.
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(Floats(&memory[0], &memory[3]), (Floats{1, 3, 6}));

  EXPECT_TRUE(Fails(place(1, 0, 8), "only inputs and outputs"));
  ASSERT_EQ(Resize({2, 2}), kTfLiteOk);
  EXPECT_TRUE(Fails(Allocate(), "takes 16 bytes, and its memory has 8"));
  EXPECT_TRUE(Fails(TfLiteTensorCopyFromBuffer(input(), memory.data(), 16), "has no data"));
  ASSERT_EQ(place(2, 0, 16), kTfLiteOk);
  ASSERT_EQ(place(0, 16, 16), kTfLiteOk);
  ASSERT_EQ(Allocate(), kTfLiteOk);
  EXPECT_EQ(Compute({1, 2, 3, 4}), (Floats{3, 6, 9, 12}));
}

TEST_F(LiteTest, QuantisationIsAsInTheFile) {
  ASSERT_TRUE(Start(
      {{{"q", {2}, Type::kUInt8, "", {0.5F}, 3}, {"y", {2}}, {"bias", {2}, Type::kInt32, BytesOf<int>({1, 2}), {1, 2}}},
       {0},
       {1},
       {{kTfLiteBuiltinDequantize, {0}, {1}}}}));
  EXPECT_EQ(TfLiteTensorQuantizationParams(input()).scale, 0.5F);
  EXPECT_EQ(TfLiteTensorQuantizationParams(input()).zero_point, 3);
  EXPECT_EQ(output()->quantization.type, kTfLiteNoQuantization);
  const TfLiteTensor* bias = TfLiteInterpreterGetTensor(interpreter, 2);
  EXPECT_EQ(bias->params.scale, 0);
  ASSERT_EQ(bias->quantization.type, kTfLiteAffineQuantization);
  EXPECT_EQ(static_cast<TfLiteAffineQuantization*>(bias->quantization.params)->scale->data[1], 2);
}

TEST_F(LiteTest, StringsGoInAndOut) {
  ASSERT_TRUE(Start(Picking()));
  EXPECT_TRUE(Fails(Invoke(), "has not been given its strings"));
  tflite::DynamicBuffer words;
  words.AddString("a\0b", 3);
  words.AddString("", 0);
  words.AddString("unused", 6);
  words.WriteToTensorAsVector(input());
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(TextOf(output()), BytesOf<int>({2, 16, 16, 19}) + std::string("a\0b", 3));
  EXPECT_EQ(tflite::GetStringCount(output()), 2);
  EXPECT_EQ(tflite::GetString(output(), 1).len, 3U);

  input()->data.i32[2] = 1000;
  EXPECT_TRUE(Fails(Invoke(), "lies outside"));
  input()->data.i32[0] = 70;
  EXPECT_TRUE(Fails(Invoke(), "holds 70 strings"));
}

// go-tflite does this with the C library's own functions.
TEST_F(LiteTest, AClientCanFreeAndReplaceTheParts) {
  ASSERT_TRUE(Start(Picking()));
  TfLiteTensor* words = input();
  ASSERT_EQ(words->allocation_type, kTfLiteDynamic);
  ASSERT_EQ(TfLiteTensorRealloc(100, words), kTfLiteOk);
  std::string block = BytesOf<int>({2, 16, 18, 21}) + "goes!";
  std::free(words->data.raw);
  std::free(words->dims);
  words->dims = static_cast<TfLiteIntArray*>(std::malloc(2 * sizeof(int)));
  words->dims->size = 1;
  words->dims->data[0] = 1;  // It keeps the old length.
  words->data.raw = block.data();
  words->bytes = block.size();
  words->allocation_type = kTfLiteMmapRo;
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(TextOf(output()), BytesOf<int>({2, 16, 19, 21}) + "es!go");
}

TEST_F(LiteTest, VariablesCanBeReadWrittenAndReset) {
  ASSERT_TRUE(Start(Summing()));
  ASSERT_EQ(TfLiteInterpreterGetVariableTensorCount(interpreter), 1);
  TfLiteTensor* sum = TfLiteInterpreterGetVariableTensor(interpreter, 0);
  const void* address = sum->data.data;
  EXPECT_EQ(Compute({1, 2}), (Floats{2, 4}));
  ASSERT_EQ(Allocate(), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterSetNumThreads(interpreter, 2), kTfLiteOk);
  EXPECT_EQ(Compute({1, 2}), (Floats{4, 8}));
  EXPECT_EQ(Read(sum), (Floats{2, 4}));
  Fill(sum, {10, 20});
  EXPECT_EQ(Compute({1, 2}), (Floats{22, 44}));
  ASSERT_EQ(TfLiteInterpreterResetVariableTensors(interpreter), kTfLiteOk);
  EXPECT_EQ(Compute({1, 2}), (Floats{2, 4}));
  EXPECT_EQ(sum->data.data, address);
}

TEST_F(LiteTest, SignaturesHaveTensorsOfTheirOwn) {
  Graph scale = Scaling(3);
  scale.key = "scale";
  const Graph subtract = {
      {{"b", {1}}, {"a", {1}}, {"difference", {1}}}, {0, 1}, {2}, {{kTfLiteBuiltinSub, {1, 0}, {2}}}, "minus"};
  ASSERT_TRUE(Create(writer::Write({scale, subtract})));
  EXPECT_EQ(TfLiteInterpreterGetSignatureCount(interpreter), 2);
  EXPECT_STREQ(TfLiteInterpreterGetSignatureKey(interpreter, 1), "minus");
  EXPECT_EQ(TfLiteInterpreterGetSignatureRunner(interpreter, "plus"), nullptr);
  EXPECT_TRUE(Reported("\"scale\", \"minus\""));

  TfLiteSignatureRunner* first = TfLiteInterpreterGetSignatureRunner(interpreter, nullptr);
  TfLiteSignatureRunner* minus = TfLiteInterpreterGetSignatureRunner(interpreter, "minus");
  EXPECT_EQ(TfLiteSignatureRunnerGetInputCount(minus), 2U);
  EXPECT_STREQ(TfLiteSignatureRunnerGetInputName(minus, 0), "a");
  EXPECT_STREQ(TfLiteSignatureRunnerGetOutputName(minus, 0), "difference");
  EXPECT_EQ(TfLiteSignatureRunnerGetInputTensor(minus, "c"), nullptr);
  EXPECT_TRUE(Reported("\"b\", \"a\""));
  EXPECT_EQ(TfLiteSignatureRunnerGetInputTensor(first, "x"), input());
  EXPECT_TRUE(Fails(TfLiteSignatureRunnerResizeInputTensor(first, "x", Ints{1, 3}.data(), 2), "variable sizes"));
  ASSERT_EQ(TfLiteSignatureRunnerResizeInputTensor(first, "x", Ints{2, 2}.data(), 2), kTfLiteOk);
  for (TfLiteSignatureRunner* runner : {first, minus})
    ASSERT_EQ(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
  Fill(input(), {1, 2, 3, 4});
  Fill(TfLiteSignatureRunnerGetInputTensor(minus, "a"), {5});
  Fill(TfLiteSignatureRunnerGetInputTensor(minus, "b"), {1});
  for (TfLiteSignatureRunner* runner : {first, minus}) ASSERT_EQ(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
  EXPECT_EQ(Read(TfLiteSignatureRunnerGetOutputTensor(first, "y")), (Floats{3, 6, 9, 12}));
  EXPECT_EQ(Read(TfLiteSignatureRunnerGetOutputTensor(minus, "difference")), Floats{4});
  for (TfLiteSignatureRunner* runner : {first, minus}) TfLiteSignatureRunnerDelete(runner);
}

TEST_F(LiteTest, ARunCanBeCancelled) {
  ASSERT_TRUE(Start(Scaling(3)));
  EXPECT_TRUE(Fails(TfLiteInterpreterCancel(interpreter), "not enabled"));
  TfLiteInterpreterOptionsEnableCancellation(options, true);
  ASSERT_TRUE(Start(Scaling(3)));
  TfLiteInterpreterSetCancellationFunction(interpreter, interpreter, [](void* running) {
    std::thread([=] {
      EXPECT_EQ(TfLiteInterpreterCancel(static_cast<TfLiteInterpreter*>(running)), kTfLiteOk);
    }).join();
    return false;
  });
  EXPECT_EQ(Invoke(), kTfLiteCancelled);
  EXPECT_TRUE(Reported("cancelled"));
  TfLiteInterpreterSetCancellationFunction(interpreter, nullptr, [](void*) { return true; });
  EXPECT_TRUE(Fails(Invoke(), "cancellation function"));
  TfLiteInterpreterSetCancellationFunction(interpreter, nullptr, nullptr);
  EXPECT_EQ(TfLiteInterpreterCancel(interpreter), kTfLiteOk);  // It does not touch a later run.
  EXPECT_EQ(Compute({1, 2}), (Floats{3, 6}));
}

TEST_F(LiteTest, OnlyTheXnnpackDelegateIsAccepted) {
  // Flutter's struct is shorter than upstream's.
  const std::vector<int32_t> only_threads = {2};
  TfLiteDelegate* xnnpack =
      TfLiteXNNPackDelegateCreate(reinterpret_cast<const TfLiteXNNPackDelegateOptions*>(only_threads.data()));
  TfLiteDelegate* plain = TfLiteXNNPackDelegateCreate(nullptr);
  EXPECT_EQ(TfLiteXNNPackDelegateGetOptions(xnnpack)->num_threads, 2);
  TfLiteInterpreterOptionsAddDelegate(options, xnnpack);
  TfLiteInterpreterOptionsSetUseNNAPI(options, true);
  ASSERT_TRUE(Start(Scaling(3)));
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(interpreter, plain), kTfLiteOk);
  TfLiteXNNPackDelegateDelete(xnnpack);
  TfLiteXNNPackDelegateDelete(plain);

  TfLiteDelegate foreign = {};
  foreign.Prepare = [](TfLiteContext*, TfLiteDelegate*) { return kTfLiteOk; };
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(interpreter, &foreign), kTfLiteDelegateError);
  EXPECT_TRUE(Reported("no delegate but XNNPACK's"));
  EXPECT_EQ(Compute({1, 2}), (Floats{3, 6}));
  TfLiteInterpreterOptionsAddDelegate(options, &foreign);
  EXPECT_FALSE(Create(Write(Scaling(3))));
  EXPECT_TRUE(Reported("no delegate but XNNPACK's"));
}

TEST_F(LiteTest, WrongArgumentsAreReported) {
  ASSERT_TRUE(Create(Write(Scaling(3))));
  std::array<float, 4> buffer{};
  EXPECT_TRUE(Fails(TfLiteTensorCopyFromBuffer(input(), buffer.data(), 8), "AllocateTensors"));
  ASSERT_EQ(Allocate(), kTfLiteOk);
  EXPECT_TRUE(Fails(TfLiteTensorCopyFromBuffer(input(), buffer.data(), 2),
                    "tensor \"x\" (FLOAT32 [1, 2]) takes 8 bytes, and the buffer has 2"));
  EXPECT_TRUE(Fails(TfLiteTensorCopyToBuffer(output(), buffer.data(), 16), "the buffer has 16"));
  EXPECT_TRUE(Fails(TfLiteTensorCopyToBuffer(output(), nullptr, 8), "null"));
  EXPECT_TRUE(
      Fails(TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetTensor(interpreter, 1), buffer.data(), 4), "constant"));
  EXPECT_TRUE(Fails(Resize({-1, 2}), "tensor \"x\""));
  EXPECT_TRUE(Fails(Resize(Ints(11, 1)), "the rank is 11"));
  EXPECT_TRUE(Fails(Resize(Ints(4, 1 << 30)), "tensor \"x\""));
  EXPECT_TRUE(Fails(TfLiteInterpreterResizeInputTensor(interpreter, 0, nullptr, 2), "null"));
  EXPECT_TRUE(Fails(TfLiteInterpreterResizeTensor(interpreter, 0, Ints{1}.data(), 1, false), "no input"));
  EXPECT_TRUE(Fails(TfLiteInterpreterSetNumThreads(interpreter, -2), "-2 threads"));
  for (const int index : {-1, 3}) {
    const std::string number = " " + std::to_string(index);
    EXPECT_TRUE(input(index) == nullptr && Reported("no input" + number));
    EXPECT_TRUE(output(index) == nullptr && Reported("no output" + number));
    EXPECT_TRUE(TfLiteInterpreterGetTensor(interpreter, index) == nullptr && Reported("no tensor" + number));
    EXPECT_TRUE(TfLiteInterpreterGetVariableTensor(interpreter, index) == nullptr && Reported("tensor" + number));
    EXPECT_TRUE(TfLiteInterpreterGetSignatureKey(interpreter, index) == nullptr && Reported("no signature" + number));
    EXPECT_TRUE(TfLiteTensorDim(input(), index) == -1 && Reported("no axis" + number));
    EXPECT_TRUE(Fails(TfLiteInterpreterResizeInputTensor(interpreter, index, Ints{1}.data(), 1), "no input"));
  }
  EXPECT_EQ(Compute({1, 2}), (Floats{3, 6}));
}

TEST_F(LiteTest, WhatIsNoModelIsReported) {
  EXPECT_EQ(TfLiteModelCreateFromFileWithErrorReporter("100%s absent", Record, &messages), nullptr);
  EXPECT_TRUE(Reported("100%s absent: "));
  // go-tflite's reporter loses the arguments.
  const auto format_alone = [](void* to, const char* format, va_list) { *static_cast<std::string*>(to) = format; };
  EXPECT_EQ(TfLiteModelCreateFromFileWithErrorReporter("absent", format_alone, &messages), nullptr);
  EXPECT_TRUE(Reported("absent: "));
  EXPECT_FALSE(Create("version https://git-lfs.github.com/spec/v1"));
  EXPECT_TRUE(Reported("Git LFS"));
  Graph graph = Scaling(3);
  graph.operators[0].code = kTfLiteBuiltinDelegate;
  EXPECT_FALSE(Create(Write(graph)));
  EXPECT_TRUE(Reported("DELEGATE is not supported"));
}

TEST_F(LiteTest, ADamagedModelRunsOrIsReported) {
  const std::string file = writer::Write({Summing(), Picking()});
  for (size_t i = 0; i < file.size(); ++i) {
    for (const int flip : {0x01, 0x82}) {
      std::string damaged = file;
      damaged[i] = static_cast<char>(damaged[i] ^ flip);
      if (Create(damaged) && TfLiteInterpreterGetTensorCount(interpreter) == 3) {
        const auto is_huge = [&](int index) { return TfLiteInterpreterGetTensor(interpreter, index)->bytes > 1 << 20; };
        if (is_huge(0) || is_huge(1) || is_huge(2)) continue;
        if (Allocate() == kTfLiteOk && Invoke() == kTfLiteOk) continue;
      } else if (interpreter != nullptr) {
        continue;
      }
      EXPECT_NE(std::exchange(messages, ""), "") << "at byte " << i;
    }
  }
}

TEST(Lite, NullHandlesAreReportedToStderr) {
  const auto said = [](bool refused) {
    return refused && testing::internal::GetCapturedStderr().find("is null") != std::string::npos;
  };
#define EXPECT_REFUSAL(condition)     \
  testing::internal::CaptureStderr(); \
  ASSERT_TRUE(said(condition)) << #condition
  EXPECT_REFUSAL(TfLiteModelCreate(nullptr, 8) == nullptr);
  EXPECT_REFUSAL(TfLiteModelCreateFromFile(nullptr) == nullptr);
  EXPECT_REFUSAL(TfLiteInterpreterOptionsCopy(nullptr) == nullptr);
  EXPECT_REFUSAL(TfLiteInterpreterOptionsEnableCancellation(nullptr, true) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteInterpreterCreate(nullptr, nullptr) == nullptr);
  EXPECT_REFUSAL(TfLiteInterpreterAllocateTensors(nullptr) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteInterpreterInvoke(nullptr) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteInterpreterCancel(nullptr) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteInterpreterGetInputTensorCount(nullptr) == 0);
  EXPECT_REFUSAL(TfLiteInterpreterGetOutputTensor(nullptr, 0) == nullptr);
  EXPECT_REFUSAL(TfLiteInterpreterGetSignatureRunner(nullptr, "") == nullptr);
  EXPECT_REFUSAL(TfLiteSignatureRunnerInvoke(nullptr) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteSignatureRunnerCancel(nullptr) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteSignatureRunnerGetInputName(nullptr, 0) == nullptr);
  EXPECT_REFUSAL(TfLiteTensorType(nullptr) == kTfLiteNoType);
  EXPECT_REFUSAL(TfLiteTensorNumDims(nullptr) == -1);
  EXPECT_REFUSAL(TfLiteTensorData(nullptr) == nullptr);
  EXPECT_REFUSAL(TfLiteTensorCopyToBuffer(nullptr, nullptr, 0) == kTfLiteError);
  EXPECT_REFUSAL(TfLiteTensorRealloc(1, nullptr) == kTfLiteError);
}

TEST(Lite, AClientsOwnTensorsCanBeResizedAndCopied) {
  TfLiteTensor a = {};
  TfLiteTensor b = {};
  TfLiteIntArray* dims = TfLiteIntArrayCreate(1);
  dims->data[0] = 2;
  TfLiteTensorReset(kTfLiteFloat32, "a", dims, {}, nullptr, 0, kTfLiteDynamic, &a, false, &a);
  ASSERT_EQ(TfLiteTensorRealloc(4, &a), kTfLiteOk);
  Fill(&a, {7});
  ASSERT_EQ(TfLiteTensorRealloc(8, &a), kTfLiteOk);
  a.data.f[1] = 8;
  b.allocation_type = kTfLiteDynamic;
  EXPECT_EQ(TfLiteTensorCopy(&a, &b), kTfLiteError);
  ASSERT_EQ(TfLiteTensorResizeMaybeCopy(8, &b, false), kTfLiteOk);
  ASSERT_EQ(TfLiteTensorCopy(&a, &b), kTfLiteOk);
  EXPECT_EQ(Read(&b), (Floats{7, 8}));
  EXPECT_TRUE(TfLiteIntArrayEqual(a.dims, b.dims));
  EXPECT_FALSE(TfLiteIntArrayEqualsArray(a.dims, 1, Ints{3}.data()));
  EXPECT_STREQ(TfLiteTypeGetName(b.type), "FLOAT32");
  EXPECT_EQ(TfLiteIntArrayGetSizeInBytes(3), 16U);
  EXPECT_EQ(TfLiteIntArrayCreate(-1), nullptr);
  TfLiteTensorFree(&a);
  TfLiteTensorFree(&b);
  EXPECT_EQ(a.dims, nullptr);
}

}  // namespace
