#include "ops/linear_algebra.h"

#include <cmath>
#include <vector>

#include "ops/numbers.h"
#include "ops/product.h"

namespace tl {
namespace {

// One matrix of a batch.
template <class Wide>
struct Matrix {
  Matrix(int64_t row_count, int64_t column_count)
      : rows(row_count), columns(column_count), numbers(static_cast<size_t>(rows * columns)) {}
  Matrix(const Tensor& batch, int64_t item) : Matrix(batch.shape[batch.rank() - 2], batch.shape.back()) {
    NumberFormat(batch.dtype).Load(ElementAddress(batch, item * rows * columns), rows * columns, numbers.data());
  }

  void Store(const Tensor& batch, int64_t item) {
    NumberFormat(batch.dtype).Store(numbers.data(), rows * columns, ElementAddress(batch, item * rows * columns));
  }

  Wide* operator[](int64_t row) { return numbers.data() + row * columns; }

  void SwapRows(int64_t a, int64_t b) { std::swap_ranges((*this)[a], (*this)[a] + columns, (*this)[b]); }

  void AddToRow(int64_t row, Wide factor, const Wide* terms) {
    Wide* sums = (*this)[row];
    for (int64_t i = 0; i < columns; ++i) sums[i] = Plus(sums[i], Times(factor, terms[i]));
  }

  int64_t rows;
  int64_t columns;
  std::vector<Wide> numbers;
};

template <class Body>
void WithField(DType dtype, const Body& body) {
  IsComplex(dtype) ? body(Complex{}) : body(double{});
}

double Conjugate(double x) { return x; }
Complex Conjugate(Complex z) { return std::conj(z); }

// Makes `a` an upper triangle by Gauss's method with pivoting, and does the same to the rows of `b`. The result is the
// sign of the exchanges, or 0 if `a` is singular.
template <class Wide>
int Eliminate(Matrix<Wide>& a, Matrix<Wide>& b) {
  int sign = 1;
  for (int64_t step = 0; step < a.rows; ++step) {
    int64_t pivot = step;
    for (int64_t row = step + 1; row < a.rows; ++row) {
      if (std::abs(a[row][step]) > std::abs(a[pivot][step])) pivot = row;
    }
    if (a[pivot][step] == Wide{0}) return 0;
    if (pivot != step) {
      a.SwapRows(step, pivot);
      b.SwapRows(step, pivot);
      sign = -sign;
    }
    for (int64_t row = step + 1; row < a.rows; ++row) {
      const Wide factor = -a[row][step] / a[step][step];
      a.AddToRow(row, factor, a[step]);
      b.AddToRow(row, factor, b[step]);
    }
  }
  return sign;
}

// Replaces `b` with the solution for one triangle of `a`.
template <class Wide>
void Substitute(Matrix<Wide>& a, bool lower, Matrix<Wide>& b) {
  const auto place = [&](int64_t step) { return lower ? step : a.rows - 1 - step; };
  for (int64_t step = 0; step < a.rows; ++step) {
    const int64_t row = place(step);
    for (int64_t solved = 0; solved < step; ++solved) b.AddToRow(row, -a[row][place(solved)], b[place(solved)]);
    for (int64_t i = 0; i < b.columns; ++i) b[row][i] /= a[row][row];
  }
}

// Leaves the factor in the lower triangle. False if there is none.
template <class Wide>
bool Factorize(Matrix<Wide>& a) {
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column <= row; ++column) {
      Wide rest = a[row][column];
      for (int64_t i = 0; i < column; ++i) rest -= a[row][i] * Conjugate(a[column][i]);
      if (column == row && !(std::real(rest) > 0)) return false;
      a[row][column] = column == row ? Wide{std::sqrt(std::real(rest))} : rest / a[column][column];
    }
  }
  return true;
}

const TensorType& SquareMatrices(const InferContext& context) {
  const TensorType& x = context.input(0);
  ExpectTypes(x, kFloats | kComplexes);
  Require(x.rank() >= 2 && x.shape[x.rank() - 2] == x.shape.back(), "the input has shape {}, expected square matrices",
          x.shape);
  return x;
}

void InferPair(InferContext& context) {
  context.ExpectInputs(2);
  context.ExpectType(1, context.input(0).dtype);
  context.SetOutput(0, context.input(0).dtype, ProductShape(context.input(0).shape, context.input(1).shape));
}

// Stores body(a, b) for each pair of matrices.
template <class Wide, class Body>
void ForPairs(const RunContext& context, const Body& body) {
  const Tensor& y = context.output();
  const std::vector<int64_t> left = BroadcastItems(context.input(0).shape, y.shape);
  const std::vector<int64_t> right = BroadcastItems(context.input(1).shape, y.shape);
  for (int64_t item = 0; item < std::ssize(left); ++item) {
    context.environment().CheckCancelled();
    body(Matrix<Wide>(context.input(0), left[item]), Matrix<Wide>(context.input(1), right[item])).Store(y, item);
  }
}

}  // namespace

void WideMatMul::Infer(InferContext& context) const {
  ExpectTypes(context.input(0), kFloats | kIntegers | kComplexes);
  InferPair(context);
}

void WideMatMul::Run(RunContext& context) const {
  const auto multiply = [&]<class Wide>(Wide) {
    ForPairs<Wide>(context, [](Matrix<Wide> a, Matrix<Wide> b) {
      Matrix<Wide> product(a.rows, b.columns);
      for (int64_t row = 0; row < a.rows; ++row) {
        for (int64_t i = 0; i < a.columns; ++i) product.AddToRow(row, a[row][i], b[i]);
      }
      return product;
    });
  };
  const DType dtype = context.output().dtype;
  IsInteger(dtype) ? multiply(int64_t{}) : WithField(dtype, multiply);
}

void Solve::Infer(InferContext& context) const {
  SquareMatrices(context);
  InferPair(context);
}

void Solve::Run(RunContext& context) const {
  WithField(context.output().dtype, [&]<class Wide>(Wide) {
    ForPairs<Wide>(context, [&](Matrix<Wide> a, Matrix<Wide> b) {
      Require(form != Form::kFull || Eliminate(a, b) != 0, "the matrix is not invertible");
      Substitute(a, form == Form::kLower, b);
      return b;
    });
  });
}

void Cholesky::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = SquareMatrices(context);
  context.SetOutput(0, x.dtype, x.shape);
}

void Cholesky::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  WithField(x.dtype, [&]<class Wide>(Wide) {
    for (int64_t item = 0; item < x.shape.Count(0, x.rank() - 2); ++item) {
      Matrix<Wide> a(x, item);
      if (!Factorize(a)) std::ranges::fill(a.numbers, Wide{1} * std::numeric_limits<double>::quiet_NaN());
      for (int64_t row = 0; row < a.rows; ++row) std::fill(a[row] + row + 1, a[row] + a.columns, Wide{0});
      a.Store(context.output(), item);
    }
  });
}

void Determinant::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = SquareMatrices(context);
  for (int i = 0; i < std::clamp(context.output_count(), 1, 2); ++i) {
    context.SetOutput(i, x.dtype, x.shape.Part(0, x.rank() - 2));
  }
}

void Determinant::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const NumberFormat format(x.dtype);
  WithField(x.dtype, [&]<class Wide>(Wide) {
    for (int64_t item = 0; item < context.output().count(); ++item) {
      Matrix<Wide> a(x, item);
      Matrix<Wide> none(a.rows, 0);
      Wide product = static_cast<double>(Eliminate(a, none));
      Wide logarithm = std::log(std::abs(product));
      for (int64_t i = 0; i < a.rows && product != Wide{0}; ++i) {
        product *= context.output_count() == 1 ? a[i][i] : a[i][i] / std::abs(a[i][i]);
        logarithm += std::log(std::abs(a[i][i]));
      }
      format.Store(&product, 1, ElementAddress(context.output(), item));
      if (context.output_count() == 2) format.Store(&logarithm, 1, ElementAddress(context.output(1), item));
    }
  });
}

}  // namespace tl
