#include <cstring>

#include "base/checked.h"
#include "cpu/layers/layer.h"
#include "cpu/weight_cache.h"
#include "ops/convolution.h"

namespace tl::cpu {
namespace {

const DepthwiseKernels& KernelsFor(DType dtype, Isa isa) {
  if (dtype == DType::kF32) return SelectFloatDepthwiseKernels(isa);
  return SelectIntegerDepthwiseKernels(isa);
}

class DepthwiseLayer final : public Layer {
 public:
  DepthwiseLayer(const PlanNode& node, const Conv& conv, const ConvGeometry& geometry, const ProductOperands& operands,
                 const Context& context)
      : kernels_(KernelsFor(operands.input->dtype, context.isa)),
        geometry_(geometry),
        finishing_(*operands.output, conv.clamp),
        taps_(geometry.rows.kernel * geometry.columns.kernel),
        fold_(geometry.columns.stride == 1
                  ? std::clamp<int64_t>(kernels_.lanes / geometry.output_channels, 1, geometry.columns.output)
                  : 1),
        vectors_(CeilDiv(geometry.output_channels, kernels_.lanes)) {
    Connect(node);
    name = "Depthwise " + Describe(geometry.rows, geometry.columns);
    rows = Reach::Of(geometry.rows);
    columns = Reach::Of(geometry.columns);
    if (encoding == Encoding::kSigned) encoding = Encoding::kUnsigned;
    reads_past_end = geometry.output_channels % kernels_.lanes != 0;
    writes_any_encoding = Is8Bit(output->dtype);
    row_cycles =
        static_cast<double>(CeilDiv(output_shape.width, fold_) * vectors_) * (2 + 0.6 * static_cast<double>(taps_));
    weight_bytes = vectors_ * VectorBytes();
    operations = 2 * taps_ * output->count();

    WeightCache::Key key;
    key.Add(operands.weights).Add(operands.bias).Add(*input).Add(*output);
    key.Add({kernels_.lanes, fold_, static_cast<int64_t>(conv.layout)});
    packed_ = context.weights.Get(key, weight_bytes, [&](std::byte* to) { Pack(operands, conv.layout, to); });
  }

  void Run(const LayerCall& call) const override {
    // With few rows, threads part the channels.
    const bool by_rows = call.rows.size() >= 4 * call.share.count || vectors_ < call.share.count;
    const Share of_rows = by_rows ? call.share : Share();
    const Share of_vectors = by_rows ? Share() : call.share;
    const int64_t first_vector = of_vectors.Begin(vectors_);
    const int64_t first_channel = first_vector * kernels_.lanes;
    const int64_t channels = output_shape.channels;
    const int64_t first_row = call.rows.begin + of_rows.Begin(call.rows.size());
    const int64_t input_size = SizeOf(encoding);
    const int64_t output_size = SizeOf(call.output.encoding);
    const int64_t pixel = channels * input_size;

    DepthwiseTask task;
    task.input = {call.input.Row(geometry_.rows.Source(first_row, 0)) - geometry_.columns.pad_before * pixel +
                      first_channel * input_size,
                  fold_ * geometry_.columns.stride * pixel, geometry_.rows.stride * call.input.row_stride};
    task.output = {call.output.Row(first_row) + first_channel * output_size, fold_ * channels * output_size,
                   call.output.row_stride};
    task.height = call.rows.begin + of_rows.End(call.rows.size()) - first_row;
    task.width = fold_ == 1 ? output_shape.width : output_shape.width / fold_;
    task.channels = std::min(fold_ * channels, of_vectors.End(vectors_) * kernels_.lanes) - first_channel;
    task.taps = {geometry_.rows.kernel, geometry_.rows.dilation * call.input.row_stride, geometry_.columns.kernel,
                 geometry_.columns.dilation * pixel};
    task.weights = packed_.get() + first_vector * VectorBytes();
    task.finish = finishing_.In(call.output.encoding);
    kernels_.run(task);

    if (const int64_t rest = output_shape.width - task.width * fold_; rest > 0) {
      task.input.data += task.width * task.input.pixel_stride;
      task.output.data += task.width * task.output.pixel_stride;
      task.width = 1;
      task.channels = rest * channels;
      kernels_.run(task);
    }
  }

 private:
  int64_t VectorBytes() const { return 4 * (kHeaderArrays + taps_) * kernels_.lanes; }

  void Pack(const ProductOperands& operands, Conv::Layout layout, std::byte* to) const {
    std::memset(to, 0, static_cast<size_t>(weight_bytes));
    const Tensor& weights = *operands.weights;
    const int64_t channels = output_shape.channels;
    const int64_t lanes = kernels_.lanes;
    const bool quantized = input->dtype != DType::kF32;
    for (int64_t lane = 0; lane < fold_ * channels; ++lane) {
      const int64_t channel = lane % channels;
      std::byte* first = to + lane / lanes * VectorBytes() + 4 * (lane % lanes);
      const auto set = [&](int64_t array, auto word) { std::memcpy(first + 4 * array * lanes, &word, 4); };
      uint32_t weight_steps = 0;
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const int64_t index = layout == Conv::Layout::kOHWI ? channel * taps_ + tap : tap * channels + channel;
        const int64_t array = kHeaderArrays + tap;
        if (weights.dtype == DType::kF32) {
          set(array, weights.as<float>()[index]);
          continue;
        }
        const auto steps = static_cast<int32_t>(weights.IntegerAt(index) - weights.quantization->zero_point());
        quantized ? set(array, steps) : set(array, static_cast<float>(steps) * weights.quantization->scale(channel));
        weight_steps += static_cast<uint32_t>(steps);
      }
      if (quantized) {
        const auto header = QuantizedHeader::Of(operands, encoding, channel, weight_steps);
        set(0, header.bias);
        set(1, header.scale);
        set(2, header.late_bias);
      } else if (operands.bias != nullptr) {
        set(0, operands.bias->as<float>()[channel]);
      }
    }
  }

  const DepthwiseKernels& kernels_;
  ConvGeometry geometry_;
  Finishing finishing_;
  int64_t taps_;
  int64_t fold_;  // With few channels, a vector holds this many neighbouring pixels.
  int64_t vectors_;
  std::shared_ptr<const std::byte> packed_;
};

}  // namespace

LayerPtr MakeDepthwiseLayer(const PlanNode& node, const Context& context) {
  const auto* conv = node.op().As<Conv>();
  if (conv == nullptr) return nullptr;
  const std::optional<ProductOperands> operands = ConstantOperands(node);
  if (!operands) return nullptr;
  const ConvGeometry geometry = conv->Geometry(operands->input->shape, operands->weights->shape);
  if (geometry.groups != geometry.input_channels || geometry.groups != geometry.output_channels) return nullptr;
  if (geometry.groups == 1) return nullptr;  // One channel does better as a plain convolution.
  if (!HasModestPadding(geometry.rows) || !HasModestPadding(geometry.columns)) return nullptr;
  return std::make_shared<DepthwiseLayer>(node, *conv, geometry, *operands, context);
}

}  // namespace tl::cpu
