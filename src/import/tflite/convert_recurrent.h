// The fused recurrent layers. Each becomes a product of all time steps with the input weights, and then a recurrence.
#pragma once

#include "import/tflite/node_context.h"
#include "ops/elementwise.h"
#include "ops/recurrence.h"

namespace tl::tflite {

void ConvertRnn(NodeContext& node);
void ConvertSequenceRnn(NodeContext& node);
void ConvertBidirectionalRnn(NodeContext& node);
void ConvertSvdf(NodeContext& node);

void ConvertLstm(NodeContext& node);
void ConvertSequenceLstm(NodeContext& node);
void ConvertBidirectionalLstm(NodeContext& node);

// ---- What they share ----

Unary CellActivation(Activation activation);

// Input `i` as float32, which a pass folds if it is constant. kNoValue if it is left out.
ValueId RealInput(NodeContext& node, int i);

// One pass of a layer over its input.
struct Direction {
  Sequence sequence;
  ValueId input = kNoValue;
  ValueId auxiliary = kNoValue;  // A second input, with weights of its own.
  ValueId output = kNoValue;

  static Direction Only(NodeContext& node, bool time_major) {
    return {{time_major}, node.input(0), kNoValue, node.output()};
  }
};

// weights * input + bias + auxiliary_weights * auxiliary, in float32.
ValueId WeighInputs(NodeContext& node, const Direction& direction, ValueId weights, ValueId bias,
                    ValueId auxiliary_weights);

// Calls `emit` for the forward and the backward pass. An auxiliary input that has no weights feeds the backward pass.
struct Bidirectional {
  bool time_major = true;
  bool merge_outputs = false;
  int auxiliary_input = 0;
  bool has_auxiliary_weights = false;
};
void EmitBothDirections(NodeContext& node, const Bidirectional& layer, FunctionRef<void(const Direction&)> emit);

}  // namespace tl::tflite
