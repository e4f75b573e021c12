#include "ops/diagonal.h"

#include "ops/integer_list.h"

namespace tl {
namespace {

void EmitDiagonals(const CopyContext& context, int input) {
  const Shape& matrices = context.output().shape;
  const int rows_axis = matrices.rank() - 2;
  const int64_t length = context.input(input).shape.back();
  context.Emit(StridedCopy{.input = input}
                   .Add(matrices.Count(0, rows_axis), length, matrices[rows_axis] * matrices.back())
                   .Add(length, 1, matrices.back() + 1));
}

struct Band {
  explicit Band(const Tensor& k) {
    const Shape list = ListOf(k);
    Require(list.rank() == 1 || list.rank() == 2, "k has {} entries, expected 1 or 2", list.rank());
    low = list[0];
    high = list.back();
    Require(low <= high && low >= INT32_MIN && high <= INT32_MAX, "there are no diagonals from {} to {}", low, high);
  }

  int64_t count() const { return high - low + 1; }

  // What the longest diagonal leaves out of a matrix.
  int64_t rows_skipped() const { return std::max<int64_t>(-high, 0); }
  int64_t columns_skipped() const { return std::max<int64_t>(low, 0); }

  void ExpectWithin(const Shape& matrices) const {
    Require(matrices.rank() >= 2, "the input has shape {}, expected matrices", matrices);
    for (const int64_t k : {low, high}) {
      Require(k == 0 || (k > -matrices[matrices.rank() - 2] && k < matrices.back()), "matrices {} have no diagonal {}",
              matrices, k);
    }
  }

  Shape RowsOf(const Shape& matrices) const {
    Shape rows = matrices.Part(0, matrices.rank() - 2);
    if (count() > 1) rows.Append(count());
    rows.Append(std::min(matrices[matrices.rank() - 2] - rows_skipped(), matrices.back() - columns_skipped()));
    return rows;
  }

  // Without sizes the matrices are square, and with one the other is the least that fits.
  Shape MatricesOf(const Shape& rows, int64_t height, int64_t width) const {
    const int own_axes = count() > 1 ? 2 : 1;
    Require(rows.rank() >= own_axes, "shape {} does not hold {} diagonals", rows, count());
    const int64_t least_height = rows.back() + rows_skipped();
    const int64_t least_width = rows.back() + columns_skipped();
    if (height == -1 && width == -1) height = width = std::max(least_height, least_width);
    Shape matrices = rows.Part(0, rows.rank() - own_axes);
    matrices.Append(height == -1 ? least_height : height);
    matrices.Append(width == -1 ? least_width : width);
    matrices.CheckSize();
    return matrices;
  }

  int64_t low;
  int64_t high;
};

}  // namespace

void MatrixDiag::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  Shape shape = context.input(0).shape;
  Require(shape.rank() >= 1, "the input is a scalar, expected a list");
  shape.Append(shape.back());
  context.SetOutput(0, context.input(0).dtype, shape);
}

void MatrixDiag::Copies(const CopyContext& context) const {
  context.EmitFill(StridedCopy::kZero, true);
  EmitDiagonals(context, 0);
}

void MatrixSetDiag::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  Require(x.rank() >= 2, "the input has shape {}, expected matrices", x.shape);
  Shape diagonals = x.shape.Part(0, x.rank() - 2);
  diagonals.Append(std::min(x.shape[x.rank() - 2], x.shape.back()));
  context.ExpectType(1, x.dtype);
  Require(context.input(1).shape == diagonals, "the diagonals have shape {}, expected {}", context.input(1).shape,
          diagonals);
  context.SetOutput(0, x.dtype, x.shape);
}

void MatrixSetDiag::Copies(const CopyContext& context) const {
  context.EmitInput();
  EmitDiagonals(context, 1);
}

void DiagonalBand::Infer(InferContext& context) const {
  context.ExpectInputs(kind == Kind::kMake ? 5 : 3);
  const TensorType& x = context.input(0);
  const Band band(context.input_value(1));
  context.ExpectType(2, x.dtype);
  if (kind != Kind::kSet) ExpectElement(context, 2);
  if (kind != Kind::kMake) band.ExpectWithin(x.shape);
  if (kind == Kind::kGet) return context.SetOutput(0, x.dtype, band.RowsOf(x.shape));
  const Shape& rows = context.input(kind == Kind::kSet ? 2 : 0).shape;
  const Shape matrices =
      kind == Kind::kSet ? x.shape
                         : band.MatricesOf(rows, ScalarOf(context.input_value(3)), ScalarOf(context.input_value(4)));
  Require(rows == band.RowsOf(matrices), "the diagonals have shape {}, expected {} for matrices {}", rows,
          band.RowsOf(matrices), matrices);
  context.SetOutput(0, x.dtype, matrices);
}

void DiagonalBand::Copies(const CopyContext& context) const {
  const Band band(context.input_value(1));
  const Shape& matrices = kind == Kind::kGet ? context.input(0).shape : context.output().shape;
  const int64_t items = matrices.Count(0, matrices.rank() - 2);
  const int64_t height = matrices[matrices.rank() - 2];
  const int64_t width = matrices.back();
  const int64_t longest = band.RowsOf(matrices).back();
  if (matrices.count() == 0) return;
  kind == Kind::kSet ? context.EmitInput() : context.EmitFill(2, true);
  for (int64_t k = band.low; k <= band.high && longest > 0; ++k) {
    const int64_t length = std::min(height + std::min<int64_t>(k, 0), width - std::max<int64_t>(k, 0));
    const int64_t in_matrix = k >= 0 ? k : -k * width;
    const int64_t in_rows = (band.high - k) * longest + ((k > 0 ? right_above : right_below) ? longest - length : 0);
    StridedCopy copy{.input = kind == Kind::kSet ? 2 : 0, .from = in_rows, .to = in_matrix};
    copy.Add(items, band.count() * longest, height * width).Add(length, 1, width + 1);
    context.Emit(kind == Kind::kGet ? Backwards(copy) : copy);
  }
}

}  // namespace tl
