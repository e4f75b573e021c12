// The interpreter behind TensorFlow Lite's C API. Python's API reaches every subgraph by number, which the C API
// cannot, so this uses the class itself.
#include "api/tflite/interpreter.h"

#include <algorithm>
#include <cstring>

#include "arrays.h"
#include "lite_file.h"
#include "types.h"

namespace tl::python {
namespace {

using lite::ModelFile;

std::shared_ptr<const ModelFile> Load(std::string_view source, bool is_path) {
  const std::string origin(is_path ? source : "model in memory");
  return ModelFile::Load(origin,
                         [&] { return is_path ? ReadFile(origin) : Bytes::CopyOf(std::as_bytes(std::span(source))); });
}

// Without its data.
tl_tensor Describe(const TfLiteTensor& tensor) {
  const DType dtype = lite::InfoOf(tensor.type).dtype;
  if (dtype == DType{} || dtype == DType::kResource) Invalid("{} has no form in NumPy", lite::Describe(tensor));
  const Shape shape = lite::ShapeOf(lite::ValuesOf(tensor.dims));
  tl_tensor result{.type = static_cast<tl_type>(dtype), .rank = shape.rank()};
  std::ranges::copy(shape, result.shape);
  return result;
}

void ExpectData(const TfLiteTensor& tensor) {
  const size_t bytes = lite::BytesOf(tensor.type, lite::ValuesOf(tensor.dims));
  if ((tensor.data.data != nullptr || bytes == 0) && tensor.bytes >= bytes) return;
  Invalid(
      "{} has no data: call allocate_tensors() first. A tensor between layers has data only with "
      "experimental_preserve_all_tensors=True",
      lite::Describe(tensor));
}

class Interpreter : public Worker {
 public:
  explicit Interpreter(PyObject* arguments) {
    const char* source = nullptr;
    Py_ssize_t size = 0;
    int is_path = 0, preserve_all = 0;
    TfLiteInterpreterOptions options;
    Parse(arguments, "y#pip", &source, &size, &is_path, &options.threads, &preserve_all);
    WithoutGil([&] {
      try {
        file_ = Load({source, static_cast<size_t>(size)}, is_path != 0);
        outputs_ = file_->subgraphs[0].outputs;
        if (preserve_all != 0) {
          file_ = ModelFile::Load(file_->model->origin(), [&] { return WithAllTensorsAsOutputs(*file_); });
        }
        interpreter_ = std::make_unique<TfLiteInterpreter>(file_, options);
      } catch (const Error& error) {
        Invalid("{}", error.what());  // LiteRT raises a ValueError, whatever the cause.
      }
    });
    interpreter_->SetCancellationFunction([](void* self) { return static_cast<Interpreter*>(self)->Interrupted(); },
                                          this);
  }

  Ref Layout(PyObject* /*unused*/) {
    const std::vector<Signature>& signatures = file_->model->module().signatures;
    const Ref counts = Tuple(file_->subgraphs.size(), [&](size_t i) {  //
      return Own(PyLong_FromSize_t(file_->subgraphs[i].tensors.size()));
    });
    const Ref described = Tuple(signatures.size(), [&](size_t i) {
      const Signature& signature = signatures[i];
      const ModelFile::Subgraph& graph = file_->subgraphs[signature.graph];
      return Own(Py_BuildValue("OiOO", Text(signature.key).get(), signature.graph,
                               Ports(signature.inputs, graph.inputs).get(),
                               Ports(signature.outputs, graph.outputs).get()));
    });
    return Own(PyTuple_Pack(4, counts.get(), Integers(file_->subgraphs[0].inputs).get(), Integers(outputs_).get(),
                            described.get()));
  }

  Ref Details(PyObject* arguments) {
    const Turn turn(*this);
    const auto [tensor, declared] = Find(arguments);
    const Ref scales = Tuple(declared.scales.size(), [&from = declared.scales](size_t i) {  //
      return Own(PyFloat_FromDouble(from[i]));
    });
    return Own(Py_BuildValue("OsOOOOi", Text(declared.name).get(), lite::InfoOf(tensor.type).name,
                             Integers(lite::ValuesOf(tensor.dims)).get(),
                             Integers(lite::ValuesOf(tensor.dims_signature)).get(), scales.get(),
                             Integers(declared.zero_points).get(), declared.scales.empty() ? 0 : declared.axis));
  }

  Ref Storage(PyObject* subgraph) { return StorageDetails(*file_, SubgraphOf(subgraph)); }
  Ref ListOperators(PyObject* /*unused*/) { return Operators(*file_); }

  Ref SetTensor(PyObject* arguments) {
    const Turn turn(*this);
    PyObject* value = nullptr;
    TfLiteTensor& tensor = Find(arguments, &value).first;
    if (tensor.allocation_type == kTfLiteMmapRo) Invalid("{} is a constant", lite::Describe(tensor));
    const tl_tensor wanted = Describe(tensor);
    const Array array = Array::Given(value, wanted.type, tensor.name);
    const tl_tensor& given = array.tensor();
    if (!std::ranges::equal(ShapeOf(given), ShapeOf(wanted))) {
      Invalid("Cannot set tensor: Dimension mismatch. {} is given {}; resize_tensor_input() changes its shape",
              lite::Describe(tensor), Shape(ShapeOf(given)));
    }
    if (given.type == TL_STRING) {
      lite::PackStrings({{DType::kString, Shape(ShapeOf(given))}, given.data}, tensor);
    } else {
      ExpectData(tensor);
      if (given.bytes > 0) std::memmove(tensor.data.data, given.data, given.bytes);
    }
    return None();
  }

  Ref GetTensor(PyObject* arguments) {
    const Turn turn(*this);
    const TfLiteTensor& tensor = Find(arguments).first;
    tl_tensor result = Describe(tensor);
    std::vector<StringRef> strings;
    if (result.type == TL_STRING) {
      lite::UnpackStrings(tensor, strings);
      result.data = strings.data();
      result.bytes = strings.size() * sizeof(StringRef);
    } else {
      ExpectData(tensor);
      result.data = tensor.data.data;
    }
    return Array::CopyOf(result);
  }

  // The buffer protocol then gives this tensor's memory, once.
  Ref Lend(PyObject* arguments) {
    const Turn turn(*this);
    const TfLiteTensor& tensor = Find(arguments).first;
    if (Describe(tensor).type == TL_STRING) Invalid("{} has strings: use get_tensor()", lite::Describe(tensor));
    ExpectData(tensor);
    offered_ = &tensor;
    return None();
  }

  int Export(PyObject* self, Py_buffer* view, int flags) {
    const TfLiteTensor* tensor = std::exchange(offered_, nullptr);
    if (tensor == nullptr) {
      PyErr_SetString(PyExc_BufferError, "no tensor is on offer");
      return -1;
    }
    const auto bytes = static_cast<Py_ssize_t>(lite::BytesOf(tensor->type, lite::ValuesOf(tensor->dims)));
    const int read_only = tensor->allocation_type == kTfLiteMmapRo ? 1 : 0;
    const int status = PyBuffer_FillInfo(view, self, bytes > 0 ? tensor->data.data : this, bytes, read_only, flags);
    if (status == 0) ++views_;
    return status;
  }

  void EndView() { --views_; }

  Ref Resize(PyObject* arguments) {
    int index = 0, strict = 0;
    PyObject *subgraph = nullptr, *shape = nullptr;
    Parse(arguments, "iOO!p", &index, &subgraph, &PyTuple_Type, &shape, &strict);
    std::vector<int> dims(PyTuple_Size(shape));
    for (Py_ssize_t i = 0; i < std::ssize(dims); ++i) Ok(PyArg_Parse(PyTuple_GetItem(shape, i), "i", &dims[i]) != 0);
    const Turn turn(*this);
    ExpectNoViews();
    RunnerOf(subgraph).Resize(index, dims, strict != 0);
    return None();
  }

  Ref Allocate(PyObject* subgraph) { return Work(subgraph, &lite::Runner::Allocate); }
  Ref Invoke(PyObject* subgraph) { return Work(subgraph, &lite::Runner::Invoke); }
  Ref ResetVariables(PyObject* subgraph) { return Work(subgraph, &lite::Runner::ResetVariables); }

 private:
  static Ref Ports(const std::vector<Signature::Port>& ports, const std::vector<int>& tensors) {
    return Tuple(ports.size(), [&](size_t i) {
      return Own(Py_BuildValue("Oi", Text(ports[i].name).get(), tensors[ports[i].position]));
    });
  }

  int SubgraphOf(PyObject* number) const {
    const long index = PyLong_AsLong(number);
    Ok(index != -1 || PyErr_Occurred() == nullptr);
    Require(index >= 0 && index < std::ssize(file_->subgraphs), "there is no subgraph {}: the model has {}", index,
            file_->subgraphs.size());
    return static_cast<int>(index);
  }

  lite::Runner& RunnerOf(PyObject* subgraph) { return interpreter_->RunnerOf(SubgraphOf(subgraph)); }

  // The arguments are a tensor's index, its subgraph's, and perhaps a value.
  std::pair<TfLiteTensor&, const ModelFile::Tensor&> Find(PyObject* arguments, PyObject** value = nullptr) {
    int index = 0;
    PyObject* subgraph = nullptr;
    Parse(arguments, value != nullptr ? "iOO" : "iO", &index, &subgraph, value);
    lite::Runner& runner = RunnerOf(subgraph);
    TfLiteTensor& tensor = runner.context().tensor(index);
    return {tensor, runner.subgraph().tensors[index]};
  }

  void ExpectNoViews() const {
    Require(views_ == 0,
            "There is at least 1 reference to internal data, which this call may move: an array from tensor() is still "
            "alive. Keep the function that tensor() returns, and not its result");
  }

  Ref Work(PyObject* subgraph, void (lite::Runner::*method)(tl::Session&)) {
    const Turn turn(*this);
    ExpectNoViews();
    lite::Runner& runner = RunnerOf(subgraph);
    WithoutGil([&] { (runner.*method)(interpreter_->session()); });
    return None();
  }

  std::shared_ptr<const ModelFile> file_;
  std::vector<int> outputs_;  // Of the main subgraph, as the caller's file has them.
  std::unique_ptr<TfLiteInterpreter> interpreter_;
  const TfLiteTensor* offered_ = nullptr;
  int64_t views_ = 0;
};

using InterpreterBox = Box<Interpreter>;

// LiteRT raises a RuntimeError from the calls that change the interpreter.
template <auto kMethod>
PyObject* Change(PyObject* self, PyObject* arguments) {
  return Answer([&] { return (InterpreterBox::Of(self).*kMethod)(arguments); }, PyExc_RuntimeError);
}

int GetBuffer(PyObject* self, Py_buffer* view, int flags) { return InterpreterBox::Of(self).Export(self, view, flags); }
void ReleaseBuffer(PyObject* self, Py_buffer* /*view*/) { InterpreterBox::Of(self).EndView(); }

PyObject* View(PyObject* self, PyObject* arguments) {
  return Answer([&] {
    InterpreterBox::Of(self).Lend(arguments);
    return Own(PyMemoryView_FromObject(self));
  });
}

}  // namespace

Ref InterpreterType() {
  static PyMethodDef methods[] = {{"layout", InterpreterBox::Call<&Interpreter::Layout>, METH_NOARGS},
                                  {"details", InterpreterBox::Call<&Interpreter::Details>, METH_VARARGS},
                                  {"storage", InterpreterBox::Call<&Interpreter::Storage>, METH_O},
                                  {"operators", InterpreterBox::Call<&Interpreter::ListOperators>, METH_NOARGS},
                                  {"set_tensor", InterpreterBox::Call<&Interpreter::SetTensor>, METH_VARARGS},
                                  {"get_tensor", InterpreterBox::Call<&Interpreter::GetTensor>, METH_VARARGS},
                                  {"view", View, METH_VARARGS},
                                  {"resize", Change<&Interpreter::Resize>, METH_VARARGS},
                                  {"allocate", Change<&Interpreter::Allocate>, METH_O},
                                  {"invoke", Change<&Interpreter::Invoke>, METH_O},
                                  {"reset_variables", Change<&Interpreter::ResetVariables>, METH_O},
                                  {}};
  return InterpreterBox::Type("tensorling._native.Interpreter", methods,
                              {Py_bf_getbuffer, reinterpret_cast<void*>(GetBuffer)},
                              {Py_bf_releasebuffer, reinterpret_cast<void*>(ReleaseBuffer)});
}

}  // namespace tl::python
