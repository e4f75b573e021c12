// Layers on images that have no weights: pooling, local normalisation and resizing.
#include <cmath>

#include "base/checked.h"
#include "import/caffe/layer.h"
#include "ops/concat.h"
#include "ops/normalize.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/resize.h"
#include "ops/slice.h"

namespace tl::caffe {
namespace {

constexpr float kLowest = std::numeric_limits<float>::lowest();

struct Pooling {
  static Pooling Of(const Fields& settings, const Shape& image) {
    const bool global = settings.Bool("global_pooling");
    Pooling pooling{SizesOf(settings, "kernel_size", "kernel", 2, 0), SizesOf(settings, "stride", "stride", 2, 1),
                    SizesOf(settings, "pad", "pad", 2, 0),
                    settings.Text("round_mode") != "FLOOR" && settings.Bool("ceil_mode", true)};
    if (global) {
      Require(pooling.kernel == Shape{0, 0} && pooling.stride == Shape{1, 1} && !pooling.is_padded(),
              "global_pooling takes no kernel size, stride or pad");
      pooling.kernel = {std::max<int64_t>(image[2], 1), std::max<int64_t>(image[3], 1)};
    }
    for (const int i : {0, 1}) {
      Require(pooling.kernel[i] > 0 && pooling.stride[i] > 0, "its kernel size and stride must be given, and above 0");
      Require(pooling.pad[i] < pooling.kernel[i], "its pad must be less than its kernel size");
    }
    return pooling;
  }

  bool is_padded() const { return pad != Shape{0, 0}; }

  // Only those of Caffe's windows that cover some of the image. Rounding up is more padding at the end.
  Window window(int i) const {
    return {stride[i], 1, false, pad[i], std::min(pad[i] + (round_up ? stride[i] - 1 : 0), kernel[i] - 1)};
  }
  PoolWindow windows() const { return {window(0), window(1), kernel[0], kernel[1]}; }

  // Without padding, Caffe keeps a last window that lies wholly outside.
  bool may_overhang() const { return round_up && !is_padded() && (stride[0] > kernel[0] || stride[1] > kernel[1]); }
  int64_t Output(int i, int64_t input) const {
    if (!may_overhang()) return window(i).Place(input, kernel[i]).output;
    return (input - kernel[i] + 2 * stride[i] - 1) / stride[i];
  }

  // For each output [rows, columns, 1], `scale` times the share of Caffe's divisor that lies in the image.
  Tensor Shares(const Shape& image, float scale) const {
    std::vector<float> lines[2];
    for (const int i : {0, 1}) {
      const WindowAxis axis = window(i).Place(image[2 + i], kernel[i]);
      for (int64_t at = 0; at < axis.output; ++at) {
        const int64_t divisor = std::min(kernel[i], axis.input + pad[i] - axis.Source(at, 0));
        lines[i].push_back(static_cast<float>(Covered(axis, at).size()) / static_cast<float>(divisor));
      }
    }
    Tensor shares = Tensor::Allocate({DType::kF32, {std::ssize(lines[0]), std::ssize(lines[1]), 1}});
    float* next = shares.as<float>();
    for (const float row : lines[0]) {
      for (const float column : lines[1]) *next++ = scale * row * column;
    }
    return shares;
  }

  Shape kernel;
  Shape stride;
  Shape pad;
  bool round_up = true;
};

bool IsMax(const Fields& settings) {
  if (settings.Text("pool") == "STOCHASTIC") Unsupported("STOCHASTIC pooling is not implemented, as on Caffe's CPU");
  return settings.Text("pool", "MAX") == "MAX";
}

// `scale` times an average whose divisor counts the padding.
ValueId PaddedAverage(Lowering& l, const Pooling& pooling, ValueId x, float scale) {
  const ValueId mean = l.builder.Compute(Pool{Pool::Kind::kAverage, pooling.windows()}, {x});
  if (!pooling.is_padded()) return l.builder.Affine(mean, scale, 0);
  return l.builder.Mul(mean, l.FromSizes(DType::kF32, [pooling, scale](const Shaping& s) {
    return pooling.Shares(s.bottoms[0], scale);
  }));
}

// `margins` gives those above, below, left and right.
ValueId Padded(Lowering& l, ValueId x, float value, const std::function<Shape(const Shaping&)>& margins) {
  const ValueId amounts = l.FromSizes(DType::kI64, [margins](const Shaping& s) {
    const Shape m = margins(s);
    return Tensor::Of<int64_t>(DType::kI64, {4, 2}, {0, 0, m[0], m[1], m[2], m[3], 0, 0});
  });
  return l.builder.Compute(Pad{}, {x, amounts, l.builder.Real(value)});
}

void ShapePooling(Shaping& s) {
  const Shape& x = s.bottom(4);
  Require(IsMax(s.settings) || s.layer.tops.size() == 1, "only MAX pooling has a second top");
  if (s.layer.tops.size() > 1 && s.settings.Bool("global_pooling")) Unsupported("global pooling with a mask");
  const Pooling pooling = Pooling::Of(s.settings, x);
  s.SetTops({x[0], x[1], pooling.Output(0, x[2]), pooling.Output(1, x[3])});
  s.Check(std::min({x[2], x[3], s.tops[0][2], s.tops[0][3]}) > 0, "its bottom {} is too small for the kernel {}", x,
          pooling.kernel);
}

void LowerPooling(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const ValueId x = l.Bottom(0, PixelOrder());
  const bool is_max = IsMax(l.settings);
  if (l.settings.Bool("global_pooling")) {
    const Reduce reduce{is_max ? Reduce::Kind::kMax : Reduce::Kind::kMean, true};
    return l.AddTop(b.Compute(reduce, {x, b.Integers({1, 2})}), PixelOrder());
  }
  const Pooling pooling = Pooling::Of(l.settings, {});
  const auto add_top = [&](ValueId y, float outside) {
    const auto overhang = [pooling](const Shaping& s) {
      const PoolGeometry inside = pooling.windows().Geometry(Reordered(s.bottoms[0], PixelOrder()));
      return Shape{0, s.tops[0][2] - inside.rows.output, 0, s.tops[0][3] - inside.columns.output};
    };
    l.AddTop(pooling.may_overhang() ? Padded(l, y, outside, overhang) : y, PixelOrder());
  };
  if (!is_max) return add_top(PaddedAverage(l, pooling, x, 1), 0);
  if (l.layer->tops.size() == 1) return add_top(b.Compute(Pool{Pool::Kind::kMax, pooling.windows()}, {x}), kLowest);
  const std::vector<ValueId> best = b.Emit(MaxPoolWithOffsets{pooling.windows()}, {x}, {DType::kF32, DType::kI64});
  add_top(best[0], kLowest);
  add_top(b.CastTo(DType::kF32, b.Apply(Binary::Kind::kFloorDiv, best[1], b.SizeAt(x, 3))), -1);
}

// One axis of a level of the pyramid: `bins` windows that adjoin, and the padding that they need.
struct Bins {
  Bins(int64_t input, int64_t bins)
      : kernel(CeilDiv(input, bins)), before((kernel * bins - input + 1) / 2), after(kernel * bins - input - before) {}

  int64_t kernel;
  int64_t before;
  int64_t after;
};

void ShapeSpp(Shaping& s) {
  const Shape& x = s.bottom(4);
  IsMax(s.settings);
  const int64_t levels = s.Positive("pyramid_height");
  Require(levels <= 15, "its pyramid_height is {}, expected at most 15", levels);
  int64_t cells = 0;
  for (int64_t bins = 1; bins < int64_t{1} << levels; bins *= 2) {
    for (const Bins& axis : {Bins(x[2], bins), Bins(x[3], bins)}) {
      s.Check(axis.before < axis.kernel, "its bottom {} is too small for {} bins", x, bins);
    }
    cells += bins * bins;
  }
  s.SetTops(levels == 1 ? Shape{x[0], x[1], 1, 1} : Shape{x[0], x[1] * cells});
}

void LowerSpp(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const bool is_max = IsMax(l.settings);
  std::vector<ValueId> levels;
  for (int64_t bins = 1; bins < int64_t{1} << l.settings.Integer("pyramid_height"); bins *= 2) {
    const ValueId padded = Padded(l, l.Bottom(0, PixelOrder()), is_max ? kLowest : 0, [bins](const Shaping& s) {
      const Bins rows(s.bottoms[0][2], bins);
      const Bins columns(s.bottoms[0][3], bins);
      return Shape{rows.before, rows.after, columns.before, columns.after};
    });
    const ValueId cells = l.Reshaped(padded, [bins](const Shaping& s) {
      const Shape& x = s.bottoms[0];
      return Shape{x[0], bins, Bins(x[2], bins).kernel, bins, Bins(x[3], bins).kernel, x[1]};
    });
    const ValueId pooled =
        b.Compute(Reduce{is_max ? Reduce::Kind::kMax : Reduce::Kind::kMean}, {cells, b.Integers({2, 4})});
    levels.push_back(l.Reshaped(b.Transposed(pooled, {0, 3, 1, 2}), [bins](const Shaping& s) {
      return Shape{s.bottoms[0][0], s.bottoms[0][1] * bins * bins};
    }));
  }
  l.AddReshapedTop(b.Compute(Concat{1}, levels));
}

void ShapeLrn(Shaping& s) {
  Require(s.Positive("local_size", 5) % 2 == 1, "its local_size must be odd");
  s.SetTops(s.bottom(4));
}

void LowerLrn(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const ValueId x = l.Bottom(0, PixelOrder());
  const int64_t size = l.settings.Integer("local_size", 5);
  const float alpha = l.settings.Real("alpha", 1);
  const float beta = l.settings.Real("beta", 0.75F);
  if (l.settings.Text("norm_region") != "WITHIN_CHANNEL") {
    const LocalResponseNormalize across{size / 2, l.settings.Real("k", 1), alpha / static_cast<float>(size), beta};
    return l.AddTop(b.Compute(across, {x}), PixelOrder());
  }
  const Pooling square{{size, size}, {1, 1}, {size / 2, size / 2}};
  const ValueId base = b.Affine(PaddedAverage(l, square, b.Power(x, 2), alpha), 1, 1);
  l.AddTop(b.Mul(b.Power(base, -beta), x), PixelOrder());
}

ValueId TopPixels(const Lowering& l) {
  return l.ListFromSizes([](const Shaping& s) { return s.tops[0].Part(2, 4); });
}

// With a second bottom it is SegNet's layer, which undoes a pooling by its mask.
void ShapeUpsample(Shaping& s) {
  Shape top = s.bottom(4);
  const bool unpools = s.bottoms.size() == 2;
  const float scale = s.settings.Real("scale", unpools ? 2 : 1);
  if (!(scale >= 1 && scale <= 65536 && scale == std::floor(scale))) {
    Unsupported("its scale is {}, expected a whole number above 0", scale);
  }
  Require(s.bottoms.back().rank() == 4 && (!s.exact || s.bottoms.back() == top), "its mask has shape {}, expected {}",
          s.bottoms.back(), top);
  for (const auto& [axis, suffix] : {std::pair(2, std::string("_h")), std::pair(3, std::string("_w"))}) {
    const int64_t scaled = top[axis] * s.Positive("scale" + suffix, static_cast<int64_t>(scale));
    top[axis] = s.settings.Integer("upsample" + suffix, scaled - (s.settings.Bool("pad_out" + suffix) ? 1 : 0));
    Require(unpools || top[axis] == scaled, "upsample{0} and pad_out{0} need a mask as the second bottom", suffix);
  }
  s.SetTops(top);
}

void LowerUpsample(Lowering& l) {
  const ValueId x = l.Bottom(0, PixelOrder());
  const Resize nearest{.mode = Resize::Mode::kNearest, .half_pixel_centers = true};
  l.AddTop(l.bottoms.size() == 1 ? l.builder.Compute(nearest, {x, TopPixels(l)})
                                 : l.builder.Compute(UnpoolToPixels{}, {x, l.Bottom(1, PixelOrder()), TopPixels(l)}),
           PixelOrder());
}

int64_t CroppedSize(const Shaping& s, int axis) {
  return s.bottoms[0][axis] + s.settings.Integer("pad_beg") + s.settings.Integer("pad_end");
}

void ShapeInterp(Shaping& s) {
  Shape top = s.bottom(4);
  Require(s.settings.Integer("pad_beg") <= 0 && s.settings.Integer("pad_end") <= 0, "its pads may only crop");
  Require(s.bottoms.back().rank() == 4, "its second bottom has {} axes, expected 4", s.bottoms.back().rank());
  const int factors = (s.settings.Has("zoom_factor") ? 1 : 0) + (s.settings.Has("shrink_factor") ? 1 : 0);
  for (const int axis : {2, 3}) {
    const int64_t input = CroppedSize(s, axis);
    if (s.bottoms.size() == 2) {
      top[axis] = s.bottoms[1][axis];
    } else if (factors == 0 || (factors == 2 && s.settings.Has("height"))) {
      top[axis] = s.Positive(axis == 2 ? "height" : "width");
    } else {
      top[axis] = (input - 1) / s.Positive("shrink_factor", 1) * s.Positive("zoom_factor", 1) + 1;
    }
    s.Check(input > 0 && top[axis] > 0, "it is left with no pixels of its bottom {}", s.bottoms[0]);
  }
  s.SetTops(top);
}

void LowerInterp(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  ValueId x = l.Bottom(0, PixelOrder());
  if (const int64_t first = -l.settings.Integer("pad_beg"); first != 0 || l.settings.Integer("pad_end") != 0) {
    const auto size = [](const Shaping& s) { return Shape{-1, CroppedSize(s, 2), CroppedSize(s, 3), -1}; };
    x = b.Compute(Slice{}, {x, b.Integers({0, first, first, 0}), l.ListFromSizes(size)});
  }
  l.AddTop(b.Compute(Resize{.align_corners = true}, {x, TopPixels(l)}), PixelOrder());
}

constexpr LayerType kImageLayers[] = {
    {"Pooling", "pooling_param", kOne, {1, 2}, ShapePooling, LowerPooling},
    {"SPP", "spp_param", kOne, kOne, ShapeSpp, LowerSpp},
    {"LRN", "lrn_param", kOne, kOne, ShapeLrn, LowerLrn},
    {"Upsample", "upsample_param", {1, 2}, kOne, ShapeUpsample, LowerUpsample},
    {"Interp", "interp_param", {1, 2}, kOne, ShapeInterp, LowerInterp},
};

}  // namespace

std::span<const LayerType> ImageLayers() { return kImageLayers; }

}  // namespace tl::caffe
