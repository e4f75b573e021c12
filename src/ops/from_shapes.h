#pragma once

#include <functional>
#include <vector>

#include "graph/op.h"

namespace tl {

// Any function of the shapes of its inputs. Each plan calls it once, and has a constant in its place.
struct FromShapes {
  static constexpr std::string_view kName = "FromShapes";
  static constexpr OpTraits kTraits{.shapes_only = true};

  std::function<Tensor(std::vector<Shape>)> compute;  // Numbers of the output's type. It may throw an Error.

  void Infer(InferContext& context) const { context.SetDynamicOutput(0, context.output().dtype); }

  void Run(RunContext& context) const {
    std::vector<Shape> shapes;
    for (int i = 0; i < context.input_count(); ++i) shapes.push_back(context.input(i).shape);
    const Tensor result = compute(std::move(shapes));
    CopyBytes(context.AllocateOutput(0, result.shape).data, result.data, result.bytes());
  }
};

inline Tensor AsTensor(const Shape& list) {
  return Tensor::Of(DType::kI64, {list.rank()}, std::vector<int64_t>(list.begin(), list.end()));
}

}  // namespace tl
