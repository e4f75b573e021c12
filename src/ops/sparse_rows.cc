#include "ops/sparse_rows.h"

#include <cmath>
#include <numeric>

#include "base/checked.h"
#include "ops/gather.h"
#include "ops/integer_list.h"
#include "ops/numbers.h"
#include "ops/sparse.h"
#include "ops/strided_copy.h"
#include "ops/text_tensor.h"

namespace tl {
namespace {

// A fixed count is what -O2 vectorises.
template <class Wide>
void AddScaled(const Wide* __restrict terms, Wide weight, int64_t count, Wide* __restrict sums) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    for (int j = 0; j < 8; ++j) sums[i + j] = Plus(sums[i + j], Times(terms[i + j], weight));
  }
  for (; i < count; ++i) sums[i] = Plus(sums[i], Times(terms[i], weight));
}

template <class Wide>
Wide NumberAt(const Tensor& tensor, int64_t index) {
  Wide number;
  NumberFormat(tensor.dtype).Load(ElementAddress(tensor, index), 1, &number);
  return number;
}

template <class Wide>
void SumRows(const RowSums& op, const RunContext& context) {
  const Tensor& table = context.input(0);
  const Tensor& segments = context.input(2);
  const Shape& shape = context.output().shape;
  const int64_t width = shape.Count(1, shape.rank());
  const Tensor& output = context.output();
  const bool is_wide = SizeOf(output.dtype) == sizeof(Wide);
  Buffer buffer;
  auto* sums = static_cast<Wide*>(is_wide ? output.data : buffer.Reserve(output.count() * int64_t{sizeof(Wide)}));
  std::fill_n(sums, output.count(), Wide{});
  std::vector<Wide> widened(static_cast<size_t>(is_wide ? 0 : width));
  std::vector<int64_t> counts(static_cast<size_t>(op.divisor == RowSums::Divisor::kOne ? 0 : shape[0]));
  for (int64_t i = 0, count = segments.count(); i < count; ++i) {
    const int64_t segment = segments.IntegerAt(i);
    const std::byte* row = ElementAddress(table, context.input(1).IntegerAt(i) * width);
    if (!is_wide) NumberFormat(table.dtype).Load(row, width, widened.data());
    AddScaled(is_wide ? reinterpret_cast<const Wide*>(row) : widened.data(),
              context.has_input(4) ? NumberAt<Wide>(context.input(4), i) : Wide{1}, width, sums + segment * width);
    if (!counts.empty()) ++counts[segment];
  }
  for (int64_t segment = 0; segment < std::ssize(counts); ++segment) {
    const auto count = static_cast<double>(std::max<int64_t>(counts[segment], 1));
    const auto divisor = static_cast<Wide>(op.divisor == RowSums::Divisor::kCount ? count : std::sqrt(count));
    for (int64_t i = 0; i < width; ++i) sums[segment * width + i] /= divisor;
  }
  if (!is_wide) NumberFormat(output.dtype).Store(sums, output.count(), output.data);
}

// An element of a row, as it is compared.
struct Item {
  const Tensor* values;
  int64_t index;

  bool operator<(const Item& other) const {
    if (values->dtype == DType::kString) return TextAt(*values, index) < TextAt(*other.values, other.index);
    return values->IntegerAt(index) < other.values->IntegerAt(other.index);
  }

  bool operator==(const Item& other) const {
    if (values->dtype == DType::kString || IsInteger(values->dtype)) return !(*this < other) && !(other < *this);
    return NumberAt<Complex>(*values, index) == NumberAt<Complex>(*other.values, other.index);
  }
};

// Reads the rows of the tensor at inputs `first` to `first + 2`, in row-major order. It leaves out the empty ones.
class RowReader {
 public:
  RowReader(const RunContext& context, int first) : values_(context.input(first + 1)), shape_(values_.shape) {
    if (!context.has_input(first)) return;
    indices_ = &context.input(first);
    shape_ = CheckedSparseShape(*indices_, context.input(first + 2));
    order_ = RowMajorOrder(*indices_, shape_.rank());
  }

  Shape rows() const { return shape_.Part(0, shape_.rank() - 1); }
  bool done() const { return next_ == values_.count(); }

  Shape place() const {
    if (indices_ != nullptr) return Shape(IndexAt(*indices_, order_[next_]).first(shape_.rank() - 1));
    Shape place = rows();
    int64_t row = next_ / shape_.back();
    for (int axis = place.rank() - 1; axis >= 0; row /= shape_[axis--]) place[axis] = row % shape_[axis];
    return place;
  }

  // Nothing unless the next row is at this place.
  std::vector<Item> Take(const Shape& wanted) {
    std::vector<Item> items;
    for (; !done() && place() == wanted; ++next_)
      items.push_back({&values_, indices_ != nullptr ? order_[next_] : next_});
    return items;
  }

 private:
  const Tensor* indices_ = nullptr;
  const Tensor& values_;
  Shape shape_;
  std::vector<int64_t> order_;
  int64_t next_ = 0;
};

// Calls visit(place, items of a, items of b) for each row that either has.
template <class Visit>
void ForRowPairs(RowReader& a, RowReader& b, const Visit& visit) {
  while (!a.done() || !b.done()) {
    const bool a_first = b.done() || (!a.done() && std::ranges::lexicographical_compare(a.place(), b.place()));
    const Shape place = (a_first ? a : b).place();
    visit(place, a.Take(place), b.Take(place));
  }
}

int ExpectRowPairs(const InferContext& context) {
  const auto rank_at = [&](int i) {
    return context.has_input(i) ? ExpectSparse(context, i, i + 2, i + 1) : context.input(i + 1).rank();
  };
  Require(rank_at(0) == rank_at(3) && rank_at(0) >= 2, "the tensors have ranks {} and {}, expected one of 2 or more",
          rank_at(0), rank_at(3));
  context.ExpectType(4, context.input(1).dtype);
  return rank_at(0);
}

int64_t Levenshtein(const std::vector<Item>& a, const std::vector<Item>& b, Environment& environment) {
  std::vector<int64_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const Item& item : a) {
    environment.CheckCancelled();
    int64_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const int64_t cost = std::min({costs[j] + 1, costs[j + 1] + 1, diagonal + (item == b[j] ? 0 : 1)});
      diagonal = std::exchange(costs[j + 1], cost);
    }
  }
  return costs.back();
}

}  // namespace

void RowSums::Infer(InferContext& context) const {
  context.ExpectInputs(3, 5);
  const TensorType& table = context.input(0);
  ExpectTypes(table, divisor == Divisor::kOne ? kFloats | kIntegers : kFloats);
  Require(table.rank() > 0, "a scalar has no rows");
  const int64_t count = context.input(1, 1).count();
  Require(context.input(2, 1).count() == count, "it has {} segment ids for {} rows", context.input(2).count(), count);
  if (context.has_input(4)) {
    context.ExpectType(4, table.dtype);
    Require(context.input(4, 1).count() == count, "it has {} weights for {} rows", context.input(4).count(), count);
  }
  Shape shape = table.shape;
  if (context.has_input(3)) {
    shape[0] = ScalarOf(context.input_value(3));
  } else {
    const Tensor& segments = context.input_value(2);
    for (int64_t i = 1; i < count; ++i) {
      Require(segments.IntegerAt(i - 1) <= segments.IntegerAt(i), "the segment ids are not in rising order at {}", i);
    }
    shape[0] = count > 0 ? CheckedAdd(segments.IntegerAt(count - 1), 1) : 0;
  }
  context.SetOutput(0, table.dtype, shape);
}

void RowSums::Run(RunContext& context) const {
  CheckIndices(context.input(1), context.input(0).shape[0]);
  CheckIndices(context.input(2), context.output().shape[0]);
  WithWideType(context.input(0), [&]<class Wide>(Wide /*zero*/) { SumRows<Wide>(*this, context); });
}

void RowSets::Infer(InferContext& context) const {
  const int rank = ExpectRowPairs(context);
  const DType dtype = context.input(1).dtype;
  Require(IsInteger(dtype) || dtype == DType::kString, "the sets hold {}, expected integers or strings", dtype);
  context.SetDynamicOutput(0, DType::kI64);
  context.SetDynamicOutput(1, dtype);
  context.SetOutput(2, DType::kI64, {rank});
}

void RowSets::Run(RunContext& context) const {
  RowReader first(context, 0);
  RowReader second(context, 3);
  Require(first.rows() == second.rows(), "the sets have shapes {} and {}", first.rows(), second.rows());
  std::vector<int64_t> indices;
  std::vector<Item> items;
  int64_t largest = 0;
  ForRowPairs(first, second, [&](const Shape& place, std::vector<Item> a, std::vector<Item> b) {
    for (std::vector<Item>* set : {&a, &b}) std::sort(set->begin(), set->end());
    int64_t size = 0;
    for (auto x = a.begin(), y = b.begin(); x != a.end() || y != b.end();) {
      const Item item = y == b.end() || (x != a.end() && *x < *y) ? *x : *y;
      const bool in_a = x != a.end() && *x == item;
      const bool in_b = y != b.end() && *y == item;
      x = std::upper_bound(x, a.end(), item);
      y = std::upper_bound(y, b.end(), item);
      const Kind found = in_a && in_b ? Kind::kIntersection : in_a ? Kind::kFirstOnly : Kind::kSecondOnly;
      if (kind != Kind::kUnion && kind != found) continue;
      indices.insert(indices.end(), place.begin(), place.end());
      indices.push_back(size++);
      items.push_back(item);
    }
    largest = std::max(largest, size);
  });
  const Shape shape = WithAxis(first.rows(), -1, largest);
  std::ranges::copy(indices, context.AllocateOutput(0, {std::ssize(items), shape.rank()}).as<int64_t>());
  const Tensor& values = context.AllocateOutput(1, {std::ssize(items)});
  for (int64_t i = 0; i < std::ssize(items); ++i) CopyElements(values, i, *items[i].values, items[i].index);
  std::ranges::copy(shape, context.output(2).as<int64_t>());
}

void EditDistance::Infer(InferContext& context) const {
  ExpectRowPairs(context);
  context.SetDynamicOutput(0, DType::kF32);
}

void EditDistance::Run(RunContext& context) const {
  RowReader first(context, 0);
  RowReader second(context, 3);
  Shape shape = first.rows();
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max(shape[axis], second.rows()[axis]);
  auto* distances = context.AllocateOutput(0, shape).as<float>();
  std::fill_n(distances, shape.count(), 0.0F);
  ForRowPairs(first, second, [&](const Shape& place, const std::vector<Item>& a, const std::vector<Item>& b) {
    const auto distance = static_cast<float>(Levenshtein(a, b, context.environment()));
    distances[OffsetOf(place, shape.Strides())] = normalize ? distance / static_cast<float>(b.size()) : distance;
  });
}

}  // namespace tl
