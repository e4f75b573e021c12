#include "arrays.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tl::python {
namespace {

// Looked up at first need, under the GIL, and kept for good.
PyObject* DtypeOf(tl_type type) {
  static std::array<PyObject*, TL_RESOURCE + 1> dtypes{};
  PyObject*& dtype = dtypes.at(type);
  if (dtype == nullptr) dtype = CallPython(Bridge("dtype_of"), "(s)", tl_type_name(type)).release();
  return dtype;
}

PyObject* Cached(PyObject*& place, const char* name) {
  if (place == nullptr) place = Bridge(name).release();
  return place;
}

bool IsArrayOf(PyObject* value, tl_type type) {
  static PyObject* ndarray = nullptr;
  static PyObject* const dtype = PyUnicode_InternFromString("dtype");
  return reinterpret_cast<PyObject*>(Py_TYPE(value)) == Cached(ndarray, "ndarray") &&
         Own(PyObject_GetAttr(value, dtype)).get() == DtypeOf(type);
}

void SetShape(tl_tensor& tensor, const Py_buffer& view) {
  Require(view.ndim <= TL_MAX_RANK, "an array has {} axes, expected at most {}", view.ndim, TL_MAX_RANK);
  tensor.rank = view.ndim;
  std::copy_n(view.shape, view.ndim, tensor.shape);
}

}  // namespace

void Array::ReleaseView::operator()(Py_buffer* view) const {
  PyBuffer_Release(view);
  delete view;
}

// False if the engine cannot use the memory as it is.
bool Array::Hold(PyObject* array, tl_type type) {
  view_.reset(new Py_buffer{});
  Ok(PyObject_GetBuffer(array, view_.get(), PyBUF_STRIDES) == 0);
  object_ = Share(array);
  tensor_ = {.type = type, .data = view_->buf, .bytes = static_cast<size_t>(view_->len)};
  SetShape(tensor_, *view_);
  if (view_->len == 0) tensor_.data = nullptr;  // NumPy leaves an empty array unaligned.
  const size_t alignment = std::min(tl_type_size(type), sizeof(void*));
  return PyBuffer_IsContiguous(view_.get(), 'C') != 0 && reinterpret_cast<uintptr_t>(tensor_.data) % alignment == 0;
}

// The tuple that holds the strings cannot change while the engine reads them.
void Array::HoldStrings(PyObject* value, const char* name) {
  const Ref split = CallPython(Bridge("split_strings"), "OO", value, Text(name).get());
  Hold(PyTuple_GetItem(split.get(), 0), TL_STRING);
  object_ = Share(PyTuple_GetItem(split.get(), 1));
  strings_.resize(PyTuple_Size(object()) + 1);  // Never null.
  for (Py_ssize_t i = 0; i + 1 < std::ssize(strings_); ++i) {
    char* data = nullptr;
    Py_ssize_t size = 0;
    Ok(PyBytes_AsStringAndSize(PyTuple_GetItem(object(), i), &data, &size) == 0);
    strings_[i] = {data, static_cast<size_t>(size)};
  }
  tensor_.data = strings_.data();
  tensor_.bytes = (strings_.size() - 1) * sizeof(tl_string);
}

Array Array::Given(PyObject* value, tl_type type, const char* name) {
  Array array;
  if (type == TL_STRING) {
    array.HoldStrings(value, name);
  } else if (!IsArrayOf(value, type) || !array.Hold(value, type)) {
    const Ref dense = CallPython(Bridge("dense"), "OOO", value, DtypeOf(type), Text(name).get());
    Require(array.Hold(dense.get(), type), "the memory for \"{}\" is not aligned", name);
  }
  return array;
}

Array Array::Empty(const tl_tensor& like) {
  static PyObject* empty = nullptr;
  const Ref shape = Integers(ShapeOf(like));
  const Ref made = Own(PyObject_CallFunctionObjArgs(Cached(empty, "empty"), shape.get(), DtypeOf(like.type), nullptr));
  Array array;
  array.Hold(made.get(), like.type);
  return array;
}

Ref Array::CopyOf(const tl_tensor& tensor) {
  if (tensor.type == TL_STRING) {
    const auto* strings = static_cast<const tl_string*>(tensor.data);
    const Ref items = Tuple(tensor.bytes / sizeof(tl_string), [&](size_t i) {
      return Own(PyBytes_FromStringAndSize(strings[i].data, static_cast<Py_ssize_t>(strings[i].size)));
    });
    const Ref shape = Integers(ShapeOf(tensor));
    return CallPython(Bridge("join_strings"), "OO", shape.get(), items.get());
  }
  Array array = Empty(tensor);
  if (array.tensor_.bytes > 0) std::memcpy(array.tensor_.data, tensor.data, array.tensor_.bytes);
  return std::move(array.object_);
}

}  // namespace tl::python
