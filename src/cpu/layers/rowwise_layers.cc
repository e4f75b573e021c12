// Layers that map each row to the same row.
#include "cpu/layers/layer.h"
#include "cpu/pointwise.h"

namespace tl::cpu {
namespace {

// Calls body(x, y, first pixel of the image, pixels) on the call's share, in as few runs as the planes allow.
template <class Body>
void ForRuns(const LayerCall& call, const ImageShape& shape, bool by_rows, const Body& body) {
  const int64_t x_pixel = shape.channels * SizeOf(call.input.encoding);
  const int64_t y_pixel = shape.channels * SizeOf(call.output.encoding);
  const bool gapless =
      !by_rows && call.input.row_stride == shape.width * x_pixel && call.output.row_stride == shape.width * y_pixel;
  const int64_t pixels = call.rows.size() * shape.width;
  const int64_t begin = call.rows.begin * shape.width + call.share.Begin(pixels);
  const int64_t end = call.rows.begin * shape.width + call.share.End(pixels);
  int64_t row = begin / shape.width;
  int64_t column = begin % shape.width;
  for (int64_t pixel = begin; pixel < end; ++row, column = 0) {
    const int64_t count = gapless ? end - pixel : std::min(end - pixel, shape.width - column);
    body(call.input.Row(row) + column * x_pixel, call.output.Row(row) + column * y_pixel, pixel, count);
    pixel += count;
  }
}

class PointwiseLayer final : public Layer {
 public:
  PointwiseLayer(const PlanNode& node, int operand, Pointwise pointwise) : pointwise_(std::move(pointwise)) {
    Connect(node, operand);
    input_shape = output_shape;
    in_place = input->dtype == output->dtype;  // The layer before writes in the encoding of the plane that they share.
    row_cycles = 0.1 * static_cast<double>(output_shape.row_size());
  }

  void Run(const LayerCall& call) const override {
    const PlanValue* other = pointwise_.other;
    const int64_t pixel_bytes = output_shape.channels * SizeOf(encoding);
    const int64_t first_pixel = call.image * output_shape.height * output_shape.width;
    ForRuns(call, output_shape, false, [&](const std::byte* x, std::byte* y, int64_t pixel, int64_t count) {
      pointwise_.apply(x, other != nullptr ? other->as<std::byte>() + (first_pixel + pixel) * pixel_bytes : nullptr, y,
                       count);
    });
  }

  WholeLayer Whole(Encoding /*output*/) const override {
    return [this, pixels = output->count() / output_shape.channels](std::byte* x, std::byte* y, const DynamicScale*) {
      pointwise_.apply(x, pointwise_.other != nullptr ? pointwise_.other->data : nullptr, y, pixels);
    };
  }

 private:
  Pointwise pointwise_;
};

class RecodeLayer final : public Layer {
 public:
  RecodeLayer(const Layer& reader, Isa isa) : recode_(isa, *reader.input, reader.encoding) {
    input = output = reader.input;
    input_shape = output_shape = reader.input_shape;
    encoding = NativeEncoding(input->dtype);
    scale_per_row = reader.scale_per_row;
    row_cycles = 20 + 0.04 * static_cast<double>(output_shape.row_size() * SizeOf(reader.encoding));
  }

  void Run(const LayerCall& call) const override {
    ForRuns(call, output_shape, scale_per_row, [&](const std::byte* x, std::byte* y, int64_t pixel, int64_t count) {
      recode_(x, y, count * output_shape.channels, scale_per_row ? call.scales + pixel : call.scales);
    });
  }

  WholeLayer Whole(Encoding /*output*/) const override {
    return [this, count = input->count()](std::byte* x, std::byte* y, const DynamicScale* scales) {
      recode_(x, y, count, scales);
    };
  }

 private:
  Recoder recode_;
};

}  // namespace

LayerPtr MakePointwiseLayer(const PlanNode& node, int operand, const Context& context) {
  const PlanValue* x = node.optional_input(operand);
  if (x == nullptr || node.outputs.size() != 1) return nullptr;
  const PlanValue& y = *node.outputs[0];
  const bool suits = x->dtype == DType::kF32 ? y.dtype == DType::kF32 : Is8Bit(x->dtype) && Is8Bit(y.dtype);
  if (!suits || x->shape != y.shape) return nullptr;
  Pointwise pointwise = MakePointwise(node, operand, context);
  if (!pointwise.apply) return nullptr;
  return std::make_shared<PointwiseLayer>(node, operand, std::move(pointwise));
}

LayerPtr MakeRecodeLayer(const Layer& reader, Isa isa) { return std::make_shared<RecodeLayer>(reader, isa); }

}  // namespace tl::cpu
