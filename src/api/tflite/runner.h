// Runs one subgraph on the tensors that the client sees. Clients write to those structs, so each run reads them afresh.
#pragma once

#include <vector>

#include "api/tflite/context.h"
#include "ops/variable.h"
#include "runtime/session.h"

namespace tl::lite {

class Runner {
 public:
  Runner(const ModelFile& file, int subgraph, const ListedReporter& reporter);

  Context& context() { return context_; }
  const ModelFile::Subgraph& subgraph() const { return context_.subgraph(); }

  // If `strict`, only sizes that the model marks as variable can change.
  void Resize(int tensor, std::span<const int> dims, bool strict);
  void Allocate(Session& session);
  void Invoke(Session& session);
  void ResetVariables(Session& session);

 private:
  struct VariableTensor {
    int index;
    Variable* value;
  };

  bool ShapesAreAsPlanned();
  void Plan(Session& session);
  void ReadInputs();
  void ChooseDestinations();
  void Publish(int index, const Tensor& result);
  void ShowVariables();

  int subgraph_;
  Context context_;
  bool allocated_ = false;
  std::vector<VariableTensor> variables_;

  // By position among the subgraph's inputs.
  std::vector<Tensor> inputs_;
  std::vector<std::vector<StringRef>> strings_;

  // By position among its outputs. The engine writes into those whose shapes are planned; the others are copied.
  std::vector<Tensor> destinations_;
  std::vector<bool> in_place_;
};

}  // namespace tl::lite
