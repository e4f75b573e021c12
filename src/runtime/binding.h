#pragma once

#include <vector>

#include "runtime/session.h"

namespace tl {

// The inputs and outputs of one signature in a session, by their indices in the signature.
class Binding {
 public:
  Binding(Session& session, const Signature& signature);

  const Signature& signature() const { return signature_; }

  // An index out of range is an Error.
  const Value& DeclaredInput(size_t index) const;
  const Value& DeclaredOutput(size_t index) const;

  // `bytes` is the size that the caller claims for tensor.data. A wrong type or size is an Error.
  void CopyInput(size_t index, const Tensor& tensor, size_t bytes);
  void BorrowInput(size_t index, const Tensor& tensor, size_t bytes);

  // The session's own memory for the input, zeroed if it is new.
  const Tensor& OwnInput(size_t index);
  void ResizeInput(size_t index, const Shape& shape);

  // Null `data` undoes it.
  void BorrowOutput(size_t index, const Tensor& memory, size_t bytes);

  // By position in the graph. Nothing where a shape depends on data.
  std::vector<std::optional<Shape>> OutputShapes() { return session_.OutputShapes(signature_.graph, inputs_); }

  void Prepare();
  void Run();
  const Tensor& Output(size_t index) const;

  // Outputs point into the session's plans, which another binding may have reused.
  void ForgetOutputs() { has_outputs_ = false; }

 private:
  Tensor& Input(size_t index);
  void CheckInput(size_t index, const Tensor& tensor, size_t bytes) const;
  void CheckBorrowed(const Tensor& tensor, std::string_view name) const;

  Session& session_;
  const Signature& signature_;
  const Graph& graph_;

  // By position in the graph.
  std::vector<Tensor> inputs_;
  std::vector<Tensor> destinations_;
  std::vector<Tensor> outputs_;
  std::vector<Buffer> output_copies_;
  bool has_outputs_ = false;
};

}  // namespace tl
