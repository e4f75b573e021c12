// Ops that read where a tensor of indices says. An index that is out of range fails the run.
#pragma once

#include "graph/op.h"

namespace tl {

// output[b, o, i, :] = x[b, o, indices[b, i], :]
struct GatherGeometry {
  int64_t batch = 1;
  int64_t outer = 1;
  int64_t choices = 1;  // The size of the axis in x.
  int64_t indices = 1;
  int64_t inner = 1;
  Shape output;
};

// An Error unless every index is at least 0 and below `limit`.
void CheckIndices(const Tensor& indices, int64_t limit);

// Indices whose last axis holds positions along the leading axes of a tensor. Each position names a slice of it.
class Positions {
 public:
  Positions(const TensorType& indices, const Shape& tensor);

  int64_t count() const { return count_; }
  int64_t slice_size() const { return slice_size_; }
  const Shape& slices() const { return slices_; }  // The shape of all the slices together.

  bool IsInside(const Tensor& indices, int64_t i) const;

  // Where slice `i` begins in the tensor. A position out of range is an Error.
  int64_t Offset(const Tensor& indices, int64_t i) const;

 private:
  Shape tensor_;
  Shape slices_;
  int depth_;
  int64_t count_;
  int64_t slice_size_;
};

// Inputs: x and the indices, whose shape takes the place of `axis`.
struct Gather {
  static constexpr std::string_view kName = "Gather";

  int64_t axis = 0;
  int64_t batch_dims = 0;  // Leading axes that x and the indices share.

  GatherGeometry Geometry(const Shape& input, const Shape& indices) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The same, with the axis as a third input.
struct GatherAlong {
  static constexpr std::string_view kName = "GatherAlong";

  int64_t batch_dims = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, and indices whose last axis holds positions along the leading axes of x.
struct GatherNd {
  static constexpr std::string_view kName = "GatherNd";

  bool skips_outside = false;  // A position out of range gives zeros.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a quantised table and a list of rows. The output is their real values, as float32. The table has one
// scale, or one for each row.
struct EmbeddingLookup {
  static constexpr std::string_view kName = "EmbeddingLookup";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, and for each index along `batch_axis` how many elements to reverse at the start of `sequence_axis`.
struct ReverseSequence {
  static constexpr std::string_view kName = "ReverseSequence";

  int64_t sequence_axis = 0;
  int64_t batch_axis = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
