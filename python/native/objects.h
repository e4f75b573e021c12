// Python's objects, exceptions and GIL, as the rest of the module uses them.
#pragma once

#include <Python.h>

#include <chrono>
#include <memory>
#include <string_view>

#include "base/error.h"
#include "base/function_ref.h"

extern "C" PyObject* tensorling_call(PyObject* function, PyObject* arguments);

namespace tl::python {

// Thrown where Python's exception is already set.
struct Raised {};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Ref = std::unique_ptr<PyObject, Release>;

// Takes what a call to Python returned, which is null if it raised.
inline Ref Own(PyObject* object) {
  if (object == nullptr) throw Raised();
  return Ref(object);
}

inline Ref Share(PyObject* object) { return Ref(Py_NewRef(object)); }
inline Ref None() { return Share(Py_None); }

inline void Ok(bool succeeded) {
  if (!succeeded) throw Raised();
}

template <class... Targets>
void Parse(PyObject* arguments, const char* format, Targets*... targets) {
  Ok(PyArg_ParseTuple(arguments, format, targets...) != 0);
}

// Names in a model may be any bytes. Those that are not UTF-8 go there and back as surrogates, as paths do.
Ref Text(std::string_view text);
std::string TextOf(PyObject* text);

Ref Tuple(size_t size, FunctionRef<Ref(size_t)> item);

template <class Numbers>
Ref Integers(const Numbers& numbers) {
  return Tuple(std::size(numbers), [&](size_t i) { return Own(PyLong_FromLongLong(numbers[i])); });
}

// Calls code that is written in Python. `format` is Py_BuildValue's, for a tuple.
template <class... Arguments>
Ref CallPython(const Ref& function, const char* format, Arguments... arguments) {
  return Own(tensorling_call(function.get(), Own(Py_BuildValue(format, arguments...)).get()));
}

// A function of tensorling._bridge.
Ref Bridge(const char* name);

// Gives Python the result of `body`, or the exception for what it throws. The engine's errors become a `kind`, or else
// the class for their code.
PyObject* Answer(FunctionRef<Ref()> body, PyObject* kind = nullptr);

// A Python object that holds a T.
template <class T>
struct Box {
  PyObject head;
  T* value;

  static T& Of(PyObject* self) { return *reinterpret_cast<Box*>(self)->value; }

  static PyObject* New(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
    return Answer([&] {
      Ref self = Own(PyType_GenericAlloc(type, 0));
      reinterpret_cast<Box*>(self.get())->value = new T(arguments);
      return self;
    });
  }

  static void Delete(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    // One that is busy belongs to a thread that a fork left behind, and may be in any state.
    if (const T* value = reinterpret_cast<Box*>(self)->value; value != nullptr && !value->busy()) delete value;
    PyObject_Free(self);
    Py_DECREF(type);
  }

  template <auto kMethod>
  static PyObject* Call(PyObject* self, PyObject* arguments) {
    return Answer([&] { return (Of(self).*kMethod)(arguments); });
  }

  static Ref Type(const char* name, PyMethodDef* methods, PyType_Slot extra = {}, PyType_Slot second_extra = {}) {
    PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(New)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(Delete)},
                           {Py_tp_methods, methods},
                           extra,
                           second_extra,
                           {}};
    PyType_Spec spec{name, sizeof(Box), 0, Py_TPFLAGS_DEFAULT, slots};
    return Own(PyType_FromSpec(&spec));
  }
};

// The base of an object that one call at a time may use, and that works without the GIL.
class Worker {
 public:
  bool busy() const { return busy_; }

  // Signals are handled on this thread alone.
  static inline unsigned long main_thread = 0;

 protected:
  // Marks the object busy for a call. An Error if it is already.
  class Turn {
   public:
    explicit Turn(Worker& worker);
    ~Turn() { worker_.busy_ = false; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Worker& worker_;
  };

  void WithoutGil(FunctionRef<void()> body);

  // For `body` to call often. Now and then it lets Python handle signals, and is true if a handler has raised.
  bool Interrupted();

 private:
  bool busy_ = false;
  bool hears_signals_ = false;
  bool interrupted_ = false;
  PyThreadState* state_ = nullptr;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace tl::python
