#include "ops/list.h"

#include <cstring>

#include "base/checked.h"
#include "ops/list_store.h"
#include "ops/numbers.h"
#include "ops/variable.h"

namespace tl {
namespace {

int32_t HandleOf(const RunContext& context) { return *context.input(0).as<int32_t>(); }
void ReturnHandle(int32_t handle, const RunContext& context) { *context.output().as<int32_t>() = handle; }

void ExpectType(const List& list, DType dtype) {
  Require(list.dtype == dtype, "the list holds {}, expected {}", list.dtype, dtype);
}

const List& OpenAs(DType dtype, const RunContext& context) {
  const List& list = StoreOf(context).Open(HandleOf(context));
  ExpectType(list, dtype);
  return list;
}

void ExpectOneInteger(const InferContext& context, int i) {
  if (!IsInteger(context.input(i).dtype) || context.input(i).count() != 1) {
    Invalid("input {} is {}, expected one integer", i, context.input(i).ToString());
  }
}

void InferEdit(InferContext& context, int least, int most) {
  context.ExpectInputs(least, most);
  ExpectHandle(context);
  context.SetOutput(0, DType::kResource, {});
}

ShapePattern PatternOf(const Tensor& sizes) {
  if (sizes.rank() == 0 && sizes.IntegerAt(0) == -1) return std::nullopt;
  Require(sizes.rank() == 1, "an element shape has shape {}, expected a list or -1", sizes.shape);
  Shape pattern;
  for (int64_t axis = 0; axis < sizes.count(); ++axis) {
    pattern.Append(sizes.IntegerAt(axis));
    Require(pattern.back() >= -1, "an element shape has the size {}", pattern.back());
  }
  return pattern;
}

bool IsComplete(const ShapePattern& pattern) { return pattern && std::ranges::count(*pattern, -1) == 0; }

ShapePattern ConstantPattern(const InferContext& context, int i) {
  return context.is_known(i) ? PatternOf(context.input_value(i)) : std::nullopt;
}

void ExpectFit(const Shape& a, const Shape& b) {
  const auto fits = [](int64_t x, int64_t y) { return x == y || x < 0 || y < 0; };
  Require(std::ranges::equal(a, b, fits), "the element shapes {} and {} do not agree", a, b);
}

void Merge(const ShapePattern& from, ShapePattern& into) {
  if (!from) return;
  if (!into) into = from;
  ExpectFit(*from, *into);
  for (int axis = 0; axis < from->rank(); ++axis) (*into)[axis] = std::max((*into)[axis], (*from)[axis]);
}

const ListElement& ElementAt(const List& list, int64_t index) {
  Require(index >= 0 && index < list.length, "index {} is outside a list of {}", index, list.length);
  return list.elements[index];
}

// Fills in what a pattern leaves open from the elements that are written.
Shape Completed(ShapePattern pattern, const List& list) {
  for (int64_t i = 0; i < list.length && !IsComplete(pattern); ++i) {
    if (list.elements[i].shape != nullptr) Merge(*list.elements[i].shape, pattern);
  }
  if (!IsComplete(pattern)) {
    Invalid("no element is written, and their shape {} is not complete", pattern ? pattern->ToString() : "?");
  }
  return *pattern;
}

void CopyElement(const ListElement& element, int64_t bytes, std::byte* to) {
  if (element.shape != nullptr) return CopyBytes(to, element.data, bytes);
  std::fill_n(to, bytes, std::byte{0});
}

// The output as it was planned, or else a new one.
const Tensor& OutputOfShape(const Shape& shape, RunContext& context) {
  return context.output().shape == shape ? context.output() : context.AllocateOutput(0, shape);
}

int32_t Write(ListStore& store, int32_t handle, int64_t index, DType dtype, ListElement element, bool grows) {
  const List& list = store.Open(handle);
  ExpectType(list, dtype);
  if (list.element_shape && element.shape != nullptr) ExpectFit(*list.element_shape, *element.shape);
  if (index < 0 || !(grows || list.grows)) ElementAt(list, index);
  return store.Edit(handle, std::max(list.length, CheckedAdd(index, 1)), index, element);
}

int32_t AppendElement(ListStore& store, int32_t handle, DType dtype, ListElement element) {
  const List& list = store.Open(handle);
  Require(list.max_length < 0 || list.length < list.max_length, "the list is full, with {} elements", list.length);
  return Write(store, handle, list.length, dtype, element, true);
}

int32_t Resized(ListStore& store, int32_t handle, int64_t length) {
  Require(length >= 0, "a list cannot have length {}", length);
  const int64_t old_length = store.Open(handle).length;
  if (length > old_length) return store.Edit(handle, length, old_length, {});
  for (int64_t last = old_length - 1; last >= length; --last) handle = store.Edit(handle, last, last, {});
  return handle;
}

// A copy of a tensor in the store, as elements.
class Rows {
 public:
  Rows(const Tensor& tensor, ListStore& store)
      : first_{store.Keep(tensor.shape.Part(1, tensor.rank())), store.Keep(tensor.data, tensor.bytes())},
        bytes_(first_.shape->count() * SizeOf(tensor.dtype)) {}

  ListElement operator[](int64_t row) const { return {first_.shape, first_.data + row * bytes_}; }

 private:
  ListElement first_;
  int64_t bytes_;
};

int64_t RowCount(const TensorType& type) {
  Require(type.rank() > 0, "a scalar has no rows to make elements of");
  return type.shape[0];
}

// The shapes of the elements of a ListConcat, which differ in their first size. That is -1 if nothing settles it.
Shape ConcatPattern(const List& list, ShapePattern pattern) {
  const int64_t given_rows = pattern && pattern->rank() > 0 ? (*pattern)[0] : -1;
  const auto merge_rest = [&](Shape shape) {
    Require(shape.rank() > 0, "scalars cannot be concatenated");
    shape[0] = 0;
    Merge(shape, pattern);
  };
  if (const ShapePattern given = std::exchange(pattern, std::nullopt)) merge_rest(*given);
  if (list.element_shape) merge_rest(*list.element_shape);
  std::optional<int64_t> shared_rows;
  const bool was_complete = IsComplete(pattern);
  for (int64_t i = 0; i < list.length; ++i) {
    const Shape* shape = list.elements[i].shape;
    if (shape == nullptr) continue;
    merge_rest(*shape);
    shared_rows = shared_rows.value_or((*shape)[0]) == (*shape)[0] ? (*shape)[0] : -1;
  }
  Shape shape = Completed(pattern, List{});
  shape[0] = given_rows >= 0 || was_complete ? given_rows : shared_rows.value_or(-1);
  return shape;
}

}  // namespace

void ListMake::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  for (int i = 1; i < context.input_count(); ++i) ExpectOneInteger(context, i);
  context.SetOutput(0, DType::kResource, {});
}

void ListMake::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  const int32_t handle = store.Create();
  List& list = store.Open(handle);
  list.dtype = dtype;
  list.element_shape = PatternOf(context.input(0));
  list.max_length = context.has_input(2) ? context.input(2).IntegerAt(0) : -1;
  list.in_place = in_place;
  list.grows = grows;
  ReturnHandle(Resized(store, handle, context.input(1).IntegerAt(0)), context);
}

void ListLength::Infer(InferContext& context) const {
  ExpectHandle(context);
  context.SetOutput(0, DType::kI32, {});
}

void ListLength::Run(RunContext& context) const {
  *context.output().as<int32_t>() = static_cast<int32_t>(StoreOf(context).Open(HandleOf(context)).length);
}

void ListPattern::Infer(InferContext& context) const {
  ExpectHandle(context);
  ExpectTypes(context.output(), kIntegers);
  context.SetDynamicOutput(0, context.output().dtype);
}

void ListPattern::Run(RunContext& context) const {
  const ShapePattern& pattern = StoreOf(context).Open(HandleOf(context)).element_shape;
  Shape sizes = pattern.value_or(Shape{-1});
  const Tensor& output = context.AllocateOutput(0, pattern ? Shape{sizes.rank()} : Shape{});
  NumberFormat(output.dtype).Store(&sizes[0], sizes.rank(), output.data);
}

void ListResize::Infer(InferContext& context) const {
  InferEdit(context, 2, 2);
  ExpectOneInteger(context, 1);
}

void ListResize::Run(RunContext& context) const {
  ReturnHandle(Resized(StoreOf(context), HandleOf(context), context.input(1).IntegerAt(0)), context);
}

void ListGet::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  ExpectHandle(context);
  ExpectOneInteger(context, 1);
  const ShapePattern pattern = ConstantPattern(context, 2);
  if (!IsComplete(pattern)) return context.SetDynamicOutput(0, context.output().dtype);
  context.SetOutput(0, context.output().dtype, *pattern);
}

void ListGet::Run(RunContext& context) const {
  const List& list = OpenAs(context.output().dtype, context);
  const ListElement& element = ElementAt(list, context.input(1).IntegerAt(0));
  if (element.shape == nullptr || *element.shape != context.output().shape) {
    ShapePattern pattern = PatternOf(context.input(2));
    Merge(element.shape != nullptr ? *element.shape : list.element_shape, pattern);
    OutputOfShape(Completed(pattern, list), context);
  }
  CopyElement(element, context.output().bytes(), context.output().as<std::byte>());
}

void ListSet::Infer(InferContext& context) const {
  InferEdit(context, 2, 3);
  if (context.has_input(2)) ExpectOneInteger(context, 2);
}

void ListSet::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  const Tensor& value = context.input(1);
  const ListElement element{store.Keep(value.shape), store.Keep(value.data, value.bytes())};
  const int32_t handle = HandleOf(context);
  ReturnHandle(context.has_input(2) ? Write(store, handle, context.input(2).IntegerAt(0), value.dtype, element, grows)
                                    : AppendElement(store, handle, value.dtype, element),
               context);
}

void ListAppendEach::Infer(InferContext& context) const {
  context.ExpectType(0, DType::kResource);
  const int64_t lists = context.input(0, 1).count();
  Require(RowCount(context.input(1)) == lists, "it has {} rows for {} lists", context.input(1).shape[0], lists);
  context.SetOutput(0, DType::kResource, {lists});
}

void ListAppendEach::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  const Rows rows(context.input(1), store);
  for (int64_t i = 0; i < context.output().count(); ++i) {
    context.output().as<int32_t>()[i] =
        AppendElement(store, context.input(0).as<int32_t>()[i], context.input(1).dtype, rows[i]);
  }
}

void ListExtend::Infer(InferContext& context) const {
  for (const int i : {0, 1}) context.ExpectType(i, DType::kResource);
  const Shape& shape = context.input(0).shape;
  Require(shape == context.input(1).shape, "the lists have shapes {} and {}", shape, context.input(1).shape);
  context.SetOutput(0, DType::kResource, shape);
}

void ListExtend::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  for (int64_t i = 0; i < context.output().count(); ++i) {
    const List tail = store.Open(context.input(1).as<int32_t>()[i]);  // A copy: both may be versions of one list.
    int32_t handle = context.input(0).as<int32_t>()[i];
    for (int64_t j = 0; j < tail.length; ++j) {
      handle = Write(store, handle, store.Open(handle).length, tail.dtype, tail.elements[j], true);
    }
    context.output().as<int32_t>()[i] = handle;
  }
}

void ListGather::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  ExpectHandle(context);
  const int64_t count = context.has_input(2) ? context.input(2, 1).count() : length;
  ShapePattern pattern = ConstantPattern(context, 1);
  if (count < 0 || !IsComplete(pattern)) return context.SetDynamicOutput(0, context.output().dtype);
  pattern->Insert(0, count);
  context.SetOutput(0, context.output().dtype, *pattern);
}

void ListGather::Run(RunContext& context) const {
  const List& list = OpenAs(context.output().dtype, context);
  Require(length < 0 || length == list.length, "the list has {} elements, expected {}", list.length, length);
  const int64_t count = context.has_input(2) ? context.input(2).count() : list.length;
  const auto element = [&](int64_t i) {
    return ElementAt(list, context.has_input(2) ? context.input(2).IntegerAt(i) : i);
  };
  ShapePattern pattern = PatternOf(context.input(1));
  Merge(list.element_shape, pattern);
  const Shape* merged = nullptr;
  for (int64_t i = 0; i < count; ++i) {
    if (const Shape* shape = element(i).shape; shape != nullptr && shape != merged) Merge(*(merged = shape), pattern);
  }
  Shape shape = Completed(pattern, list);
  shape.Insert(0, count);
  const Tensor& output = OutputOfShape(shape, context);
  const int64_t bytes = shape.Count(1, shape.rank()) * SizeOf(output.dtype);
  for (int64_t i = 0; i < count; ++i) CopyElement(element(i), bytes, output.as<std::byte>() + i * bytes);
}

void ListScatter::Infer(InferContext& context) const {
  InferEdit(context, 2, 3);
  const int64_t rows = RowCount(context.input(1));
  if (!context.has_input(2)) return;
  Require(context.input(2, 1).count() == rows, "it has {} indices for {} rows", context.input(2).count(), rows);
}

void ListScatter::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  const Tensor& value = context.input(1);
  const Rows rows(value, store);
  int32_t handle = HandleOf(context);
  for (int64_t i = 0; i < value.shape[0]; ++i) {
    handle =
        Write(store, handle, context.has_input(2) ? context.input(2).IntegerAt(i) : i, value.dtype, rows[i], grows);
  }
  ReturnHandle(handle, context);
}

void ListConcat::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  ExpectHandle(context);
  context.SetDynamicOutput(0, context.output().dtype);
  context.SetDynamicOutput(1, DType::kI64);
}

void ListConcat::Run(RunContext& context) const {
  const List& list = OpenAs(context.output().dtype, context);
  Shape shape = ConcatPattern(list, PatternOf(context.input(1)));
  auto* lengths = context.AllocateOutput(1, {list.length}).as<int64_t>();
  int64_t total = 0;
  for (int64_t i = 0; i < list.length; ++i) {
    lengths[i] = list.elements[i].shape != nullptr ? (*list.elements[i].shape)[0] : shape[0];
    if (lengths[i] < 0 && context.has_input(2) && i < context.input(2).count())
      lengths[i] = context.input(2).IntegerAt(i);
    Require(lengths[i] >= 0, "element {} is not written, and its first size is not known", i);
    total = CheckedAdd(total, lengths[i]);
  }
  shape[0] = total;
  auto* to = context.AllocateOutput(0, shape).as<std::byte>();
  const int64_t row_bytes = shape.Count(1, shape.rank()) * SizeOf(list.dtype);
  for (int64_t i = 0; i < list.length; to += lengths[i++] * row_bytes) {
    CopyElement(list.elements[i], lengths[i] * row_bytes, to);
  }
}

void ListSplit::Infer(InferContext& context) const {
  InferEdit(context, 3, 3);
  RowCount(context.input(1));
  context.input(2, 1);
}

void ListSplit::Run(RunContext& context) const {
  ListStore& store = StoreOf(context);
  const Tensor& value = context.input(1);
  const Rows rows(value, store);
  int32_t handle = HandleOf(context);
  int64_t row = 0;
  Shape shape = value.shape;
  for (int64_t i = 0; i < context.input(2).count(); ++i, row += shape[0]) {
    shape[0] = context.input(2).IntegerAt(i);
    Require(shape[0] >= 0 && shape[0] <= value.shape[0] - row, "length {} is {}, and {} rows are left", i, shape[0],
            value.shape[0] - row);
    handle = Write(store, handle, i, value.dtype, {store.Keep(shape), rows[row].data}, grows);
  }
  Require(row == value.shape[0], "the lengths add up to {}, expected {}", row, value.shape[0]);
  ReturnHandle(handle, context);
}

void ListAlias::Infer(InferContext& context) const {
  if (context.input(0).dtype == DType::kString) {
    Require(context.input(0).count() == 2, "a handle has shape {}, expected [2]", context.input(0).shape);
    return context.SetOutput(0, DType::kResource, {});
  }
  ExpectHandle(context);
  context.SetOutput(0, DType::kString, {2});
}

void ListAlias::Run(RunContext& context) const {
  const Tensor& input = context.input(0);
  if (input.dtype == DType::kResource) {
    std::fill_n(context.output().as<StringRef>(), 2, context.environment().Intern({input.as<char>(), sizeof(int32_t)}));
    return;
  }
  Require(input.as<StringRef>()->size == sizeof(int32_t), "the strings are not the handle of a list");
  std::memcpy(context.output().data, input.as<StringRef>()->data, sizeof(int32_t));
}

}  // namespace tl
