// Layers that move elements without computing.
#include "base/checked.h"
#include "import/caffe/layer.h"
#include "ops/concat.h"
#include "ops/enumerate.h"
#include "ops/gather.h"
#include "ops/slice.h"
#include "ops/tile.h"

namespace tl::caffe {
namespace {

// `old_name` is what V1 called the setting.
int AxisOf(const Fields& settings, std::string_view old_name, const Shape& shape) {
  Require(!settings.Has("axis") || !settings.Has(old_name), "it has both axis and {}", old_name);
  return shape.Axis(settings.Integer(old_name, settings.Integer("axis", 1)));
}

void ShapeConcat(Shaping& s) {
  Shape top = s.bottoms[0];
  const int axis = AxisOf(s.settings, "concat_dim", top);
  for (const Shape& part : std::span(s.bottoms).subspan(1)) {
    Shape expected = top;
    if (part.rank() == top.rank()) expected[axis] = part[axis];
    Require(s.exact ? part == expected : part.rank() == top.rank(),
            "its bottoms have the shapes {} and {}, which differ in more than axis {}", s.bottoms[0], part, axis);
    top[axis] += part[axis];
  }
  s.SetTops(top);
}

void LowerConcat(Lowering& l) {
  Arranged top{kNoValue, l.CommonOrder()};
  std::vector<ValueId> parts;
  for (int i = 0; i < std::ssize(l.bottoms); ++i) parts.push_back(l.Bottom(i, top.order));
  const Concat concat{top.PlaceOf(AxisOf(l.settings, "concat_dim", top.order))};
  l.AddTop(parts.size() == 1 ? parts[0] : l.builder.Compute(concat, parts), top.order);
}

void ShapeSlice(Shaping& s) {
  const Shape& x = s.bottoms[0];
  const int axis = AxisOf(s.settings, "slice_dim", x);
  const int64_t count = std::ssize(s.layer.tops);
  std::vector<int64_t> ends = s.settings.Integers("slice_point");
  if (ends.empty()) {
    s.Check(x[axis] % count == 0, "its {} tops do not divide axis {} of {}", count, axis, x);
    for (int64_t i = 1; i < count; ++i) ends.push_back(x[axis] / count * i);
  }
  ends.push_back(x[axis]);
  for (int64_t begin = 0; const int64_t end : ends) {
    s.Check(end >= begin, "its slice points must rise, and lie within axis {} of {}", axis, x);
    s.tops.emplace_back(x)[axis] = end - std::exchange(begin, end);
  }
}

void LowerSlice(Lowering& l) {
  const Arranged& x = l.bottoms[0];
  const int axis = AxisOf(l.settings, "slice_dim", x.order);
  const ValueId sizes = l.FromSizes(DType::kI64, [axis](const Shaping& s) {
    std::vector<int64_t> list;
    for (const Shape& top : s.tops) list.push_back(top[axis]);
    return Tensor::Of(DType::kI64, {std::ssize(list)}, list);
  });
  const std::vector types(l.layer->tops.size(), DType::kF32);
  for (const ValueId part : l.builder.Emit(Split{}, {x.id, l.builder.Integer(x.PlaceOf(axis)), sizes}, types)) {
    l.AddTopLikeBottom(part);
  }
}

// Where the top begins in the first bottom.
Shape CropOffsets(const Layer& layer, const Fields& settings, int rank) {
  const bool centred = layer.type == "CropCenter";
  const std::vector<int64_t> given = settings.Integers(centred ? "crop_size" : "offset");
  const int first = centred ? 0 : CaffeOrder(rank).Axis(settings.Integer("axis", 2));
  Require(std::ssize(given) == rank - first || (given.size() <= 1 && !centred), "it has {} offsets for {} axes",
          given.size(), rank - first);
  Shape offsets = Shape::Filled(rank, 0);
  for (int axis = first; axis < rank && !given.empty(); ++axis) offsets[axis] = given[(axis - first) % given.size()];
  return offsets;
}

void ShapeCrop(Shaping& s) {
  const Shape& x = s.bottoms[0];
  const Shape offsets = CropOffsets(s.layer, s.settings, x.rank());
  const bool centred = s.bottoms.size() == 1;
  Require(s.bottoms.back().rank() == x.rank(), "its bottoms have {} and {} axes", x.rank(), s.bottoms.back().rank());
  Shape top = x;
  for (int axis = centred ? 0 : x.Axis(s.settings.Integer("axis", 2)); axis < x.rank(); ++axis) {
    top[axis] = centred ? x[axis] - 2 * offsets[axis] : s.bottoms[1][axis];
    s.Check(top[axis] >= 0 && offsets[axis] + top[axis] <= x[axis],
            "a size of {} from offset {} does not fit axis {} of {}", top[axis], offsets[axis], axis, x);
  }
  s.SetTops(top);
}

void LowerCrop(Lowering& l) {
  const Shape order = l.bottoms[0].order;
  const ValueId begin = l.builder.List(Reordered(CropOffsets(*l.layer, l.settings, order.rank()), order));
  const ValueId size = l.ListFromSizes([order](const Shaping& s) { return Reordered(s.tops[0], order); });
  l.AddTopLikeBottom(l.builder.Compute(Slice{}, {l.bottoms[0].id, begin, size}));
}

// `shape` with `middle` in place of the axes [first, last).
Shape Spliced(const Shape& shape, int first, int last, const Shape& middle) {
  Shape result = shape.Part(0, first);
  for (const int64_t size : middle) result.Append(size);
  for (const int64_t size : shape.Part(last, shape.rank())) result.Append(size);
  return result;
}

void ShapeFlatten(Shaping& s) {
  const Shape& x = s.bottoms[0];
  const int first = x.Axis(s.settings.Integer("axis", 1));
  const int last = x.Axis(s.settings.Integer("end_axis", -1)) + 1;
  Require(first <= last, "its end_axis comes before its axis");
  s.SetTops(Spliced(x, first, last, {x.Count(first, last)}));
}

void ShapeReshape(Shaping& s) {
  const Shape& x = s.bottoms[0];
  const int64_t axis = s.settings.Integer("axis");
  const int64_t count = s.settings.Integer("num_axes", -1);
  const int64_t first = axis >= 0 ? axis : x.rank() + axis + 1;
  const int64_t last = count == -1 ? x.rank() : first + count;
  Require(first >= 0 && first <= last && last <= x.rank(), "its axis and num_axes do not fit a bottom with {} axes",
          x.rank());
  const Shape dims(s.settings.Message("shape").Integers("dim"));
  Shape top = Spliced(x, static_cast<int>(first), static_cast<int>(last), dims);
  std::optional<int> inferred;
  for (auto at = static_cast<int>(first); const int64_t dim : dims) {
    Require(dim > 0 || (dim == 0 ? at < x.rank() : dim == -1 && !inferred),
            "its shape has a dim {} that it cannot resolve", dim);
    if (dim == -1) inferred = at;
    top[at] = dim == 0 ? x[at] : std::abs(dim);
    ++at;
  }
  top.CheckSize();
  if (inferred && top.count() > 0) top[*inferred] = x.count() / top.count();
  s.Check(top.count() == x.count(), "its bottom {} cannot take the shape {}, so the model fixes this size", x, dims);
  s.SetTops(top);
}

void LowerReshape(Lowering& l) { l.AddReshapedTop(l.Planar(0)); }

Shape Permutation(const Fields& settings, int rank) {
  Shape order(settings.Integers("order"));
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(order, axis) == 0) order.Append(axis);
  }
  Require(order.rank() == rank, "its order repeats an axis, or names one beyond the {} of its bottom", rank);
  return order;
}

void ShapePermute(Shaping& s) { s.SetTops(Reordered(s.bottoms[0], Permutation(s.settings, s.bottoms[0].rank()))); }

void LowerPermute(Lowering& l) {
  const Arranged permuted{kNoValue, Permutation(l.settings, l.bottoms[0].rank())};
  Shape order;
  for (const int64_t axis : l.bottoms[0].order) order.Append(permuted.PlaceOf(axis));
  l.AddTop(l.bottoms[0].id, order);
}

void ShapeTile(Shaping& s) {
  s.SetTops(s.bottoms[0]);
  s.tops[0][s.tops[0].Axis(s.settings.Integer("axis", 1))] *= s.Positive("tiles");
}

void LowerTile(Lowering& l) {
  const Arranged& x = l.bottoms[0];
  Shape times = Shape::Filled(x.rank(), 1);
  times[x.PlaceOf(l.settings.Integer("axis", 1))] = l.settings.Integer("tiles");
  l.AddTopLikeBottom(l.builder.Compute(Tile{}, {x.id, l.builder.List(times)}));
}

void ShapeShuffleChannel(Shaping& s) {
  s.SetTops(s.bottom(4));
  const int64_t groups = s.Positive("group", 1);
  Require(s.tops[0][1] % groups == 0, "its {} groups do not divide {} channels", groups, s.tops[0][1]);
}

void LowerShuffleChannel(Lowering& l) {
  const ValueId grouped = l.Reshaped(l.Bottom(0, PixelOrder()), [](const Shaping& s) {
    const Shape& x = s.bottoms[0];
    const int64_t groups = s.Positive("group", 1);
    return Shape{x[0] * x[2] * x[3], groups, x[1] / groups};
  });
  const auto top = [](const Shaping& s) { return Reordered(s.tops[0], PixelOrder()); };
  l.AddTop(l.Reshaped(l.builder.Transposed(grouped, {0, 2, 1}), top), PixelOrder());
}

void ShapeReorg(Shaping& s) {
  const Shape& x = s.bottom(4);
  const int64_t stride = s.Positive("stride");
  const int64_t block = stride * stride;
  const bool reverse = s.settings.Bool("reverse");
  s.Check(x[1] % block == 0 && (reverse || (x[2] % stride == 0 && x[3] % stride == 0)),
          "its stride {} does not divide the sizes of its bottom {}", stride, x);
  s.SetTops(reverse ? Shape{x[0], x[1] / block, x[2] * stride, x[3] * stride}
                    : Shape{x[0], CheckedMul(x[1], block), x[2] / stride, x[3] / stride});
}

// Darknet's: in either direction it takes the blocks by the sizes of the bottom, so forwards it is no SpaceToDepth.
void LowerReorg(Lowering& l) {
  const bool reverse = l.settings.Bool("reverse");
  const ValueId blocks = l.Reshaped(l.Planar(0), [reverse](const Shaping& s) {
    const Shape& x = s.bottoms[0];
    const int64_t stride = s.Positive("stride");
    const int64_t planes = x[1] / (stride * stride);
    return reverse ? Shape{x[0], stride, stride, planes, x[2], x[3]} : Shape{x[0], planes, x[2], stride, x[3], stride};
  });
  l.AddReshapedTop(reverse ? l.builder.Transposed(blocks, {0, 3, 4, 1, 5, 2})
                           : l.builder.Transposed(blocks, {0, 3, 5, 1, 2, 4}));
}

void ShapeBatchReindex(Shaping& s) {
  Require(s.bottoms[0].rank() > 0 && s.bottoms[1].rank() == 1, "it needs a batch, and a list of indices");
  s.SetTops(s.bottoms[0]);
  s.tops[0][0] = s.bottoms[1][0];
}

void AddItems(Lowering& l, const Arranged& x, ValueId indices) {
  l.AddTop(l.builder.Compute(Gather{.axis = x.PlaceOf(0)}, {x.id, indices}), x.order);
}

void LowerBatchReindex(Lowering& l) { AddItems(l, l.bottoms[0], l.builder.CastTo(DType::kI32, l.Planar(1))); }

void ShapeFilter(Shaping& s) {
  const Shape& selector = s.bottoms.back();
  for (const Shape& x : s.bottoms) {
    Require(x.rank() > 0 && (!s.exact || x[0] == selector.count()),
            "its selector {} has no one number for each item of {}", selector, x);
  }
  s.tops.assign(s.bottoms.begin(), s.bottoms.end() - 1);
  s.tops_follow_data = true;
}

void LowerFilter(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const ValueId chosen = b.Reshaped(b.Compute(Where{}, {b.Reshaped(l.bottoms.back().id, {-1})}, DType::kI64), {-1});
  for (size_t i = 0; i + 1 < l.bottoms.size(); ++i) AddItems(l, l.bottoms[i], chosen);
}

constexpr LayerType kArrayLayers[] = {
    {"Concat", "concat_param", kSome, kOne, ShapeConcat, LowerConcat},
    {"Slice", "slice_param", kOne, kSome, ShapeSlice, LowerSlice},
    {"Crop", "crop_param", {2, 2}, kOne, ShapeCrop, LowerCrop},
    {"CropCenter", "crop_center_param", kOne, kOne, ShapeCrop, LowerCrop},
    {"Flatten", "flatten_param", kOne, kOne, ShapeFlatten, LowerReshape},
    {"Reshape", "reshape_param", kOne, kOne, ShapeReshape, LowerReshape},
    {"Permute", "permute_param", kOne, kOne, ShapePermute, LowerPermute},
    {"Tile", "tile_param", kOne, kOne, ShapeTile, LowerTile},
    {"ShuffleChannel", "shuffle_channel_param", kOne, kOne, ShapeShuffleChannel, LowerShuffleChannel},
    {"Reorg", "reorg_param", kOne, kOne, ShapeReorg, LowerReorg},
    {"BatchReindex", "", {2, 2}, kOne, ShapeBatchReindex, LowerBatchReindex},
    {"Filter", "", {2, LayerType::kMany}, kSome, ShapeFilter, LowerFilter},
};

}  // namespace

std::span<const LayerType> ArrayLayers() { return kArrayLayers; }

}  // namespace tl::caffe
