// A sparse tensor is a tree with one level for each axis, and one more for each axis that is cut into blocks. A level
// is dense, or lists the children of each parent as compressed sparse rows do. The leaves are the stored elements.
#include "import/tflite/sparse.h"

#include <algorithm>
#include <numeric>

#include "import/tflite/schema.h"

namespace tl::tflite {
namespace {

struct Level {
  int64_t size = 1;
  int64_t stride = 1;  // In the dense tensor.
  bool dense = true;
  std::vector<int32_t> segments;
  std::vector<int32_t> indices;
};

template <class T>
std::vector<int32_t> Widened(const std::vector<T>& list) {
  return {list.begin(), list.end()};
}

}  // namespace

std::vector<int32_t> ReadSparseIndices(const Table& level, int kind_field) {
  const Table list = level.Child(kind_field + 1);
  switch (level.Get<uint8_t>(kind_field)) {
    case 1:
      return list.List<int32_t>(0);
    case 2:
      return Widened(list.List<uint16_t>(0));
    case 3:
      return Widened(list.List<uint8_t>(0));
    default:
      Invalid("a sparse dimension has no indices");
  }
}

namespace {

std::vector<Level> ReadLevels(const Table& sparsity, const Shape& shape) {
  const auto order = sparsity.List<int32_t>(field::sparsity::kTraversalOrder);
  const auto blocked_axes = sparsity.List<int32_t>(field::sparsity::kBlockMap);
  const std::vector<Table> tables = sparsity.Children(field::sparsity::kLevels);
  std::vector<int32_t> axes(shape.rank() + blocked_axes.size());
  std::iota(axes.begin(), axes.end(), 0);
  Require(std::ssize(blocked_axes) <= shape.rank() && tables.size() == axes.size() &&
              std::ranges::is_permutation(order, axes),
          "its sparse dimensions do not match shape {}", shape);

  // Blocks first, since they divide the axes.
  Shape sizes = shape;
  Shape strides = shape.Strides();
  std::vector<Level> levels(order.size());
  for (size_t i = 0; i < levels.size(); ++i) {
    if (order[i] < shape.rank()) continue;
    const int axis = shape.Axis(blocked_axes[order[i] - shape.rank()]);
    const int64_t block = tables[i].Get<int32_t>(field::level::kDenseSize);
    Require(block > 0 && sizes[axis] % block == 0, "sparse blocks of {} do not divide shape {}", block, shape);
    levels[i] = {block, strides[axis]};
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  for (size_t i = 0; i < levels.size(); ++i) {
    Level& level = levels[i];
    if (order[i] < shape.rank()) level = {sizes[order[i]], strides[order[i]]};
    const auto format = tables[i].Get<int8_t>(field::level::kFormat);
    if (format != 0 && format != 1) Unsupported("sparse format {} is not supported", format);
    level.dense = format == 0;
    if (level.dense) {
      Require(tables[i].Get<int32_t>(field::level::kDenseSize) == level.size,
              "its sparse dimensions do not match shape {}", shape);
    } else {
      level.segments = ReadSparseIndices(tables[i], field::level::kSegmentsKind);
      level.indices = ReadSparseIndices(tables[i], field::level::kIndicesKind);
    }
  }
  return levels;
}

// Visits the subtree of node number `node` of the level above `levels`, which begins at `offset` in `dense`.
void Spread(std::span<const Level> levels, int64_t node, int64_t offset, const Tensor& elements, const Tensor& dense) {
  if (levels.empty()) {
    Require(node < elements.count(), "it is sparse, and its buffer has only {} elements", elements.count());
    const int64_t size = SizeOf(dense.dtype);
    CopyBytes(dense.as<std::byte>() + offset * size, elements.as<std::byte>() + node * size, size);
    return;
  }
  const Level& level = levels.front();
  if (level.dense) {
    for (int64_t i = 0; i < level.size; ++i) {
      Spread(levels.subspan(1), node * level.size + i, offset + i * level.stride, elements, dense);
    }
    return;
  }
  Require(node + 1 < std::ssize(level.segments), "its sparse segments are cut off");
  const int32_t begin = level.segments[node];
  const int32_t end = level.segments[node + 1];
  Require(begin >= 0 && begin <= end && end <= std::ssize(level.indices) && end - begin <= level.size,
          "its sparse segment {} is out of range", node);
  for (int32_t child = begin; child < end; ++child) {
    const int32_t index = level.indices[child];
    Require(index >= 0 && index < level.size, "its sparse index {} is out of range", index);
    Spread(levels.subspan(1), child, offset + index * level.stride, elements, dense);
  }
}

}  // namespace

Tensor Densify(FlatFile& file, const Table& sparsity, const Tensor& elements, const Shape& shape) {
  const TensorType type{elements.dtype, shape, nullptr};
  file.Spend(type.bytes());
  Tensor dense = Tensor::Zeros(type);
  if (dense.count() > 0) Spread(ReadLevels(sparsity, shape), 0, 0, elements, dense);
  return dense;
}

}  // namespace tl::tflite
