#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#include "tensorflow/lite/interpreter.h"
#include "tensorflow/lite/kernels/kernel_util.h"
#include "tensorflow/lite/kernels/register.h"
#include "tensorflow/lite/model.h"
#include "tensorflow/lite/optional_debug_tools.h"
#include "tflite_fixture.h"

namespace {

class LiteCpp : public LiteTest, public tflite::ErrorReporter {
 protected:
  int Report(const char* format, va_list args) override {
    Record(&messages, format, args);
    return 0;
  }

  TfLiteStatus Build(const writer::Graph& graph, int threads = -1) {
    const std::string file = Write(graph);
    const auto model = tflite::FlatBufferModel::VerifyAndBuildFromBuffer(file.data(), file.size(), nullptr, this);
    return tflite::InterpreterBuilder(*model, resolver)(&net, threads);
  }

  tflite::ops::builtin::BuiltinOpResolver resolver;
  std::unique_ptr<tflite::Interpreter> net;
};

TEST_F(LiteCpp, ResizesAndRuns) {
  ASSERT_EQ(Build(writer::Scaling(3), 2), kTfLiteOk);
  EXPECT_EQ(net->inputs(), Ints{2});
  EXPECT_EQ(net->outputs(), Ints{0});
  EXPECT_STREQ(net->GetInputName(0), "x");
  EXPECT_TRUE(Fails(net->ResizeInputTensorStrict(2, {1, 3}), "variable sizes"));
  ASSERT_EQ(net->ResizeInputTensor(net->inputs()[0], {1, 3}), kTfLiteOk);
  ASSERT_EQ(net->SetNumThreads(1), kTfLiteOk);
  ASSERT_EQ(net->ModifyGraphWithDelegate(tflite::Interpreter::TfLiteDelegatePtr(TfLiteXNNPackDelegateCreate(nullptr),
                                                                                TfLiteXNNPackDelegateDelete)),
            kTfLiteOk);
  ASSERT_EQ(net->AllocateTensors(), kTfLiteOk);
  EXPECT_EQ(net->typed_input_tensor<uint8_t>(0), nullptr);
  EXPECT_TRUE(net->typed_input_tensor<float>(1) == nullptr && Reported("no input 1"));
  net->typed_input_tensor<float>(0)[2] = 5;
  ASSERT_EQ(net->Invoke(), kTfLiteOk);
  EXPECT_EQ(net->typed_output_tensor<float>(0)[2], 15);
  EXPECT_EQ(net->typed_tensor<const float>(0), net->output_tensor(0)->data.f);

  testing::internal::CaptureStdout();
  tflite::PrintInterpreterState(net.get());
  EXPECT_NE(testing::internal::GetCapturedStdout().find("   2 FLOAT32    [1, 3] x"), std::string::npos);
  EXPECT_EQ(net->tensors_size(), 3U);
  EXPECT_EQ(net->nodes_size(), 1U);

  net->SetCancellationFunction(nullptr, [](void*) { return true; });
  EXPECT_TRUE(Fails(net->Invoke(), "cancellation"));
}

TEST_F(LiteCpp, RunsSignaturesAndCustomOps) {
  TfLiteRegistration seven = {};
  seven.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    TfLiteTensor* y = nullptr;
    TF_LITE_ENSURE_OK(context, tflite::GetOutputSafe(context, node, 0, &y));
    *tflite::GetTensorData<float>(y) = 7;
    return kTfLiteOk;
  };
  resolver.AddCustom("Seven", &seven);
  ASSERT_EQ(Build({{{"x", {1}}, {"y", {1}}}, {0}, {1}, {{kTfLiteBuiltinCustom, {0}, {1}, "Seven"}}, "serve"}),
            kTfLiteOk);
  EXPECT_EQ(*net->signature_keys().at(0), "serve");
  tflite::SignatureRunner* runner = net->GetSignatureRunner("serve");
  EXPECT_EQ(net->GetSignatureRunner(nullptr), runner);
  EXPECT_STREQ(runner->input_names().at(0), "x");
  ASSERT_EQ(runner->AllocateTensors(), kTfLiteOk);
  ASSERT_EQ(runner->Invoke(), kTfLiteOk);
  EXPECT_EQ(Read(net->output_tensor_by_signature("y", "serve")), Floats{7});
}

TEST_F(LiteCpp, FailuresLeaveNull) {
  EXPECT_EQ(tflite::FlatBufferModel::BuildFromFile("absent.tflite", this), nullptr);
  EXPECT_TRUE(Reported("absent.tflite"));
  ASSERT_EQ(Build(writer::Scaling(3)), kTfLiteOk);
  EXPECT_TRUE(Fails(Build(writer::Scaling(3), -2), "-2 threads"));
  EXPECT_EQ(net, nullptr);
}

}  // namespace
