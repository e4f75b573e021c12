// Reductions, normalisations, resampling and data movement.
#include <algorithm>

#include "device/lowering.h"
#include "ops/copies.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "ops/resize.h"
#include "ops/softmax.h"

namespace tl::device {
namespace {

// Beyond these, a table or a list of launches would cost more than the op does on the CPU.
constexpr int64_t kMaxSamples = 1 << 20;
constexpr size_t kMaxCopies = 256;
constexpr int64_t kMaxRadius = 256;

void EmitReduce(Lowering& lowering, TldReduce reduce, const AxisSplit& split) {
  reduce.outer = Narrow(split.outer);
  reduce.length = Narrow(split.length);
  reduce.inner = Narrow(split.inner);
  lowering.Emit({.kind = TLD_REDUCTION, .as = {.reduce = reduce}});
}

class TensorOp {
 public:
  TensorOp(const PlanNode& node, Lowering& lowering) : node_(node), lowering_(lowering), y_(node.outputs[0]) {}

  // One pass for each run of neighbouring axes, from the last.
  void Lower(const Reduce& op) {
    using enum Reduce::Kind;
    Need(node_.inputs[1]->constant && op.kind != kAny && op.kind != kAll);
    const TldCombiner combiner = op.kind == kProd         ? TLD_MULTIPLY
                                 : Reduce::IsMax(op.kind) ? TLD_MAXIMUM
                                 : Reduce::IsMin(op.kind) ? TLD_MINIMUM
                                                          : TLD_ADD;
    Shape shape = x()->shape;
    const AxisSet axes = Reduce::Axes(shape, *node_.inputs[1]);
    TldAddress address = lowering_.Read(x());
    for (int last = shape.rank(); last > 0;) {
      int first = last;
      while (first > 0 && (axes[first - 1] || shape[first - 1] == 1)) --first;
      const AxisSplit split = AxisSplit::Over(shape, first, last);
      if (split.length > 1) {
        const TldAddress result = lowering_.Temporary(split.outer * split.inner);
        EmitReduction(lowering_, address, result, split, combiner, op.kind == kMean);
        address = result;
        for (int axis = first; axis < last; ++axis) shape[axis] = 1;
      }
      last = first - 1;
    }
    lowering_.Alias(y_, address);
  }

  void Lower(const Softmax& op) { AlongRows(op.log ? TLD_LOG_SOFTMAX : TLD_SOFTMAX, op.beta); }
  void Lower(const L2Normalize& op) { AlongRows(TLD_L2_NORMALIZE, op.epsilon); }

  // The sum over neighbouring channels is a depthwise filter on a picture whose columns are the channels.
  void Lower(const LocalResponseNormalize& op) {
    Need(op.radius >= 0 && op.radius <= kMaxRadius);
    const TldAddress input = lowering_.Read(x());
    const int64_t count = y_->count();
    const int32_t channels = Narrow(y_->shape.back());
    const int32_t taps = Narrow(2 * op.radius + 1);
    const TldAddress squares = lowering_.Temporary(count);
    const TldAddress sums = lowering_.Temporary(count);
    const TldAddress scales = lowering_.Temporary(count);
    lowering_.EmitUnary(input, squares, count, ActivationOf({}, TLD_SQUARE));
    const TldWindow window{Narrow(count / channels), {1, 1, 1, 1, 1, 0}, {channels, channels, taps, 1, 1, taps / 2}};
    const TldFilter filter{squares, Filled(taps, op.alpha), sums, {Filled(1, op.bias), 0, 0, ActivationOf()},
                           window,  TLD_DEPTHWISE,          1};
    lowering_.Emit({.kind = TLD_FILTER, .as = {.filter = filter}});
    lowering_.EmitMap(TLD_POWER, sums, Filled(1, -op.beta), scales, {{count, 1, 0, 1}});
    lowering_.EmitMap(TLD_MULTIPLY, input, scales, lowering_.Write(y_), {{count, 1, 1, 1}});
  }

  void Lower(const Resize& op) {
    const auto samples = [&](int axis) {
      return Samples(y_->shape[axis], [&](int64_t index) {
        const ResizeTap tap = op.Tap(DType::kF32, x()->shape[axis], y_->shape[axis], index);
        return TldSample{tap.low, tap.high, op.mode == Resize::Mode::kNearest ? 0 : tap.weight};
      });
    };
    const TldAddress input = lowering_.Read(x());
    EmitResample(input, samples(1), samples(2), x()->shape, y_->shape);
  }

  // With an index out of range, the CPU runs the op and reports it.
  void Lower(const Gather& op) {
    const PlanValue* indices = node_.inputs[1];
    const GatherGeometry g = op.Geometry(x()->shape, indices->shape);
    Need(indices->constant && g.batch == 1);
    const TldAddress input = lowering_.Read(x());
    const TldAddress rows = Samples(g.indices, [&](int64_t i) {
      const int64_t index = indices->IntegerAt(i);
      Need(index >= 0 && index < g.choices);
      return TldSample{Narrow(index)};
    });
    EmitResample(input, rows, Samples(1, [](int64_t) { return TldSample{}; }), {g.outer, g.choices, 1, g.inner},
                 {g.outer, g.indices, 1, g.inner});
  }

  void Lower(const std::vector<StridedCopy>& copies) {
    Need(copies.size() <= kMaxCopies);
    for (const StridedCopy& copy : copies) {
      std::vector<MapAxis> axes;
      for (int i = 0; i < copy.rank; ++i) axes.push_back({copy.axes[i].count, copy.axes[i].from, 0, copy.axes[i].to});
      const TldAddress from =
          copy.input == StridedCopy::kZero ? Filled(1, 0) : lowering_.Read(node_.inputs[copy.input]);
      lowering_.EmitMap(TLD_FIRST, Advance(from, copy.from), 0,
                        Advance(lowering_.Write(node_.outputs[copy.output]), copy.to), axes);
    }
  }

 private:
  PlanValue* x() const { return node_.inputs[0]; }

  TldAddress Filled(int64_t count, float value) {
    return lowering_.Keep(Tensor::Of(DType::kF32, {count}, std::vector(static_cast<size_t>(count), value)));
  }

  TldAddress Samples(int64_t count, FunctionRef<TldSample(int64_t)> sample) {
    Need(count <= kMaxSamples);
    const Tensor table = Tensor::Allocate({DType::kU8, {count, sizeof(TldSample)}});
    for (int64_t i = 0; i < count; ++i) table.as<TldSample>()[i] = sample(i);
    return lowering_.Keep(table);
  }

  void EmitResample(TldAddress input, TldAddress rows, TldAddress columns, const Shape& from, const Shape& to) {
    const TldResample resample{
        input,           rows,          columns,       lowering_.Write(y_), Narrow(from[0]), Narrow(from[1]),
        Narrow(from[2]), Narrow(to[1]), Narrow(to[2]), Narrow(to[3])};
    lowering_.Emit({.kind = TLD_RESAMPLE, .as = {.resample = resample}});
  }

  void AlongRows(TldReduceKind kind, float scale) {
    const TldAddress input = lowering_.Read(x());
    EmitReduce(lowering_, {.x = input, .y = lowering_.Write(y_), .kind = kind, .scale = scale},
               {y_->count() / y_->shape.back(), y_->shape.back(), 1});
  }

  const PlanNode& node_;
  Lowering& lowering_;
  const PlanValue* y_;
};

}  // namespace

void EmitReduction(Lowering& lowering, TldAddress x, TldAddress y, AxisSplit split, TldCombiner combiner, bool mean) {
  constexpr int64_t kLongLine = 1024;
  constexpr int64_t kEnoughLines = 4096;
  const float scale = mean ? 1 / static_cast<float>(split.length) : 1;
  // A few long lines would leave most of the device idle, so pieces of them are reduced first.
  for (int64_t piece = 256; piece >= 16 && split.length > kLongLine && split.outer * split.inner < kEnoughLines;
       --piece) {
    if (split.length % piece != 0) continue;
    split.length /= piece;
    const TldAddress pieces = lowering.Temporary(split.outer * split.length * split.inner);
    EmitReduce(lowering, {.x = x, .y = pieces, .combiner = combiner, .scale = 1},
               {split.outer * split.length, piece, split.inner});
    x = pieces;
  }
  EmitReduce(lowering, {.x = x, .y = y, .combiner = combiner, .scale = scale}, split);
}

bool LowerTensorOp(const PlanNode& node, Lowering& lowering) {
  if (node.op().traits().view) {
    lowering.Alias(node.outputs[0], lowering.Read(node.inputs[0]));
    return true;
  }
  TensorOp family(node, lowering);
  if (LowerAs<Reduce, Softmax, L2Normalize, LocalResponseNormalize, Resize, Gather>(node, family)) return true;
  const std::optional<std::vector<StridedCopy>> copies = CopiesOf(node);
  if (copies) family.Lower(*copies);
  return copies.has_value();
}

}  // namespace tl::device
