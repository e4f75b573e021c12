// TensorFlow Lite's C++ API: runs a model on a constant input, and prints its first output.
#include <tensorflow/lite/interpreter.h>
#include <tensorflow/lite/kernels/register.h>
#include <tensorflow/lite/model.h>

#include <algorithm>
#include <iostream>

// The library says why a call has failed.
int main(int argc, char** argv) {
  const auto model = tflite::FlatBufferModel::BuildFromFile(argc > 1 ? argv[1] : "demo/fashion.tflite");
  if (!model) return 1;
  tflite::ops::builtin::BuiltinOpResolver resolver;
  std::unique_ptr<tflite::Interpreter> interpreter;
  if (tflite::InterpreterBuilder(*model, resolver)(&interpreter) != kTfLiteOk) return 1;
  if (interpreter->AllocateTensors() != kTfLiteOk) return 1;

  float* input = interpreter->typed_input_tensor<float>(0);
  if (input == nullptr || interpreter->typed_output_tensor<float>(0) == nullptr) {
    std::cerr << "this example needs a model that takes and gives float32\n";
    return 1;
  }
  std::fill_n(input, interpreter->input_tensor(0)->bytes / sizeof(float), 0.5f);
  if (interpreter->Invoke() != kTfLiteOk) return 1;
  const TfLiteTensor* output = interpreter->output_tensor(0);
  for (size_t i = 0; i < output->bytes / sizeof(float); ++i) std::cout << output->data.f[i] << '\n';
}
