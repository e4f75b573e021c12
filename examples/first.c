/* Runs a model on a constant input, and prints its first output. */
#include <stdio.h>
#include <stdlib.h>
#include <tensorling/tensorling.h>

static void check(tl_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tl_error_message(error));
  tl_error_free(error);
  exit(1);
}

static float* floats(const tl_tensor* tensor) {
  if (tensor->type == TL_FLOAT32) return (float*)tensor->data;
  fprintf(stderr, "%s holds %s, not float32\n", tensor->name, tl_type_name(tensor->type));
  exit(1);
}

int main(int argc, char** argv) {
  tl_model* model;
  tl_session* session;
  tl_tensor input, output;
  size_t i;

  check(tl_model_load_file(argc > 1 ? argv[1] : "demo/fashion.tflite", &model));
  check(tl_session_create(model, NULL, &session));
  tl_model_free(model);

  check(tl_session_input(session, 0, &input));
  for (i = 0; i < input.bytes / sizeof(float); ++i) floats(&input)[i] = 0.5f;
  check(tl_session_run(session));
  check(tl_session_output(session, 0, &output));
  for (i = 0; i < output.bytes / sizeof(float); ++i) printf("%g\n", floats(&output)[i]);

  tl_session_free(session);
  return 0;
}
