// Writes small .tflite files, for tests that must run without Python.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tensorflow/lite/builtin_ops.h"

namespace writer {

// As the file numbers them.
enum class Type : int8_t { kFloat32 = 0, kInt32 = 2, kUInt8 = 3, kInt64 = 4, kString = 5, kInt8 = 9 };

struct Tensor {
  std::string name;
  std::vector<int> shape;  // A size of -1 is variable, and starts as 1.
  Type type = Type::kFloat32;
  std::string data;
  std::vector<float> scales;
  int64_t zero_point = 0;
  bool is_variable = false;
};

struct Operator {
  TfLiteBuiltinOperator code;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::string custom_name;
  std::string custom_options;
  int version = 1;
  int8_t activation = 0;  // Of an ADD.
};

// With a key, it gets a signature whose ports have the names of their tensors.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<Operator> operators;
  std::string key;
};

template <class T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string Write(const std::vector<Graph>& graphs);
inline std::string Write(const Graph& graph) { return Write(std::vector{graph}); }

// y = x * factor, where x has the shape [-1, 2].
Graph Scaling(float factor);

}  // namespace writer
