#include "import/einsum.h"

#include <algorithm>
#include <optional>
#include <string>

#include "import/compose.h"
#include "ops/convolution.h"
#include "ops/diagonal.h"
#include "ops/gather.h"
#include "ops/linear_algebra.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace tl {
namespace {

// One character for each axis, and one for all those that an ellipsis stands for.
using Labels = std::string;
constexpr char kEllipsis = '.';

bool Has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// The `labels` that are among `others`, or that are not.
Labels Among(Labels labels, const Labels& others, bool wanted = true) {
  std::erase_if(labels, [&](char label) { return Has(others, label) != wanted; });
  return labels;
}
Labels Without(const Labels& labels, const Labels& others) { return Among(labels, others, false); }

Labels ParseLabels(std::string_view text) {
  Labels labels;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (text.substr(i).starts_with("...") && !Has(labels, kEllipsis)) {
      i += 2;
    } else {
      Require(c > ' ' && !Has(".,->", c), "\"{}\" is not a list of labels with at most one ellipsis", text);
    }
    labels += c;
    Require(labels.size() <= kMaxRank + 1, "\"{}\" has more than {} axes", text, kMaxRank);
  }
  return labels;
}

// Gives each repetition a label of its own, which no equation can hold. The result lists those.
Labels RenameRepeats(Labels& labels) {
  Labels aliases;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels.find(labels[i]) < i) aliases += labels[i] = static_cast<char>(i);
  }
  return aliases;
}

// A tensor whose axes have labels, all different.
class Labelled {
 public:
  Labelled(Builder& graph, ValueId id, Labels names) : value(id), labels(std::move(names)), graph_(&graph) {}

  bool is_constant() const { return graph_->constant(value) != nullptr; }

  ValueId Axes(const Labels& wanted) const {
    std::vector<ValueId> axes = {graph_->Integers({})};
    const size_t open = labels.find(kEllipsis);
    const ValueId all = open == Labels::npos ? kNoValue : Counting(*graph_, RankAsScalar(*graph_, value));
    for (const char label : wanted) {
      const size_t at = labels.find(label);
      const auto before = static_cast<int64_t>(at);
      const int64_t after = std::ssize(labels) - 1 - before;
      if (at < open) {
        axes.push_back(graph_->Integer(before));
      } else {
        axes.push_back(Sliced(*graph_, all, at == open ? before : -after - 1, after > 0 ? -after : kToEnd));
      }
    }
    return Joined(*graph_, axes);
  }

  ValueId Sizes(const Labels& wanted) const {
    return graph_->Compute(Gather{}, {graph_->ShapeOf(value), Axes(wanted)});
  }
  ValueId Count(const Labels& wanted) const { return ProductOfList(*graph_, Sizes(wanted)); }

  void Order(const Labels& wanted) {
    if (wanted != labels) value = graph_->Compute(Transpose{}, {value, Axes(wanted)});
    labels = wanted;
  }

  void SumOver(const Labels& summed) {
    if (!summed.empty()) value = Reduced(*graph_, Reduce::Kind::kSum, value, Axes(summed));
    labels = Without(labels, summed);
  }

  // Keeps the elements at which the two axes have one index.
  void TakeDiagonal(char label, char alias) {
    const Labels kept = Without(labels, {label, alias}) + label;
    Order(kept + alias);
    const ValueId squares = ReshapedTo(*graph_, value, {Sizes(kept + label)});  // It fails if the sizes differ.
    const DiagonalBand get{DiagonalBand::Kind::kGet};
    value = graph_->Compute(get, {squares, graph_->Integer(0), ScalarLike(*graph_, value, 0)});
    labels = kept;
  }

  void MakeDiagonal(char label, char alias) {
    Order(Without(labels, {label}) + label);
    value = graph_->Compute(MatrixDiag{}, {value});
    labels += alias;
  }

  ValueId value;
  Labels labels;

 private:
  Builder* graph_;
};

// An operand as a batch of matrices, with one axis for its `own` labels and one for the `summed`.
struct Matrices {
  ValueId value;
  bool summed_first;
};

// It is transposed only if it has to be, and then its last axis stays last if it can, which copies the longest runs.
Matrices AsMatrices(Builder& graph, Labelled x, const Labels& batch, const Labels& own, const Labels& summed,
                    ValueId depth) {
  const bool summed_first = !own.empty() && !summed.empty() && Has(own, x.labels.back());
  const ValueId batch_sizes = x.Sizes(batch);
  const ValueId length = x.Count(own);
  x.Order(batch + (summed_first ? summed + own : own + summed));
  return {ReshapedTo(graph, x.value, {batch_sizes, summed_first ? depth : length, summed_first ? length : depth}),
          summed_first};
}

Labelled Contract(Builder& graph, Labelled a, Labelled b, const Labels& output) {
  // Weights go on the right. Otherwise the product has the output's order if it can.
  const Labels unshared = Without(output, Among(a.labels, b.labels));
  const bool ends_with_a = !unshared.empty() && Has(a.labels, unshared.back());
  if (a.is_constant() != b.is_constant() ? a.is_constant() : ends_with_a) std::swap(a, b);

  const Labels shared = Among(a.labels, b.labels);
  const Labels summed = Without(shared, output);
  // MatMul aligns the batch at its end, so an ellipsis, whose ranks may differ, comes first.
  const Labels batch = Among(shared, {kEllipsis}) + Without(Among(output, shared), {kEllipsis});
  const Labels rows = Without(a.labels, shared);
  const Labels columns = b.is_constant() ? Without(Among(output, b.labels), shared) : Without(b.labels, shared);

  // The left operand does not fit this depth if the summed sizes differ.
  const ValueId depth = ProductOfList(graph, graph.Compute(BroadcastShapes{}, {a.Sizes(summed), b.Sizes(summed)}));
  const Matrices right = AsMatrices(graph, b, batch, columns, summed, b.Count(summed));
  if (batch.empty() && !rows.empty() && summed.size() == 1 && columns.size() == 1 && a.labels == rows + summed &&
      b.is_constant() && !Has(rows + columns, kEllipsis)) {
    // With no reshape around it, a dense layer can be fused with its neighbours.
    return {graph, MatrixProduct(graph, a.value, right.value, false, !right.summed_first), rows + columns};
  }
  const Matrices left = AsMatrices(graph, a, batch, rows, summed, depth);
  const ValueId product = summed.empty()
                              ? graph.Mul(left.value, MatricesTransposed(graph, right.value))
                              : MatrixProduct(graph, left.value, right.value, left.summed_first, !right.summed_first);
  const ValueId batch_sizes = Sliced(graph, graph.ShapeOf(product), 0, -2);
  return {graph, ReshapedTo(graph, product, {batch_sizes, a.Sizes(rows), b.Sizes(columns)}), batch + rows + columns};
}

// Leaves out the repeated labels, and an ellipsis that can stand for nothing.
Labelled Distinct(Builder& graph, ValueId value, Labels labels, const Labels& output) {
  const Tensor* constant = graph.constant(value);
  if (!Has(output, kEllipsis) || (constant != nullptr && constant->rank() < std::ssize(labels))) {
    std::erase(labels, kEllipsis);
  }
  Labelled x(graph, value, labels);
  for (const char alias : RenameRepeats(x.labels)) x.TakeDiagonal(labels[alias], alias);
  Require(constant == nullptr || Has(labels, kEllipsis) || constant->rank() == std::ssize(labels),
          "an operand has another rank than its labels \"{}\"", labels);
  return x;
}

}  // namespace

ValueId MatricesTransposed(Builder& graph, ValueId x) {
  Labelled matrices(graph, x, ".ij");
  matrices.Order(".ji");
  return matrices.value;
}

ValueId MatrixProduct(Builder& graph, ValueId a, ValueId b, bool transpose_a, bool transpose_b) {
  const DType dtype = graph.dtype(a);
  if (dtype == DType::kF16 || dtype == DType::kBF16) {
    const auto wide = [&](ValueId x) { return graph.CastTo(DType::kF32, x); };
    return graph.CastTo(dtype, MatrixProduct(graph, wide(a), wide(b), transpose_a, transpose_b));
  }
  const auto turned = [&](ValueId x, bool turn) { return turn ? MatricesTransposed(graph, x) : x; };
  if (dtype != DType::kF32) return graph.Compute(WideMatMul{}, {turned(a, transpose_a), turned(b, transpose_b)});
  const Tensor* weights = graph.constant(b);
  if (weights == nullptr || weights->rank() != 2) return graph.Compute(MatMul{transpose_a, transpose_b}, {a, b});
  return graph.Compute(MatMul{.transpose_b = transpose_b}, {turned(a, transpose_a), b});
}

ValueId Einsum(Builder& graph, std::string_view equation, const std::vector<ValueId>& operands) {
  const size_t arrow = equation.find("->");
  const size_t comma = equation.substr(0, arrow).find(',');
  Require(arrow != Labels::npos && operands.size() == (comma == Labels::npos ? 1 : 2),
          "the equation \"{}\" is not one for {} operands", equation, operands.size());
  Labels output = ParseLabels(equation.substr(arrow + 2));
  Labelled x = Distinct(graph, operands[0], ParseLabels(equation.substr(0, std::min(comma, arrow))), output);
  Labels known = x.labels;
  std::optional<Labelled> other;
  if (operands.size() == 2) {
    other = Distinct(graph, operands[1], ParseLabels(equation.substr(comma + 1, arrow - comma - 1)), output);
    known += other->labels;
  }
  if (!Has(known, kEllipsis)) std::erase(output, kEllipsis);
  Require(Without(output, known).empty(), "the output of \"{}\" has a label that no operand has", equation);

  Labels renamed = output;
  const Labels aliases = RenameRepeats(renamed);
  x.SumOver(Without(x.labels, other ? output + other->labels : output));
  if (other) {
    other->SumOver(Without(other->labels, output + x.labels));
    x = Contract(graph, x, *other, Without(renamed, aliases));
  }
  for (const char alias : aliases) x.MakeDiagonal(output[alias], alias);
  x.Order(renamed);
  return x.value;
}

}  // namespace tl
