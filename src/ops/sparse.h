// The structure of sparse tensors, which are int64 indices [N, rank], values [N] and an int64 shape [rank]. Most of
// these ops leave the values to Gather and SegmentReduce.
#pragma once

#include <optional>
#include <vector>

#include "graph/op.h"

namespace tl {

// Inputs `indices` and `shape` describe a sparse tensor, with input `values` unless that is negative. Gives its rank.
int ExpectSparse(const InferContext& context, int indices, int shape, int values = -1);

// The shape, after checking that every index lies inside it. Its count may be beyond any memory.
Shape CheckedSparseShape(const Tensor& indices, const Tensor& shape);

inline std::span<const int64_t> IndexAt(const Tensor& indices, int64_t entry) {
  return {indices.as<int64_t>() + entry * indices.shape[1], static_cast<size_t>(indices.shape[1])};
}

// The entries in row-major order of the first `axes` of their indices. Equal ones keep their order.
std::vector<int64_t> RowMajorOrder(const Tensor& indices, int64_t axes);

// Inputs: indices, the shape, and a new shape in which -1 stands for what is left. Outputs: new indices and shape.
struct SparseReshape {
  static constexpr std::string_view kName = "SparseReshape";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, values and the shape. The output lists the entries in row-major order.
struct SparseOrder {
  static constexpr std::string_view kName = "SparseOrder";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Of indices. Outputs: the distinct ones in row-major order, and the place of each entry among those.
struct SparseGroup {
  static constexpr std::string_view kName = "SparseGroup";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, the shape, and axes. Outputs: the indices and shape without those axes, or with them of size 1.
struct SparseDropAxes {
  static constexpr std::string_view kName = "SparseDropAxes";

  bool keep_dims = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, values and shape of each tensor. Outputs: all the indices, in that order, and the joint shape.
struct SparseConcat {
  static constexpr std::string_view kName = "SparseConcat";

  std::optional<int64_t> axis;  // Without one, the tensors have one shape and lie on top of each other.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, values, the shape, and the start and size of a box. Outputs: the sparse tensor in that box.
struct SparseSlice {
  static constexpr std::string_view kName = "SparseSlice";

  // If there are parts, input 3 is an axis, and the box is one of nearly equal parts along it, the larger ones first.
  int64_t part = 0;
  int64_t parts = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Gives each empty row one entry. Inputs: indices, values, the shape, and that entry's value. Outputs: indices and
// values, by rows; whether each row was empty; and where each entry went.
struct SparseFillRows {
  static constexpr std::string_view kName = "SparseFillRows";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, values, the shape, and a dense tensor that broadcasts to it. Gives its element at each index.
struct SparsePick {
  static constexpr std::string_view kName = "SparsePick";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
