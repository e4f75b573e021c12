// What the converters of convolutions, pooling, normalisation and their quantised forms share.
#pragma once

#include <string_view>
#include <vector>

#include "import/compose.h"
#include "import/tensorflow/node_context.h"
#include "ops/pool.h"

namespace tl::tf {

// The order of a node's axes, from its `data_format`. Our layers have their channels last.
class ImageFormat {
 public:
  ImageFormat(NodeContext& node, int spatial_axes);

  bool channels_first() const { return channels_first_; }
  std::vector<int64_t> ToLastOrder() const;
  ValueId ToLast(ValueId x) const { return channels_first_ ? node_.graph.Transposed(x, ToLastOrder()) : x; }
  ValueId FromLast(ValueId x) const;

  // Of an attribute with a number for every axis, the numbers with the channels' last.
  std::vector<int64_t> Ordered(std::string_view name, const std::vector<int64_t>& list) const;

  // The same without those of batch and channels, which must be 1.
  std::vector<int64_t> Spatial(std::string_view name, const std::vector<int64_t>& list) const;
  std::vector<int64_t> Spatial(std::string_view name) const { return Spatial(name, node_.Get(name).Ints()); }

  // From `padding`, `explicit_paddings`, and the dilations under this name.
  std::vector<Window> Windows(const std::vector<int64_t>& strides, std::string_view dilations = "dilations") const;
  std::vector<Window> Windows() const { return Windows(Spatial("strides")); }

 private:
  NodeContext& node_;
  int spatial_axes_;
  bool channels_first_;
};

// Layers compute in float32. Integers, which it would round, are Unsupported.
ValueId AsFloat32(Builder& graph, ValueId x);

// Channels last, with the window that the attributes `ksize` and `strides` give.
ValueId Pooled(NodeContext& node, const ImageFormat& format, Pool::Kind kind, ValueId x);

// (x - mean) * scale / sqrt(variance + epsilon) + offset along the last axis. `scale` may be kNoValue.
ValueId BatchNormalized(Builder& graph, ValueId x, ValueId scale, ValueId offset, ValueId mean, ValueId variance,
                        float epsilon);

}  // namespace tl::tf
