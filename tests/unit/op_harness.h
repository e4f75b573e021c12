// One table-driven harness for all ops. A case runs on the portable kernel, and then on every instruction set of this
// machine with 1 and 3 threads, on a mock device, and on a GPU where there is one. Those must agree with the portable
// kernel, integers bit for bit, and must leave the guard bytes around each buffer as they were. Precision::kFast
// runs too, with a little more tolerance.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "graph/graph.h"
#include "runtime/options.h"

namespace tl::test {

// The stored numbers, converted to `dtype` (float32, float64, an integer type or bool).
Tensor Values(DType dtype, const Shape& shape, const std::vector<double>& values);
Tensor Floats(const Shape& shape, const std::vector<double>& values);
Tensor Ints(const std::vector<double>& values);  // A list of int32.
Tensor Iota(DType dtype, const Shape& shape);

// Seeded by the test's name and the number of calls in it. Floats are uniform in [low, high]; so are integers wider
// than 16 bits, and narrower ones cover their type.
Tensor Random(DType dtype, const Shape& shape, double low = -1, double high = 1);
int64_t RandomInt(int64_t low, int64_t high);  // Both ends included.

Tensor Quantized(Tensor tensor, float scale, int32_t zero_point);
Tensor Quantized(Tensor tensor, std::vector<float> scales, int axis);

// An output of which only the element type and quantisation are given: the portable kernel supplies the rest.
Tensor Like(DType dtype);
Tensor Like(DType dtype, float scale, int32_t zero_point);

struct Operand {
  Operand() = default;  // Left out.
  Operand(Tensor fed) : tensor(std::move(fed)) {}

  Tensor tensor;
  bool constant = false;
};
Operand Constant(Tensor tensor);

struct OpCase {
  std::string name;
  Op op;
  std::vector<Operand> inputs;
  std::vector<Tensor> outputs;  // Expected values, or Like(...).
  std::string error;            // If not empty, the case must fail with a message that contains it.
  double tolerance = 1e-5;      // Relative L2, for floats.
};
void CheckOp(const OpCase& c);

// Several nodes, for what fuses.
class GraphCase {
 public:
  ValueId Input(const Operand& operand);
  ValueId Add(Op op, std::vector<ValueId> inputs, const TensorType& output = {});
  void Check(std::vector<ValueId> outputs, double tolerance = 1e-5);

  Tensor Run(ValueId output, const SessionOptions& options);

  // The names of the steps of the last Run, or those that the best instruction set made of the last Check.
  const std::vector<std::string>& steps() const { return steps_; }

 private:
  Graph graph_;
  std::vector<Tensor> feeds_;
  std::vector<std::string> steps_;
};

}  // namespace tl::test
