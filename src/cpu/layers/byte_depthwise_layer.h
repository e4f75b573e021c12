#pragma once

#include "cpu/layers/layer.h"
#include "ops/convolution.h"

namespace tl::cpu {

// For a depthwise Conv of 8-bit tensors. Null for a kernel of more than 1024 taps.
LayerPtr MakeByteDepthwiseLayer(const PlanNode& node, const ConvGeometry& geometry, const ProductOperands& operands,
                                const Context& context);

}  // namespace tl::cpu
