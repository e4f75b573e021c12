#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/span_op.h"
#include "ops/broadcast_reader.h"

namespace tl::cpu {
namespace {

using Run = std::function<void(const StepContext&)>;

// Shares the output's elements among threads, in multiples of `unit`: body(first, count).
template <class Body>
void ShareOut(ThreadPool& pool, int64_t count, int64_t unit, int64_t cost, const Body& body) {
  pool.ForRanges(CeilDiv(count, unit), unit * cost, [&](int64_t begin, int64_t end, int) {
    body(begin * unit, std::min(count, end * unit) - begin * unit);
  });
}

// What the steps need of a tensor, worked out beforehand.
struct Array {
  Array() = default;
  explicit Array(const PlanValue& tensor) : value(&tensor), element_size(SizeOf(tensor.dtype)) {}
  std::byte* At(int64_t index) const {
    return value != nullptr ? value->as<std::byte>() + index * element_size : nullptr;
  }

  const PlanValue* value = nullptr;
  int64_t element_size = 0;
};

struct Layout {
  Layout(const SpanOp& op, const PlanValue& output) : y(output), count(output.count()), cost(y.element_size) {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      inputs[i] = Array(*op.inputs[i]);
      cost += inputs[i].element_size;
    }
  }

  std::array<Array, 3> inputs;
  Array y;
  int64_t count;
  int64_t cost;
};

Run RunAligned(const SpanOp& op, const Layout& layout) {
  return [op, layout](const StepContext& context) {
    ShareOut(context.pool, layout.count, kAlignment, layout.cost, [&](int64_t first, int64_t count) {
      const auto& [a, b, c] = layout.inputs;
      op.kernel({{a.At(first), b.At(first), c.At(first)}, layout.y.At(first), count}, op.settings);
    });
  };
}

Run RunPatterned(const SpanOp& op, int pattern, const Layout& layout) {
  const PatternedOp patterned(op, pattern);
  const int64_t unit = patterned.period() * (patterned.period() < 256 ? kAlignment : 1);
  return [patterned, unit, x = layout.inputs[1 - pattern], layout](const StepContext& context) {
    ShareOut(context.pool, layout.count, unit, layout.cost,
             [&](int64_t first, int64_t count) { patterned.Run(x.At(first), layout.y.At(first), count); });
  };
}

// The elements that share each of the second input's, if that has the leading dimensions of the first; otherwise 0.
int64_t HeldLength(const SpanOp& op, const Shape& output) {
  if (op.inputs.size() != 2 || op.inputs[0]->count() != output.count() || output.count() == 0) return 0;
  const Shape& shape = op.inputs[1]->shape;
  int ones = 0;
  while (ones < shape.rank() && shape[shape.rank() - 1 - ones] == 1) ++ones;
  const int64_t length = output.Count(output.rank() - ones, output.rank());
  return length * shape.count() == output.count() ? length : 0;
}

Run RunHeld(const SpanOp& op, int64_t length, const Layout& layout) {
  return [op, length, layout](const StepContext& context) {
    ShareOut(context.pool, layout.count, length, layout.cost, [&](int64_t first, int64_t count) {
      const auto& [a, b, unused] = layout.inputs;
      op.kernel({{a.At(first), b.At(first / length)}, layout.y.At(first), count, -1, length, true}, op.settings);
    });
  };
}

// Operands that are not in a row are spread out a block at a time, so short runs still fill vectors.
Run RunBroadcast(const SpanOp& op, const std::vector<BroadcastReader>& readers, const Layout& layout) {
  static constexpr int64_t kBlock = 1024;
  return [op, readers, layout](const StepContext& context) {
    ShareOut(context.pool, layout.count, kBlock, layout.cost, [&](int64_t begin, int64_t count) {
      alignas(kAlignment) std::byte buffers[3][kBlock * sizeof(float) + BroadcastReader::kSlack];
      for (int64_t first = begin; first < begin + count; first += kBlock) {
        Span span{{}, layout.y.At(first), std::min(kBlock, begin + count - first)};
        for (size_t i = 0; i < readers.size(); ++i) {
          span.inputs[i] = readers[i].Read(op.inputs[i]->data, first, span.count, buffers[i]);
        }
        op.kernel(span, op.settings);
      }
    });
  };
}

}  // namespace

bool AccelerateElementwise(const PlanNode& node, const Context& context, Step& step) {
  const SpanOp op = SpanOp::Of(node, context.isa);
  if (op.kernel == nullptr) return false;
  const PlanValue& y = *node.outputs[0];
  const Layout layout(op, y);
  if (std::ranges::all_of(op.inputs, [&](const PlanValue* input) { return input->count() == y.count(); })) {
    step.run = RunAligned(op, layout);
  } else if (const std::optional<int> pattern = PatternedOp::FindPattern(op, y.shape)) {
    step.run = RunPatterned(op, *pattern, layout);
  } else if (const int64_t length = HeldLength(op, y.shape); length * layout.inputs[0].element_size >= 32) {
    step.run = RunHeld(op, length, layout);
  } else {
    std::vector<BroadcastReader> readers;
    for (const PlanValue* input : op.inputs) {
      const auto* select = readers.empty() ? node.op().As<Select>() : nullptr;
      const Shape shape = select != nullptr ? select->ConditionShape(input->shape, y.shape) : input->shape;
      readers.emplace_back(shape, y.shape, SizeOf(input->dtype));
    }
    step.run = RunBroadcast(op, readers, layout);
  }
  return true;
}

}  // namespace tl::cpu
