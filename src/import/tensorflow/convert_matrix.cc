// Products, diagonals and linear algebra.
#include "import/compose.h"
#include "import/einsum.h"
#include "import/tensorflow/node_context.h"
#include "ops/diagonal.h"
#include "ops/linear_algebra.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace tl::tf {
namespace {

using Band = DiagonalBand::Kind;

// ---- Products. Some forms have operands of a narrower type than the result. ----

void ConvertMatMul(NodeContext& node) {
  node.Ignore({"grad_a", "grad_b", "a_is_sparse", "b_is_sparse"});
  const auto operand = [&](int i) { return node.graph.CastTo(node.output_type(), node.input(i)); };
  node.Return(MatrixProduct(node.graph, operand(0), operand(1), node.Bool("transpose_a", false),
                            node.Bool("transpose_b", false)));
}

void ConvertBatchMatMul(NodeContext& node) {
  node.Ignore({"grad_x", "grad_y"});
  const bool adjoint[] = {node.Bool("adj_x", false), node.Bool("adj_y", false)};
  const auto operand = [&](int i) {
    const ValueId x = node.graph.CastTo(node.output_type(), node.input(i));
    return adjoint[i] ? Conjugate(node.graph, x) : x;
  };
  node.Return(MatrixProduct(node.graph, operand(0), operand(1), adjoint[0], adjoint[1]));
}

void ConvertEinsum(NodeContext& node) { node.Return(Einsum(node.graph, node.Get("equation").String(), node.inputs())); }

void ConvertCross(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId shape = graph.ShapeOf(node.input(0));
  const ValueId vectors = Joined(graph, {Sliced(graph, shape, 0, -1), graph.Integer(3)});
  const auto turned = [&](int i, int64_t places) {
    const ValueId x = graph.Compute(Reshape{}, {node.input(i), vectors});  // It fails for other lengths.
    return graph.Compute(Roll{}, {x, graph.Integer(-places), graph.Integer(-1)});
  };
  node.Return(graph.Sub(graph.Mul(turned(0, 1), turned(1, 2)), graph.Mul(turned(0, 2), turned(1, 1))));
}

// ---- Diagonals ----

ValueId MainDiagonals(Builder& graph, ValueId x) {
  return graph.Compute(DiagonalBand{}, {x, graph.Integer(0), Zero(graph, graph.dtype(x))});
}

void ConvertMatrixDiagPart(NodeContext& node) { node.Return(MainDiagonals(node.graph, node.input(0))); }

// The second versions align all diagonals on the left.
template <Band kKind>
void ConvertBand(NodeContext& node) {
  const int align =
      node.op().ends_with("V2") ? 2 : node.Choice("align", {"RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"});
  const DiagonalBand op{kKind, align == 0 || align == 3, align == 1 || align == 3};
  node.Emit(op, kKind == Band::kGet   ? node.inputs()
                : kKind == Band::kSet ? node.inputs({0, 2, 1})
                                      : node.inputs({0, 1, 4, 2, 3}));
}

void ConvertDiag(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId shape = graph.ShapeOf(node.input(0));
  node.Return(ReshapedTo(graph, graph.Compute(MatrixDiag{}, {graph.Reshaped(node.input(0), {-1})}), {shape, shape}));
}

void ConvertDiagPart(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId halves = graph.Reshaped(graph.ShapeOf(node.input(0)), {2, -1});
  // The input does not fit this shape twice over if its halves differ.
  const ValueId shape = Reduced(graph, Reduce::Kind::kMax, halves, graph.Integer(0));
  const ValueId count = ProductOfList(graph, shape);
  node.Return(ReshapedTo(graph, MainDiagonals(graph, ReshapedTo(graph, node.input(0), {count, count})), {shape}));
}

void ConvertBandPart(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId x = node.input(0);
  const ValueId rows = Expanded(graph, Counting(graph, graph.SizeAt(x, -2)), 1);
  const ValueId columns = Counting(graph, graph.SizeAt(x, -1));
  // A negative limit keeps the whole triangle.
  const auto within = [&](ValueId near, ValueId far, ValueId given) {
    const ValueId limit = graph.CastTo(DType::kI64, given);
    return graph.Apply(Binary::Kind::kLogicalOr, graph.Apply(Compare::Kind::kLess, limit, graph.Integer(0)),
                       graph.Apply(Compare::Kind::kLessEqual, graph.Sub(far, limit), near));
  };
  const ValueId kept = graph.Apply(Binary::Kind::kLogicalAnd, within(columns, rows, node.input(1)),
                                   within(rows, columns, node.input(2)));
  node.Return(Chosen(graph, kept, x, Zero(graph, graph.dtype(x))));
}

// ---- Systems of equations ----

ValueId MatrixOf(NodeContext& node) {
  const ValueId x = node.input(0);
  return node.Bool("adjoint", false) ? MatricesTransposed(node.graph, Conjugate(node.graph, x)) : x;
}

void ConvertSolve(NodeContext& node) { node.Emit(Solve{}, {MatrixOf(node), node.input(1)}); }

void ConvertTriangularSolve(NodeContext& node) {
  const bool lower = node.Bool("lower", true) != node.Bool("adjoint", false);
  node.Emit(Solve{lower ? Solve::Form::kLower : Solve::Form::kUpper}, {MatrixOf(node), node.input(1)});
}

void ConvertInverse(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId ones = Filled(graph, graph.SizeAt(node.input(0), -1), ScalarLike(graph, node.input(0), 1));
  node.Emit(Solve{}, {MatrixOf(node), graph.Compute(MatrixDiag{}, {ones})});
}

constexpr OpEntry kMatrixOps[] = {
    {"MatMul", "a: T, b: T -> product: T", ConvertMatMul},
    {"SparseMatMul", "a: Ta=float, b: Tb=float -> product: float", ConvertMatMul},
    {"BatchMatMul BatchMatMulV2", "x: T, y: T -> output: T", ConvertBatchMatMul},
    {"BatchMatMulV3", "x: Ta, y: Tb -> output: Tout", ConvertBatchMatMul},
    {"Einsum", "inputs: N*T -> output: T", ConvertEinsum},
    {"Cross", "a: T, b: T -> product: T", ConvertCross},

    {"Diag", "diagonal: T -> output: T", ConvertDiag},
    {"DiagPart", "input: T -> diagonal: T", ConvertDiagPart},
    {"MatrixDiag", "diagonal: T -> output: T", ConvertPlain<MatrixDiag>},
    {"MatrixDiagV2 MatrixDiagV3",
     "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T",
     ConvertBand<Band::kMake>},
    {"MatrixSetDiag", "input: T, diagonal: T -> output: T", ConvertPlain<MatrixSetDiag>},
    {"MatrixSetDiagV2 MatrixSetDiagV3", "input: T, diagonal: T, k: int32 -> output: T", ConvertBand<Band::kSet>},
    {"MatrixDiagPart", "input: T -> diagonal: T", ConvertMatrixDiagPart},
    {"MatrixDiagPartV2 MatrixDiagPartV3", "input: T, k: int32, padding_value: T -> diagonal: T",
     ConvertBand<Band::kGet>},
    {"MatrixBandPart", "input: T, num_lower: Tindex=int64, num_upper: Tindex=int64 -> band: T", ConvertBandPart},

    {"MatrixSolve", "matrix: T, rhs: T -> output: T", ConvertSolve},
    {"MatrixTriangularSolve", "matrix: T, rhs: T -> output: T", ConvertTriangularSolve},
    {"MatrixInverse", "input: T -> output: T", ConvertInverse},
    {"Cholesky", "input: T -> output: T", ConvertPlain<Cholesky>},
    {"MatrixDeterminant", "input: T -> output: T", ConvertPlain<Determinant>},
    {"LogMatrixDeterminant", "input: T -> sign: T, log_abs_determinant: T", ConvertPlain<Determinant>},
};

}  // namespace

std::span<const OpEntry> MatrixOps() { return kMatrixOps; }

}  // namespace tl::tf
