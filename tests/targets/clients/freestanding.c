/* Runs model.tflite through both libraries, and compares with EXPECTED. It uses no C library, so that it can be built
 * for the MSVC ABI without Microsoft's headers. Its exit status is 0, or the line that failed. */
#include <tensorflow/lite/c/c_api.h>
#include <tensorflow/lite/c/common.h>
#include <tensorling/tensorling.h>

#define REQUIRE(condition) \
  if (!(condition)) return __LINE__

#ifdef _MSC_VER
int _fltused;
#endif

static int is_expected(const float* scores) {
  static const double expected[] = {EXPECTED};
  size_t i;
  for (i = 0; i < sizeof expected / sizeof *expected; ++i) {
    if (!(scores[i] > expected[i] - 1e-5 && scores[i] < expected[i] + 1e-5)) return 0;
  }
  return 1;
}

static void fill(void* data, size_t bytes) {
  size_t i;
  for (i = 0; i < bytes / sizeof(float); ++i) ((float*)data)[i] = 0.5f;
}

static int run_tflite(void) {
  TfLiteModel* model = TfLiteModelCreateFromFile("model.tflite");
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
  TfLiteTensor* input;
  TfLiteQuantizationParams quantization;
  REQUIRE(interpreter && TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk);
  input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  REQUIRE(input->type == kTfLiteFloat32 && input->dims->data[1] == 28 && input->bytes == sizeof(float[28][28]));

  /* Compilers can disagree about a struct that is returned by value. */
  input->params.scale = 0.25f;
  input->params.zero_point = 7;
  quantization = TfLiteTensorQuantizationParams(input);
  REQUIRE(quantization.scale == 0.25f && quantization.zero_point == 7);

  fill(input->data.raw, input->bytes);
  REQUIRE(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  REQUIRE(is_expected(TfLiteInterpreterGetOutputTensor(interpreter, 0)->data.f));
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return 0;
}

static int run_tensorling(void) {
  tl_model* model;
  tl_session* session;
  tl_tensor tensor;
  tl_error* error = tl_model_load_file("missing.tflite", &model);
  REQUIRE(tl_error_code(error) == TL_FILE);
  tl_error_free(error);

  REQUIRE(!tl_model_load_file("model.tflite", &model) && !tl_session_create(model, NULL, &session));
  REQUIRE(!tl_session_input(session, 0, &tensor));
  fill(tensor.data, tensor.bytes);
  REQUIRE(!tl_session_run(session) && !tl_session_output(session, 0, &tensor));
  REQUIRE(is_expected((const float*)tensor.data));
  tl_session_free(session);
  tl_model_free(model);
  return 0;
}

int main(void) {
  int line = 0, round;
  for (round = 0; round < 4 && !line; ++round) {
#if defined(_M_IX86) && !defined(__OPTIMIZE__)
    /* Each alignment that a Win32 caller's stack can have. */
    __asm__ volatile("sub $4, %esp");
#endif
    line = run_tflite();
    if (!line) line = run_tensorling();
  }
#if defined(_M_IX86) && !defined(__OPTIMIZE__)
  __asm__ volatile("lea (%%esp, %0, 4), %%esp" : : "r"(round));
#endif
  return line;
}
