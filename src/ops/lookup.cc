#include "ops/lookup.h"

#include <cmath>
#include <unordered_map>

namespace tl {
namespace {

// The row of the output that entry `entry` of a sparse tensor adds to.
int64_t BucketOf(const Tensor& places, int64_t entry, const Shape& output) {
  const int rank = static_cast<int>(places.shape[1]);
  int64_t bucket = 0;
  for (int axis = 0; axis + 1 < rank; ++axis) {
    const int64_t index = places.IntegerAt(entry * rank + axis);
    Require(index >= 0 && index < output[axis], "index {} is outside a dimension of {}", index, output[axis]);
    bucket = bucket * output[axis] + index;
  }
  return bucket;
}

}  // namespace

void SortedLookup::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kI32);
  context.ExpectType(1, DType::kI32);
  const int64_t queries = context.input(0, 1).count();
  const int64_t keys = context.input(1, 1).count();
  Shape shape = context.input(2).shape;
  Require(shape.rank() > 0 && shape[0] == keys, "the values have shape {}, expected {} rows", shape, keys);
  shape[0] = queries;
  context.SetOutput(0, context.input(2).dtype, shape);
  context.SetOutput(1, DType::kU8, {queries});
}

void SortedLookup::Run(RunContext& context) const {
  const Tensor& queries = context.input(0);
  const Tensor& values = context.input(2);
  const std::span keys(context.input(1).as<const int32_t>(), static_cast<size_t>(context.input(1).count()));
  const int64_t row_bytes = values.shape.Count(1, values.rank()) * SizeOf(values.dtype);
  for (int64_t i = 0; i < queries.count(); ++i) {
    const int32_t query = queries.as<int32_t>()[i];
    const auto found = std::ranges::lower_bound(keys, query);
    const bool hit = found != keys.end() && *found == query;
    char* row = context.output(0).as<char>() + i * row_bytes;
    if (hit) {
      CopyBytes(row, values.as<char>() + (found - keys.begin()) * row_bytes, row_bytes);
    } else {
      std::fill_n(row, row_bytes, 0);
    }
    context.output(1).as<uint8_t>()[i] = hit ? 1 : 0;
  }
}

void SparseEmbedding::Infer(InferContext& context) const {
  context.ExpectInputs(5);
  for (const int i : {0, 1, 2}) context.ExpectType(i, DType::kI32);
  for (const int i : {3, 4}) context.ExpectType(i, DType::kF32);
  const int64_t entries = context.input(0, 1).count();
  const int64_t rank = context.input(2, 1).count();
  Require(rank > 0, "the sparse tensor has rank 0");
  Require(context.input(1).shape == Shape{entries, rank}, "the indices have shape {}, expected [{}, {}]",
          context.input(1).shape, entries, rank);
  Require(context.input(3, 1).count() == entries, "it has {} weights for {} ids", context.input(3).count(), entries);
  const Shape& embeddings = context.input(4).shape;
  Require(embeddings.rank() >= 2, "the embeddings have shape {}, expected rank 2 or more", embeddings);
  Shape shape;
  for (int64_t axis = 0; axis + 1 < rank; ++axis) shape.Append(context.input_value(2).IntegerAt(axis));
  for (int axis = 1; axis < embeddings.rank(); ++axis) shape.Append(embeddings[axis]);
  context.SetOutput(0, DType::kF32, shape);
}

void SparseEmbedding::Run(RunContext& context) const {
  const Tensor& ids = context.input(0);
  const Tensor& embeddings = context.input(4);
  const Tensor& output = context.output();
  const int64_t width = embeddings.shape.Count(1, embeddings.rank());
  std::fill_n(output.as<float>(), output.count(), 0.0F);
  std::unordered_map<int64_t, float> totals;
  for (int64_t entry = 0; entry < ids.count(); ++entry) {
    const int64_t id = ids.IntegerAt(entry);
    Require(id >= 0 && id < embeddings.shape[0], "id {} is outside the {} embeddings", id, embeddings.shape[0]);
    const int64_t bucket = BucketOf(context.input(1), entry, output.shape);
    const float weight = context.input(3).as<float>()[entry];
    const float* embedding = embeddings.as<float>() + id * width;
    float* sum = output.as<float>() + bucket * width;
    for (int64_t i = 0; i < width; ++i) sum[i] += embedding[i] * weight;
    if (combiner != Combiner::kSum) totals[bucket] += combiner == Combiner::kMean ? weight : weight * weight;
  }
  for (const auto& [bucket, total] : totals) {
    const float divisor = combiner == Combiner::kMean ? total : std::sqrt(total);
    for (int64_t i = 0; i < width; ++i) output.as<float>()[bucket * width + i] /= divisor;
  }
}

}  // namespace tl
