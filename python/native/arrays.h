// NumPy's arrays, through the buffer protocol, so that the module is tied to no version of NumPy.
#pragma once

#include <span>
#include <vector>

#include "objects.h"
#include "tensorling/tensorling.h"

namespace tl::python {

// Holds an array still, and describes it as a tensor.
class Array {
 public:
  // A caller's value for the tensor `name`. It is copied only if it is not dense and aligned. Another type is refused.
  static Array Given(PyObject* value, tl_type type, const char* name);

  // With the type and shape of `like`, which has no strings.
  static Array Empty(const tl_tensor& like);

  static Ref CopyOf(const tl_tensor& tensor);

  const tl_tensor& tensor() const { return tensor_; }
  PyObject* object() const { return object_.get(); }

 private:
  bool Hold(PyObject* array, tl_type type);
  void HoldStrings(PyObject* value, const char* name);

  struct ReleaseView {
    void operator()(Py_buffer* view) const;
  };

  tl_tensor tensor_{};
  Ref object_;
  std::unique_ptr<Py_buffer, ReleaseView> view_;
  std::vector<tl_string> strings_;
};

inline std::span<const int64_t> ShapeOf(const tl_tensor& tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

}  // namespace tl::python
