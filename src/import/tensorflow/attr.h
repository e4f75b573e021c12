#pragma once

#include <map>
#include <string>
#include <vector>

#include "import/tensorflow/types.h"

namespace tl::tf {

// An AttrValue. It stays serialised, and is decoded when it is read.
class Attr {
 public:
  // The numbers are those of the fields.
  enum class Kind { kNone, kList, kString, kInt, kFloat, kBool, kType, kShape, kTensor, kPlaceholder, kFunction };

  Attr() = default;
  explicit Attr(Bytes serialized) : bytes_(std::move(serialized)) {}

  const Bytes& bytes() const { return bytes_; }
  Kind kind() const;

  // One of another kind is an Error.
  std::string_view String() const;
  int64_t Int() const;
  float Float() const;
  bool Bool() const;
  DataType Type() const;
  PartialShape Shape() const;
  tl::Tensor Tensor() const;
  std::string_view Function() const;  // Its name.

  std::vector<std::string> Strings() const;
  std::vector<int64_t> Ints() const;
  std::vector<float> Floats() const;
  std::vector<bool> Bools() const;
  std::vector<DataType> Types() const;
  std::vector<PartialShape> Shapes() const;
  std::vector<tl::Tensor> Tensors() const;
  std::vector<std::string> Functions() const;

 private:
  std::string_view Field(Kind expected) const;

  Bytes bytes_;
};

using Attrs = std::map<std::string, Attr, std::less<>>;

}  // namespace tl::tf
