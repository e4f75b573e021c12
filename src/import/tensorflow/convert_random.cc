// Random numbers. Each distribution has up to four ops, which differ in where their stream comes from.
#include "import/tensorflow/node_context.h"
#include "ops/random.h"

namespace tl::tf {
namespace {

using FillKind = RandomFill::Distribution;
using Draw = RandomDraw::Distribution;
using DrawLayout = RandomDraw::Layout;

enum class From {
  kAttributes,  // `seed` and `seed2`
  kSeed,        // The input `seed`.
  kCounter,     // The inputs `key`, `counter` and `alg`.
  kVariable,    // The inputs `resource` and `algorithm`, before the shape.
};

ValueId PhiloxNumber(NodeContext& node) { return node.graph.Scalar(DType::kI32, 1); }

std::vector<ValueId> KeyCounterAlgorithm(NodeContext& node, ValueId seed) {
  std::vector<ValueId> state = node.graph.Emit(ScrambleSeed{}, {seed}, {DType::kU64, DType::kU64});
  state.push_back(PhiloxNumber(node));
  return state;
}

// Moves on the state in the variable of input 0, and gives the outputs of AdvanceRandomState.
std::vector<ValueId> Advance(NodeContext& node, ValueId algorithm, ValueId sizes) {
  const ValueId state = node.ReadVariable(node.input(0), DType::kI64);
  std::vector<ValueId> results =
      node.graph.Emit(AdvanceRandomState{}, {state, algorithm, node.graph.CastTo(DType::kI64, sizes)},
                      {DType::kI64, DType::kU64, DType::kU64, DType::kI64});
  node.WriteVariable(node.input(0), results[0]);
  return results;
}

// The stream of a node, and the inputs in the order of our ops.
struct Operands {
  Operands(NodeContext& node, From from) : inputs(node.inputs()) {
    const auto remove = [&](int position, int count) {
      const auto first = inputs.begin() + position;
      std::vector<ValueId> removed(first, first + count);
      inputs.erase(first, first + count);
      return removed;
    };
    std::vector<ValueId> state;
    if (from == From::kAttributes) {
      stream = {.seed = node.Int("seed", 0), .seed2 = node.Int("seed2", 0)};
      stream.name = fmt::format("random/{}/{}/{}", node.graph.label(), stream.seed, stream.seed2);
    } else if (from == From::kSeed) {
      state = KeyCounterAlgorithm(node, remove(node.op() == "StatelessMultinomial" ? 2 : 1, 1)[0]);
    } else if (from == From::kCounter) {
      state = remove(1, 3);
    } else {
      const bool has_algorithm = node.op() != "StatefulStandardNormal";
      const ValueId algorithm = has_algorithm ? inputs[1] : PhiloxNumber(node);
      remove(0, has_algorithm ? 2 : 1);
      const std::vector<ValueId> before = Advance(node, algorithm, inputs[0]);
      state = {before[1], before[2], algorithm};
    }
    own_count = inputs.size();
    inputs.insert(inputs.end(), state.begin(), state.end());
  }

  RandomStream stream;
  std::vector<ValueId> inputs;
  size_t own_count = 0;  // Of those before the stream's.
};

void EmitDraw(NodeContext& node, From from, Draw distribution, DrawLayout layout) {
  Operands operands(node, from);
  for (size_t i = 1; i < operands.own_count; ++i)
    operands.inputs[i] = node.graph.CastTo(DType::kF64, operands.inputs[i]);
  node.Emit(RandomDraw{distribution, layout, operands.stream}, operands.inputs);
}

template <From kFrom, Draw kDistribution, DrawLayout kLayout = DrawLayout::kBroadcast>
void ConvertDraw(NodeContext& node) {
  EmitDraw(node, kFrom, kDistribution, kLayout);
}

void EmitFill(NodeContext& node, From from, FillKind distribution) {
  const Operands operands(node, from);
  node.Emit(RandomFill{.distribution = distribution, .stream = operands.stream}, operands.inputs);
}

template <From kFrom, FillKind kDistribution>
void ConvertFill(NodeContext& node) {
  EmitFill(node, kFrom, kDistribution);
}

template <From kFrom, class T>
void ConvertSeeded(NodeContext& node) {
  const Operands operands(node, kFrom);
  node.Emit(T{operands.stream}, operands.inputs);
}

void ConvertKeyCounter(NodeContext& node) {
  std::vector<ValueId> state = KeyCounterAlgorithm(node, node.input(0));
  state.resize(node.output_count());
  node.Return(state);
}

void ConvertSkip(NodeContext& node) {
  const ValueId before = Advance(node, node.input(1), node.input(2))[3];
  node.Return(std::vector<ValueId>(node.output_count(), before));
}

constexpr OpEntry kRandomOps[] = {
    {"RandomUniform", "shape: T -> output: dtype", ConvertFill<From::kAttributes, FillKind::kUniform>},
    {"RandomStandardNormal", "shape: T -> output: dtype", ConvertFill<From::kAttributes, FillKind::kNormal>},
    {"TruncatedNormal", "shape: T -> output: dtype", ConvertFill<From::kAttributes, FillKind::kTruncatedNormal>},
    {"RandomUniformInt", "shape: T, minval: Tout, maxval: Tout -> output: Tout",
     ConvertFill<From::kAttributes, FillKind::kIntegers>},
    {"NonDeterministicInts", "shape: shape_dtype=int64 -> output: dtype=int64",
     ConvertFill<From::kAttributes, FillKind::kBits>},
    {"Multinomial", "logits: T, num_samples: int32 -> output: output_dtype=int64",
     ConvertSeeded<From::kAttributes, Multinomial>},
    {"RandomShuffle", "value: T -> output: T", ConvertSeeded<From::kAttributes, Shuffle>},
    {"RandomGamma", "shape: S, alpha: T -> output: T",
     ConvertDraw<From::kAttributes, Draw::kGamma, DrawLayout::kAppended>},
    {"RandomPoisson", "shape: S, rate: dtype -> output: dtype",
     ConvertDraw<From::kAttributes, Draw::kPoisson, DrawLayout::kAppended>},
    {"RandomPoissonV2", "shape: S, rate: R=double -> output: dtype=int64",
     ConvertDraw<From::kAttributes, Draw::kPoisson, DrawLayout::kAppended>},
    {"ParameterizedTruncatedNormal",
     "shape: T, means: dtype, stdevs: dtype, minvals: dtype, maxvals: dtype -> output: dtype",
     ConvertDraw<From::kAttributes, Draw::kBoundedNormal, DrawLayout::kByRows>},

    {"StatelessRandomUniform", "shape: T=int32, seed: Tseed=int64 -> output: dtype=float",
     ConvertFill<From::kSeed, FillKind::kUniform>},
    {"StatelessRandomNormal", "shape: T=int32, seed: Tseed=int64 -> output: dtype=float",
     ConvertFill<From::kSeed, FillKind::kNormal>},
    {"StatelessTruncatedNormal", "shape: T=int32, seed: Tseed=int64 -> output: dtype=float",
     ConvertFill<From::kSeed, FillKind::kTruncatedNormal>},
    {"StatelessRandomUniformFullInt", "shape: T=int32, seed: Tseed=int64 -> output: dtype=uint64",
     ConvertFill<From::kSeed, FillKind::kBits>},
    {"StatelessRandomUniformInt", "shape: T, seed: Tseed=int64, minval: dtype, maxval: dtype -> output: dtype",
     ConvertFill<From::kSeed, FillKind::kIntegers>},
    {"StatelessMultinomial", "logits: T, num_samples: int32, seed: Tseed=int64 -> output: output_dtype=int64",
     ConvertSeeded<From::kSeed, Multinomial>},
    {"StatelessRandomGammaV2", "shape: T, seed: Tseed=int64, alpha: dtype -> output: dtype",
     ConvertDraw<From::kSeed, Draw::kGamma>},
    {"StatelessRandomPoisson", "shape: T, seed: Tseed=int64, lam: Rtype -> output: dtype",
     ConvertDraw<From::kSeed, Draw::kPoisson>},
    {"StatelessRandomBinomial", "shape: S, seed: Tseed=int64, counts: T=double, probs: T=double -> output: dtype=int64",
     ConvertDraw<From::kSeed, Draw::kBinomial>},
    {"StatelessParameterizedTruncatedNormal",
     "shape: S, seed: Tseed=int64, means: dtype, stddevs: dtype, minvals: dtype, maxvals: dtype -> output: dtype",
     ConvertDraw<From::kSeed, Draw::kBoundedNormal>},

    {"StatelessRandomGetAlg", "-> alg: int32", [](NodeContext& node) { node.Return(PhiloxNumber(node)); }},
    {"StatelessRandomGetKeyCounter", "seed: Tseed=int64 -> key: uint64, counter: uint64", ConvertKeyCounter},
    {"StatelessRandomGetKeyCounterAlg", "seed: Tseed=int64 -> key: uint64, counter: uint64, alg: int32",
     ConvertKeyCounter},
    {"StatelessRandomUniformV2", "shape: Tshape=int32, key: uint64, counter: uint64, alg: int32 -> output: dtype=float",
     ConvertFill<From::kCounter, FillKind::kUniform>},
    {"StatelessRandomNormalV2", "shape: Tshape=int32, key: uint64, counter: uint64, alg: int32 -> output: dtype=float",
     ConvertFill<From::kCounter, FillKind::kNormal>},
    {"StatelessTruncatedNormalV2",
     "shape: Tshape=int32, key: uint64, counter: uint64, alg: int32 -> output: dtype=float",
     ConvertFill<From::kCounter, FillKind::kTruncatedNormal>},
    {"StatelessRandomUniformFullIntV2",
     "shape: Tshape=int32, key: uint64, counter: uint64, alg: int32 -> output: dtype=uint64",
     ConvertFill<From::kCounter, FillKind::kBits>},
    {"StatelessRandomUniformIntV2",
     "shape: Tshape=int32, key: uint64, counter: uint64, alg: int32, minval: dtype, maxval: dtype -> output: dtype",
     ConvertFill<From::kCounter, FillKind::kIntegers>},
    {"StatelessRandomGammaV3",
     "shape: shape_dtype=int32, key: uint64, counter: uint64, alg: int32, alpha: dtype -> output: dtype",
     ConvertDraw<From::kCounter, Draw::kGamma>},
    {"StatelessShuffle", "value: T, key: uint64, counter: uint64, alg: int32 -> output: T",
     ConvertSeeded<From::kCounter, Shuffle>},

    {"RngSkip", "resource: resource, algorithm: int64, delta: int64 ->", ConvertSkip},
    {"RngReadAndSkip", "resource: resource, alg: int32, delta: uint64 -> value: int64", ConvertSkip},
    {"StatefulUniform", "resource: resource, algorithm: int64, shape: shape_dtype=int64 -> output: dtype=float",
     ConvertFill<From::kVariable, FillKind::kUniform>},
    {"StatefulStandardNormal", "resource: resource, shape: shape_dtype=int64 -> output: dtype=float",
     ConvertFill<From::kVariable, FillKind::kNormal>},
    {"StatefulStandardNormalV2",
     "resource: resource, algorithm: int64, shape: shape_dtype=int64 -> output: dtype=float",
     ConvertFill<From::kVariable, FillKind::kNormal>},
    {"StatefulTruncatedNormal", "resource: resource, algorithm: int64, shape: shape_dtype=int64 -> output: dtype=float",
     ConvertFill<From::kVariable, FillKind::kTruncatedNormal>},
    {"StatefulUniformFullInt", "resource: resource, algorithm: int64, shape: shape_dtype=int64 -> output: dtype=uint64",
     ConvertFill<From::kVariable, FillKind::kBits>},
    {"StatefulUniformInt",
     "resource: resource, algorithm: int64, shape: shape_dtype=int64, minval: dtype=int64, maxval: dtype=int64 -> "
     "output: dtype=int64",
     ConvertFill<From::kVariable, FillKind::kIntegers>},
    {"StatefulRandomBinomial",
     "resource: resource, algorithm: int64, shape: S, counts: T=double, probs: T=double -> output: dtype=int64",
     ConvertDraw<From::kVariable, Draw::kBinomial>},
};

}  // namespace

std::span<const OpEntry> RandomOps() { return kRandomOps; }

}  // namespace tl::tf
