// Convolutions, matrix products and pooling.
#include <algorithm>

#include "base/checked.h"
#include "device/lowering.h"
#include "ops/convolution.h"
#include "ops/pad.h"
#include "ops/pool.h"

namespace tl::device {
namespace {

// The first number of a Constant's form.
enum Form : int64_t { kReal = 1, kTransposed, kPhases, kPhaseBias };

// Keeps every coordinate within 32 bits, and a window that is mostly padding from taking long.
constexpr int64_t kMaxReach = 1 << 28;
constexpr int64_t kMaxFilterTaps = 1 << 16;

// The input of a window op, and the window on it.
struct Picture {
  PlanValue* x;
  int64_t batch;
  WindowAxis rows, columns;

  int64_t taps() const { return rows.kernel * columns.kernel; }

  TldWindow window() const {
    const auto narrow = [](const WindowAxis& axis) {
      Need(std::max({axis.input, axis.extent(), axis.stride, axis.dilation, std::abs(axis.pad_before)}) <= kMaxReach);
      Need(axis.output <= kMaxReach / axis.stride);
      return TldWindowAxis{Narrow(axis.input),  Narrow(axis.output),   Narrow(axis.kernel),
                           Narrow(axis.stride), Narrow(axis.dilation), Narrow(axis.pad_before)};
    };
    return {Narrow(batch), narrow(rows), narrow(columns)};
  }
};

// Reads through a Pad of the rows and columns, if skipping its value gives the same result.
Picture WithoutPad(const Picture& picture, const Lowering& lowering, bool maximum) {
  const PlanNode* node = lowering.ProducerOf(picture.x);
  const Pad* pad = node != nullptr ? node->op().As<Pad>() : nullptr;
  if (pad == nullptr || pad->mode != Pad::Mode::kConstant) return picture;
  PlanValue* x = node->inputs[0];
  const PlanValue* fill = node->optional_input(2);
  if (x->count() == 0 || (fill != nullptr && !fill->constant)) return picture;
  const float value = fill != nullptr ? *fill->as<float>() : 0;
  if (x->shape[0] != picture.x->shape[0] || x->shape[3] != picture.x->shape[3]) return picture;
  if (!(maximum ? value <= lowering.LowerBound(x) : value == 0)) return picture;

  const Pad::Amounts amounts = pad->Geometry(x->shape, *node->inputs[1]);
  Picture direct = picture;
  direct.x = x;
  for (int index = 1; WindowAxis * axis : {&direct.rows, &direct.columns}) {
    axis->input = x->shape[index];
    axis->pad_before += amounts.before[index++];
    const bool always_covers = axis->pad_before < axis->kernel && axis->Source(axis->output - 1, 0) < axis->input;
    if (axis->pad_before > kMaxReach || (maximum && !always_covers)) return picture;
  }
  return direct;
}

class Layer {
 public:
  Layer(const PlanNode& node, Lowering& lowering) : node_(node), lowering_(lowering), y_(node.outputs[0]) {}

  void Lower(const Conv& op) {
    PlanValue* weights = node_.inputs[1];
    const ConvGeometry g = op.Geometry(node_.inputs[0]->shape, weights->shape);
    const Picture picture = WithoutPad({node_.inputs[0], g.batch, g.rows, g.columns}, lowering_, false);
    const int64_t inputs = g.input_channels / g.groups;
    const int64_t outputs = g.output_channels / g.groups;
    const bool taps_first = op.layout != Conv::Layout::kOHWI;
    const bool depthwise = op.layout == Conv::Layout::k1HWO || (inputs == 1 && g.groups > 1 && weights->constant);
    TldAddress x = lowering_.Read(picture.x);
    if (depthwise) {
      Need(weights->constant);
      if (outputs > 1) x = Repeat(x, picture.x->count(), outputs);
      EmitFilter(TLD_DEPTHWISE, x, taps_first ? Weights() : TransposedWeights(g.output_channels, picture.taps()),
                 lowering_.Write(y_), picture, Epilogue(op.clamp));
    } else {
      Need(g.groups <= TLD_MAX_GROUPS && (!taps_first || weights->constant));
      const TldAddress ohwi = taps_first ? TransposedWeights(picture.taps() * inputs, g.output_channels) : Weights();
      EmitConv({x, ohwi, lowering_.Write(y_), Epilogue(op.clamp), picture.window(), Narrow(g.groups), Narrow(inputs),
                Narrow(outputs), Narrow(g.input_channels), Narrow(g.output_channels), Narrow(inputs),
                Narrow(weights->count() / g.groups), Narrow(outputs), weights->constant ? 1 : 0});
    }
    LoweredOp& emitted = lowering_.ops.back();
    emitted.name = fmt::format("{} {}x{}{}", depthwise ? "Depthwise" : "Conv", g.rows.kernel, g.columns.kernel,
                               g.rows.stride > 1 ? fmt::format("/{}", g.rows.stride) : "");
    emitted.operations = 2 * y_->count() * picture.taps() * inputs;
    lowering_.OfferFusion();
  }

  // Outputs whose places are equal modulo the stride form a phase, and each phase is a plain convolution with every
  // stride-th tap. One convolution makes all phases as channels, and a copy interleaves them.
  void Lower(const TransposedConv& op) {
    const PlanValue* weights = node_.inputs[1];
    const ConvGeometry g = op.Geometry(node_.inputs[0]->shape, weights->shape, y_->shape);
    Need(g.groups == 1);
    const auto phase_axis = [](const WindowAxis& forward) {
      const int64_t kernel = CeilDiv(forward.extent(), forward.stride);
      Need(forward.pad_before >= 0 && forward.pad_before <= kMaxReach && forward.stride <= 64 &&
           kernel * forward.stride <= 4 * forward.kernel);
      return WindowAxis{forward.output, CeilDiv(forward.input + forward.pad_before, forward.stride), kernel, 1, 1,
                        kernel - 1};
    };
    const Picture picture{node_.inputs[0], g.batch, phase_axis(g.rows), phase_axis(g.columns)};
    const TldAddress x = lowering_.Read(picture.x);
    const TldAddress y = lowering_.Write(y_);
    const int64_t phases = g.rows.stride * g.columns.stride;
    const int32_t channels = Narrow(phases * g.output_channels);
    const Shape shape{channels, picture.rows.kernel, picture.columns.kernel, g.input_channels};
    Need(weights->constant);
    const TldAddress phase_weights =
        lowering_.Keep({*weights,
                        {kPhases, g.rows.stride, g.columns.stride, g.rows.dilation, g.columns.dilation},
                        [source = Tensor(*weights), g, shape] { return PhaseWeights(RealValues(source), g, shape); }},
                       shape.count() * 4);
    const int64_t line = Narrow(picture.columns.output * channels / g.rows.stride);  // Of the interleaved picture.
    const int64_t lines = Narrow(g.batch * picture.rows.output);
    const int64_t count = Narrow(Narrow(lines * g.rows.stride) * line);
    const TldAddress phased = lowering_.Temporary(count);
    EmitConv({x,
              phase_weights,
              phased,
              {PhaseBias(phases), 0, 0, ActivationOf(op.clamp)},
              picture.window(),
              1,
              Narrow(g.input_channels),
              channels,
              Narrow(g.input_channels),
              channels,
              0,
              0,
              0,
              1});
    lowering_.ops.back().operations = 2 * picture.x->count() * (weights->count() / g.input_channels);

    const TldAddress whole = count == y_->count() ? y : lowering_.Temporary(count);
    const int64_t run = g.columns.stride * g.output_channels;
    lowering_.EmitMap(TLD_FIRST, phased, 0, whole,
                      {{lines, line * g.rows.stride, 0, line * g.rows.stride},
                       {g.rows.stride, run, 0, line},
                       {picture.columns.output, channels, 0, run},
                       {run, 1, 0, 1}});
    if (whole != y) {
      const Shape to = y_->shape.Strides();
      lowering_.EmitMap(TLD_FIRST, Advance(whole, g.rows.pad_before * line + g.columns.pad_before * g.output_channels),
                        0, y, {{g.batch, count / g.batch, 0, to[0]}, {g.rows.input, line, 0, to[1]}, {to[1], 1, 0, 1}});
    }
    lowering_.OfferFusion();
  }

  void Lower(const Dense& op) {
    const PlanValue* weights = node_.inputs[1];
    const TldAddress x = lowering_.Read(node_.inputs[0]);
    const int64_t columns = y_->shape.back();
    const int64_t depth = weights->shape[1 - op.channel_axis()];
    Need(!op.transposed || weights->constant);
    TldConv product =
        Product(x, op.transposed ? TransposedWeights(depth, columns) : Weights(), y_->count() / columns, depth);
    product.epilogue = Epilogue(op.clamp);
    product.constant_weights = weights->constant ? 1 : 0;
    EmitProduct(product);
  }

  void Lower(const MatMul& op) {
    PlanValue* a = node_.inputs[0];
    PlanValue* b = node_.inputs[1];
    const int64_t rows = y_->shape[y_->rank() - 2];
    const int64_t columns = y_->shape.back();
    const int64_t depth = a->shape[a->rank() - (op.transpose_a ? 2 : 1)];
    const int64_t batch = y_->count() / rows / columns;
    const TldAddress x = Matrices(lowering_.Read(a), a->shape, op.transpose_a);
    const bool shared = b->shape.Count(0, b->rank() - 2) == 1;
    TldAddress weights = 0;
    if (shared && b->constant) {
      weights = op.transpose_b ? Weights() : TransposedWeights(depth, columns);
    } else {
      weights = Matrices(Weights(), b->shape, !op.transpose_b, shared);
    }
    TldConv product = Product(x, weights, shared ? batch * rows : rows, depth);
    product.constant_weights = shared && b->constant ? 1 : 0;
    if (!shared) {
      Need(batch <= TLD_MAX_GROUPS);
      product.groups = Narrow(batch);
      product.x_group_step = Narrow(rows * depth);
      product.weights_group_step = Narrow(columns * depth);
      product.y_group_step = Narrow(rows * columns);
    }
    EmitProduct(product);
  }

  void Lower(const Pool& op) {
    const PoolGeometry g = op.Geometry(node_.inputs[0]->shape);
    Picture picture{node_.inputs[0], g.batch, g.rows, g.columns};
    if (op.kind == Pool::Kind::kMax) picture = WithoutPad(picture, lowering_, true);
    const TldAddress x = lowering_.Read(picture.x);
    const TldAddress y = lowering_.Write(y_);
    const auto is_whole = [](const WindowAxis& axis) {
      return axis.output == 1 && Covered(axis, 0).size() == axis.input;
    };
    if (op.kind == Pool::Kind::kAverage && is_whole(g.rows) && is_whole(g.columns) && op.clamp == Clamp()) {
      return EmitReduction(lowering_, x, y, {g.batch, g.rows.input * g.columns.input, g.channels}, TLD_ADD, true);
    }
    TldEpilogue epilogue{.activation = ActivationOf(op.clamp)};
    TldAddress source = x;
    if (op.kind == Pool::Kind::kL2) {
      source = lowering_.Temporary(picture.x->count());
      lowering_.EmitUnary(x, source, picture.x->count(), ActivationOf({}, TLD_SQUARE));
      epilogue.activation.function = TLD_SQRT;
    }
    EmitFilter(op.kind == Pool::Kind::kMax ? TLD_MAX_POOL : TLD_AVERAGE_POOL, source, 0, y, picture, epilogue);
    lowering_.OfferFusion();
  }

 private:
  static Tensor PhaseWeights(const Tensor& weights, const ConvGeometry& g, const Shape& shape) {
    // The tap of the transposed convolution that a phase has at `position` of its kernel, or -1.
    const auto tap_of = [](const WindowAxis& axis, int64_t phase, int64_t kernel, int64_t position) {
      const int64_t reach = phase + (kernel - 1 - position) * axis.stride;
      return reach < axis.extent() && reach % axis.dilation == 0 ? reach / axis.dilation : -1;
    };
    Tensor result = Tensor::Zeros({DType::kF32, shape});
    for (int64_t at = 0; at < shape.Count(0, 3); ++at) {
      const int64_t channel = at / shape.Count(1, 3);
      const int64_t phase = channel / g.output_channels;
      const int64_t row = tap_of(g.rows, phase / g.columns.stride, shape[1], at / shape[2] % shape[1]);
      const int64_t column = tap_of(g.columns, phase % g.columns.stride, shape[2], at % shape[2]);
      if (row < 0 || column < 0) continue;
      const int64_t from = (channel % g.output_channels * g.rows.kernel + row) * g.columns.kernel + column;
      std::copy_n(weights.as<float>() + from * shape[3], shape[3], result.as<float>() + at * shape[3]);
    }
    return result;
  }

  TldAddress PhaseBias(int64_t phases) {
    const PlanValue* bias = Bias();
    if (bias == nullptr) return 0;
    const auto repeat = [source = Tensor(*bias), phases] {
      Tensor result = Tensor::Allocate({DType::kF32, {phases, source.count()}});
      for (int64_t i = 0; i < result.count(); ++i) result.as<float>()[i] = source.as<float>()[i % source.count()];
      return result;
    };
    return lowering_.Keep({*bias, {kPhaseBias, phases}, repeat}, phases * bias->bytes());
  }

  PlanValue* Bias() const {
    PlanValue* bias = node_.optional_input(2);
    Need(bias == nullptr || (bias->constant && bias->dtype == DType::kF32 && bias->count() == y_->shape.back()));
    return bias;
  }

  TldEpilogue Epilogue(const Clamp& clamp) {
    return {Bias() != nullptr ? lowering_.Read(Bias()) : 0, 0, 0, ActivationOf(clamp)};
  }

  TldAddress Weights() {
    PlanValue* weights = node_.inputs[1];
    if (weights->dtype == DType::kF32 || !weights->constant) return lowering_.Read(weights);
    return lowering_.Keep({*weights, {kReal}, [source = Tensor(*weights)] { return RealValues(source); }},
                          weights->count() * 4);
  }

  // Of constant weights that are a matrix of this size.
  TldAddress TransposedWeights(int64_t rows, int64_t columns) {
    const auto transpose = [source = Tensor(*node_.inputs[1]), rows, columns] {
      const Tensor from = RealValues(source);
      Tensor to = Tensor::Allocate(from);
      for (int64_t i = 0; i < from.count(); ++i) to.as<float>()[i] = from.as<float>()[i % rows * columns + i / rows];
      return to;
    };
    return lowering_.Keep({*node_.inputs[1], {kTransposed, rows}, transpose}, rows * columns * 4);
  }

  TldAddress Repeat(TldAddress x, int64_t count, int64_t times) {
    const TldAddress y = lowering_.Temporary(count * times);
    lowering_.EmitMap(TLD_FIRST, x, 0, y, {{count, 1, 0, times}, {times, 0, 0, 1}});
    return y;
  }

  // An operand of MatMul, copied if it has to be transposed or (unless `single`) broadcast to the output's batch.
  TldAddress Matrices(TldAddress address, const Shape& shape, bool transpose, bool single = false) {
    const int64_t rows = shape[shape.rank() - 2];
    const int64_t columns = shape.back();
    Shape full = single ? Shape() : y_->shape.Part(0, y_->rank() - 2);
    const int64_t count = Narrow(full.count() * Narrow(rows * columns));
    if (!transpose && count == shape.count()) return address;
    full.Append(rows);
    full.Append(columns);
    std::vector<MapAxis> axes = BroadcastAxes(single ? full : shape, {}, full);
    if (transpose) {
      axes[axes.size() - 2] = {columns, 1, 0, rows};
      axes.back() = {rows, columns, 0, 1};
    }
    const TldAddress copy = lowering_.Temporary(count);
    lowering_.EmitMap(TLD_FIRST, address, 0, copy, axes);
    return copy;
  }

  TldConv Product(TldAddress x, TldAddress weights, int64_t rows, int64_t depth) {
    const int32_t outputs = Narrow(y_->shape.back());
    return {x,
            weights,
            lowering_.Write(y_),
            {.activation = ActivationOf()},
            Picture{nullptr, rows}.window(),
            1,
            Narrow(depth),
            outputs,
            Narrow(depth),
            outputs};
  }

  void EmitProduct(const TldConv& product) {
    EmitConv(product);
    lowering_.ops.back().operations = 2 * y_->count() * product.inputs;
    lowering_.OfferFusion();
  }

  void EmitConv(const TldConv& conv) { lowering_.Emit({.kind = TLD_CONV, .as = {.conv = conv}}); }

  void EmitFilter(TldFilterKind kind, TldAddress x, TldAddress weights, TldAddress y, const Picture& picture,
                  const TldEpilogue& epilogue) {
    const TldFilter filter{x, weights, y, epilogue, picture.window(), kind, Narrow(y_->shape.back())};
    Need(picture.taps() <= kMaxFilterTaps);
    lowering_.Emit({.kind = TLD_FILTER, .as = {.filter = filter}});
  }

  const PlanNode& node_;
  Lowering& lowering_;
  const PlanValue* y_;
};

}  // namespace

bool LowerLayer(const PlanNode& node, Lowering& lowering) {
  return LowerAs<Conv, TransposedConv, Dense, MatMul, Pool>(node, Layer(node, lowering));
}

}  // namespace tl::device
