#include "objects.h"

#include <exception>

extern "C" void tensorling_take_gil(PyThreadState* state);

namespace tl::python {
namespace {

// Taking the GIL can cost 5 ms if another thread has it.
constexpr std::chrono::milliseconds kSignalInterval{100};

void Raise(PyObject* kind, ErrorCode code, const char* message) {
  try {
    const Ref text = Own(PyUnicode_DecodeUTF8(message, std::ssize(std::string_view(message)), "backslashreplace"));
    const Ref chosen = kind != nullptr ? Share(kind) : CallPython(Bridge("error_class"), "(i)", static_cast<int>(code));
    PyErr_SetObject(chosen.get(), text.get());
  } catch (const Raised&) {
    // That exception stands in its place.
  }
}

}  // namespace

Ref Text(std::string_view text) { return Own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape")); }

std::string TextOf(PyObject* text) {
  if (PyUnicode_Check(text) == 0) {
    PyErr_Format(PyExc_TypeError, "expected a name, which is a str, and got %R", text);
    throw Raised();
  }
  const Ref bytes = Own(PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape"));
  char* data = nullptr;
  Ok(PyBytes_AsStringAndSize(bytes.get(), &data, nullptr) == 0);
  return data;
}

Ref Tuple(size_t size, FunctionRef<Ref(size_t)> item) {
  Ref tuple = Own(PyTuple_New(static_cast<Py_ssize_t>(size)));
  for (size_t i = 0; i < size; ++i) PyTuple_SetItem(tuple.get(), static_cast<Py_ssize_t>(i), item(i).release());
  return tuple;
}

Ref Bridge(const char* name) {
  static PyObject* bridge = nullptr;
  if (bridge == nullptr) bridge = Own(PyImport_ImportModule("tensorling._bridge")).release();
  return Own(PyObject_GetAttrString(bridge, name));
}

PyObject* Answer(FunctionRef<Ref()> body, PyObject* kind) {
  try {
    return body().release();
  } catch (const Raised&) {
    // Python has it already.
  } catch (const Error& error) {
    Raise(kind, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    Raise(kind, ErrorCode::kInternal, error.what());
  }
  return nullptr;
}

Worker::Turn::Turn(Worker& worker) : worker_(worker) {
  if (worker.busy_) {
    PyErr_SetString(PyExc_RuntimeError, "another call is using this object; give each thread its own");
    throw Raised();
  }
  worker.busy_ = true;
}

void Worker::WithoutGil(FunctionRef<void()> body) {
  hears_signals_ = PyThread_get_thread_ident() == main_thread;
  interrupted_ = false;
  next_look_ = {};
  std::exception_ptr failure;
  state_ = PyEval_SaveThread();
  try {
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  tensorling_take_gil(state_);
  if (interrupted_) throw Raised();
  if (failure) std::rethrow_exception(failure);
}

bool Worker::Interrupted() {
  if (!hears_signals_ || interrupted_) return interrupted_;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return false;
  if (next_look_ != decltype(now)()) {
    tensorling_take_gil(state_);
    interrupted_ = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
  }
  next_look_ = now + kSignalInterval;
  return interrupted_;
}

}  // namespace tl::python
