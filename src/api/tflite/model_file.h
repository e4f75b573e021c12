// A loaded model, and its tensors and operators as the file has them: clients see those, and not the engine's graph.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/model.h"
#include "tensorflow/lite/c/common.h"

namespace tl::lite {

struct ModelFile {
  struct Tensor {
    std::string name;
    TfLiteType type = kTfLiteNoType;
    std::vector<int> dims;
    std::vector<int> signature;
    std::vector<float> scales;
    std::vector<int> zero_points;  // As many as scales.
    int axis = 0;
    bool is_variable = false;
    std::span<const std::byte> data;  // Of a dense constant that is neither an input nor an output.
  };

  struct OpCode {
    int32_t builtin = 0;
    std::string name;  // Of a custom op.
    int32_t version = 1;
    bool is_unresolved = false;  // A custom op that the engine lacks.
  };

  struct Operator {
    const OpCode* code = nullptr;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<int> intermediates;
    std::span<const std::byte> custom_options;
    bool sets_builtin_options = false;
  };

  struct Subgraph {
    std::vector<Tensor> tensors;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<int> variables;
    std::vector<Operator> operators;
  };

  // `origin` names the model in messages.
  static std::shared_ptr<const ModelFile> Load(const std::string& origin, FunctionRef<Bytes()> read);

  Bytes bytes;
  std::shared_ptr<const Model> model;  // With the engine's ops alone.
  std::vector<OpCode> codes;
  std::vector<Subgraph> subgraphs;  // Each index of a tensor is in range, or -1 where an operator may lack one.
};

}  // namespace tl::lite
