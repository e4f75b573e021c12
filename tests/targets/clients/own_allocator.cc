// Runs model.tflite through both C++ APIs, and prints both results. Its allocator notices a block that crosses a DLL's
// boundary in either direction.
#include <tensorflow/lite/interpreter.h>
#include <tensorflow/lite/kernels/register.h>
#include <tensorflow/lite/model.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tensorling/tensorling.hpp>

namespace {

constexpr char kMark[16] = "the client's";
int live_blocks = 0;

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

void RunTensorling() {
  try {
    tensorling::Model missing("missing.tflite");
    Require(false, "a missing file is an error");
  } catch (const tensorling::Error& error) {
    Require(std::strstr(error.what(), "missing.tflite") != nullptr, "the error names the file");
  }
  tensorling::Session session{tensorling::Model("model.tflite")};
  for (float& value : session.input<float>(0)) value = 0.5f;
  session.run();
  for (float value : session.output<float>(0)) std::printf("%g\n", value);
}

void RunTfLite() {
  const auto model = tflite::FlatBufferModel::BuildFromFile("model.tflite");
  const tflite::ops::builtin::BuiltinOpResolver resolver;
  std::unique_ptr<tflite::Interpreter> interpreter;
  Require(model && tflite::InterpreterBuilder(*model, resolver)(&interpreter) == kTfLiteOk, "building");
  Require(interpreter->AllocateTensors() == kTfLiteOk, "allocating");
  for (int i = 0; i < 28 * 28; ++i) interpreter->typed_input_tensor<float>(0)[i] = 0.5f;
  Require(interpreter->Invoke() == kTfLiteOk, "invoking");
  for (int i = 0; i < 10; ++i) std::printf("%g\n", interpreter->typed_output_tensor<float>(0)[i]);
}

}  // namespace

void* operator new(std::size_t bytes) {
  char* block = static_cast<char*>(std::malloc(sizeof kMark + bytes));
  Require(block != nullptr, "malloc");
  std::memcpy(block, kMark, sizeof kMark);
  ++live_blocks;
  return block + sizeof kMark;
}

void operator delete(void* pointer) noexcept {
  if (pointer == nullptr) return;
  char* block = static_cast<char*>(pointer) - sizeof kMark;
  Require(std::memcmp(block, kMark, sizeof kMark) == 0, "the client frees only its own blocks");
  --live_blocks;
  std::free(block);
}

int main() {
  const int before = live_blocks;
  RunTensorling();
  RunTfLite();
  Require(live_blocks == before, "the client frees all of its own blocks");
}
