// Fused recurrent cells, and the decoding of their results.
#include "import/tensorflow/layer_parts.h"
#include "ops/concat.h"
#include "ops/convolution.h"
#include "ops/ctc.h"
#include "ops/traced_lstm.h"

namespace tl::tf {
namespace {

std::vector<ValueId> Halves(Builder& graph, std::vector<ValueId> operands) {
  return graph.Emit(Split{}, std::move(operands), {DType::kF32, DType::kF32});
}

void ConvertLstm(NodeContext& node) {
  enum Operand { kX, kCell, kHidden, kWeights, kInputPeephole, kForgetPeephole, kOutputPeephole, kBias };
  Builder& graph = node.graph;
  const bool is_sequence = node.op() != "LSTMBlockCell";
  const bool is_second = node.op() == "BlockLSTMV2";
  const auto input = [&](Operand i) { return AsFloat32(graph, node.input(i + (is_sequence ? 1 : 0))); };
  const ValueId weights = input(kWeights);
  const ValueId units = graph.Div(graph.SizeAt(weights, 1), graph.Integer(4));
  const std::vector<ValueId> halves =
      Halves(graph, {weights, graph.Integer(0), Joined(graph, {graph.Integer(-1), units})});
  std::vector<ValueId> state(TracedLstm::kPartCount, input(kHidden));
  state[TracedLstm::kCell] = input(kCell);
  std::vector<ValueId> operands{graph.Add(graph.Compute(MatMul{}, {input(kX), halves[0]}), input(kBias)), halves[1],
                                graph.Compute(Pack{1}, state)};
  if (node.Bool("use_peephole", false)) {
    operands.push_back(graph.Compute(Pack{}, {input(kInputPeephole), input(kForgetPeephole), input(kOutputPeephole)}));
  }
  const TracedLstm op{is_second, is_second ? 0 : node.Float("forget_bias", 1),
                      node.Float("cell_clip", is_second ? 0 : 3)};
  const ValueId trace = graph.Emit(op, operands, {DType::kF32, DType::kF32})[0];
  std::vector<ValueId> results =
      graph.Emit(Split{}, {trace, graph.Integer(-1)}, std::vector(state.size(), DType::kF32));
  if (is_sequence) {
    const ValueId times = graph.Reshaped(Counting(graph, graph.SizeAt(trace, 0)), {-1, 1, 1});
    const ValueId is_live = graph.Apply(Compare::Kind::kLess, times, graph.Reshaped(node.input(0), {}));
    for (ValueId& result : results) result = Chosen(graph, is_live, result, ScalarLike(graph, result, 0));
  }
  for (ValueId& result : results) result = graph.CastTo(node.output_type(), result);
  node.Return(results);
}

void ConvertGru(NodeContext& node) {
  Builder& graph = node.graph;
  const auto input = [&](int i) { return AsFloat32(graph, node.input(i)); };
  const ValueId hidden = input(1);
  const auto layer = [&](ValueId state, int weights, Unary::Kind activation) {
    const ValueId product = graph.Compute(MatMul{}, {graph.Compute(Concat{1}, {input(0), state}), input(weights)});
    return graph.Apply(activation, graph.Add(product, input(weights + 2)));
  };
  std::vector<ValueId> results = Halves(graph, {layer(hidden, 2, Unary::Kind::kSigmoid), graph.Integer(1)});
  const ValueId candidate = layer(graph.Mul(hidden, results[0]), 3, Unary::Kind::kTanh);
  results.insert(results.end(), {candidate, graph.Add(graph.Mul(results[1], graph.Sub(hidden, candidate)), candidate)});
  for (ValueId& result : results) result = graph.CastTo(node.output_type(), result);
  node.Return(results);
}

void ConvertGreedyDecoder(NodeContext& node) {
  node.Emit(CtcDecode{.blank = node.Int("blank_index", -1), .merge_repeats = node.Bool("merge_repeated", false)});
}

void ConvertBeamDecoder(NodeContext& node) {
  const int64_t width = node.Get("beam_width").Int();
  Require(width >= 1, "`beam_width` is {}, expected 1 or more", width);
  node.Emit(CtcDecode{.beam_width = width, .merge_repeats = node.Bool("merge_repeated", true)});
}

constexpr OpEntry kRecurrentOps[] = {
    {"BlockLSTM BlockLSTMV2",
     "seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> "
     "i: T, cs: T, f: T, o: T, ci: T, co: T, h: T",
     ConvertLstm},
    {"LSTMBlockCell",
     "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T",
     ConvertLstm},
    {"GRUBlockCell", "x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T -> r: T, u: T, c: T, h: T", ConvertGru},
    {"CTCGreedyDecoder",
     "inputs: T=float, sequence_length: int32 -> "
     "decoded_indices: int64, decoded_values: int64, decoded_shape: int64, log_probability: T",
     ConvertGreedyDecoder},
    {"CTCBeamSearchDecoder",
     "inputs: T=float, sequence_length: int32 -> decoded_indices: top_paths*int64, decoded_values: top_paths*int64, "
     "decoded_shape: top_paths*int64, log_probability: T",
     ConvertBeamDecoder},
};

}  // namespace

std::span<const OpEntry> RecurrentOps() { return kRecurrentOps; }

}  // namespace tl::tf
