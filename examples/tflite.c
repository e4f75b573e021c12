/* TensorFlow Lite's C API: runs a model on a constant input, and prints its first output. */
#include <stdio.h>
#include <tensorflow/lite/c/c_api.h>

/* The library has already said why a call failed. */
static int run(TfLiteInterpreter* interpreter) {
  TfLiteTensor* input;
  const TfLiteTensor* output;
  size_t i;

  if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return 1;
  input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  if (TfLiteTensorType(input) != kTfLiteFloat32 || TfLiteTensorType(output) != kTfLiteFloat32) {
    fprintf(stderr, "this example needs a model that takes and gives float32\n");
    return 1;
  }

  for (i = 0; i < TfLiteTensorByteSize(input) / sizeof(float); ++i) ((float*)TfLiteTensorData(input))[i] = 0.5f;
  if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return 1;
  for (i = 0; i < TfLiteTensorByteSize(output) / sizeof(float); ++i)
    printf("%g\n", ((float*)TfLiteTensorData(output))[i]);
  return 0;
}

int main(int argc, char** argv) {
  TfLiteModel* model = TfLiteModelCreateFromFile(argc > 1 ? argv[1] : "demo/fashion.tflite");
  TfLiteInterpreter* interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
  const int status = interpreter ? run(interpreter) : 1;
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return status;
}
