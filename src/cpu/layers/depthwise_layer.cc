#include <cstring>

#include "base/checked.h"
#include "cpu/layers/layer.h"
#include "cpu/weight_cache.h"
#include "ops/convolution.h"

namespace tl::cpu {
namespace {

// Up to here, a sum of 8-bit products is an integer below 2^24, which a float holds exactly.
constexpr int64_t kMostQuantizedTaps = 256;

// A bias that leaves room for any such sum in int32.
bool HasRoomForSums(const Tensor* bias) {
  if (bias == nullptr) return true;
  return std::all_of(bias->as<int32_t>(), bias->as<int32_t>() + bias->count(),
                     [](int64_t value) { return std::abs(value) < (int64_t{1} << 31) - (1 << 24); });
}

class DepthwiseLayer final : public Layer {
 public:
  DepthwiseLayer(const PlanNode& node, const Conv& conv, const ConvGeometry& geometry, const ProductOperands& operands,
                 const Context& context)
      : kernels_(SelectDepthwiseKernels(context.isa)),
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
    encoding = Encoding::kFloat;
    reads_past_end = geometry.output_channels % kernels_.lanes != 0;
    writes_any_encoding = Is8Bit(output->dtype);
    row_cycles =
        static_cast<double>(CeilDiv(output_shape.width, fold_) * vectors_) * (2 + 0.6 * static_cast<double>(taps_));
    weight_bytes = 4 * vectors_ * VectorSize();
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
    const int64_t pixel = 4 * channels;
    const int64_t output_size = SizeOf(call.output.encoding);

    DepthwiseTask task;
    task.input.pixel_stride = fold_ * geometry_.columns.stride * pixel;
    task.output.pixel_stride = fold_ * channels * output_size;
    task.width = output_shape.width / fold_;
    const int64_t rest = output_shape.width - task.width * fold_;
    task.channels = std::min(fold_ * channels, of_vectors.End(vectors_) * kernels_.lanes) - first_channel;
    task.taps = {geometry_.rows.kernel, geometry_.rows.dilation * call.input.row_stride, geometry_.columns.kernel,
                 geometry_.columns.dilation * pixel};
    task.weights = reinterpret_cast<const float*>(packed_.get()) + first_vector * VectorSize();
    task.finish = finishing_.In(call.output.encoding);
    const int64_t end = call.rows.begin + of_rows.End(call.rows.size());
    for (int64_t row = call.rows.begin + of_rows.Begin(call.rows.size()); row < end; ++row) {
      task.input.data =
          call.input.Row(geometry_.rows.Source(row, 0)) - geometry_.columns.pad_before * pixel + 4 * first_channel;
      task.output.data = call.output.Row(row) + first_channel * output_size;
      kernels_.row(task);
      if (rest == 0) continue;
      DepthwiseTask last = task;
      last.input.data += task.width * task.input.pixel_stride;
      last.output.data += task.width * task.output.pixel_stride;
      last.width = 1;
      last.channels = rest * channels;
      kernels_.row(last);
    }
  }

 private:
  int64_t VectorSize() const { return (kHeaderArrays + taps_) * kernels_.lanes; }

  void Pack(const ProductOperands& operands, Conv::Layout layout, std::byte* bytes) const {
    std::memset(bytes, 0, static_cast<size_t>(weight_bytes));
    const Tensor& weights = *operands.weights;
    const int64_t channels = output_shape.channels;
    const int64_t lanes = kernels_.lanes;
    const bool quantized = Is8Bit(input->dtype);
    for (int64_t lane = 0; lane < fold_ * channels; ++lane) {
      const int64_t channel = lane % channels;
      float* to = reinterpret_cast<float*>(bytes) + lane / lanes * VectorSize() + lane % lanes;
      if (quantized) {
        // Each part is exact as a float, so the whole sum is rounded once, as it is from int32.
        const int32_t bias = operands.bias != nullptr ? operands.bias->as<int32_t>()[channel] : 0;
        to[0] = static_cast<float>(bias & 255);
        to[lanes] = static_cast<float>(bias & ~255);
        to[2 * lanes] = ProductScale(*input, weights, *output, channel);
      } else if (operands.bias != nullptr) {
        to[0] = operands.bias->as<float>()[channel];
      }
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const int64_t index = layout == Conv::Layout::kOHWI ? channel * taps_ + tap : tap * channels + channel;
        float& weight = to[(kHeaderArrays + tap) * lanes];
        if (weights.dtype == DType::kF32) {
          weight = weights.as<float>()[index];
        } else {
          weight = static_cast<float>(weights.IntegerAt(index) - weights.quantization->zero_point());
          if (!quantized) weight *= weights.quantization->scale(channel);
        }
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
  if (Is8Bit(operands->input->dtype) &&
      (geometry.rows.kernel * geometry.columns.kernel > kMostQuantizedTaps || !HasRoomForSums(operands->bias))) {
    return nullptr;
  }
  return std::make_shared<DepthwiseLayer>(node, *conv, geometry, *operands, context);
}

}  // namespace tl::cpu
