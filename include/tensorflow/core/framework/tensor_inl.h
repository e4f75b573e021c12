// The longer members of Tensor: its memory, and its elements as text and as a message.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_INL_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_INL_H_

#include "tensorflow/core/framework/tensor.h"

namespace tensorling {
namespace compat {

template <class Element, class Field>
void AddValues(const void* elements, int64_t count, Field* field) {
  field->Add(static_cast<const Element*>(elements), static_cast<const Element*>(elements) + count);
}

template <class T>
std::string SummaryOf(const T& value) {
  return PieceOf(value);
}
inline std::string SummaryOf(const tensorflow::tstring& text) { return tensorflow::str_util::CEscape(text); }

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

inline void Tensor::Allocate() {
  data_ = handle_ = nullptr;
  if (ElementSize() == 0) ::tensorling::compat::Misuse("There cannot be " + Describe());
  if (static_cast<uint64>(NumElements()) <= static_cast<size_t>(-1) / 2 / ElementSize()) {
    if (type_ == DT_STRING) {
      const auto texts = std::make_shared<std::vector<tstring>>(static_cast<size_t>(NumElements()));
      owner_ = texts;
      data_ = texts->data();
      return;
    }
    handle_ = TF_AllocateTensor(static_cast<TF_DataType>(type_), shape_.dim_sizes().data(), dims(), ByteSize());
  }
  if (!handle_) ::tensorling::compat::Misuse("There is no room for " + Describe());
  owner_ = Handle(handle_, TF_DeleteTensor);
  data_ = TF_TensorData(handle_);
}

inline Tensor::Tensor(Handle handle)
    : type_(static_cast<DataType>(TF_TensorType(handle.get()))),
      data_(TF_TensorData(handle.get())),
      handle_(handle.get()) {
  gtl::InlinedVector<int64, 4> sizes(static_cast<size_t>(TF_NumDims(handle_)));
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = TF_Dim(handle_, static_cast<int>(i));
  shape_ = TensorShape(sizes);
  if (type_ != DT_STRING) {
    owner_ = std::move(handle);
    return;
  }
  const TF_TString* texts = static_cast<const TF_TString*>(data_);
  Allocate();
  for (int64 i = 0; i < NumElements(); ++i) {
    Elements<tstring>()[i].assign(TF_StringGetDataPointer(texts + i), TF_StringGetSize(texts + i));
  }
}

// Null if the library cannot hold such a tensor.
inline Tensor::Handle Tensor::ToHandle() const {
  if (handle_) return Handle(owner_, handle_);
  struct Loan {
    std::shared_ptr<void> elements;
    std::vector<TF_TString> views;
    static void End(void*, size_t, void* loan) { delete static_cast<Loan*>(loan); }
  };
  std::unique_ptr<Loan> loan(new Loan());
  loan->elements = owner_;
  loan->views.resize(type_ == DT_STRING ? static_cast<size_t>(NumElements()) : 0);
  for (size_t i = 0; i < loan->views.size(); ++i) {
    const tstring& text = Elements<tstring>()[i];
    TF_StringAssignView(&loan->views[i], text.data(), text.size());
  }
  void* const start = type_ == DT_STRING ? loan->views.data() : data_;
  const size_t bytes = type_ == DT_STRING ? loan->views.size() * sizeof(TF_TString) : ByteSize();
  TF_Tensor* const handle = TF_NewTensor(static_cast<TF_DataType>(type_), shape_.dim_sizes().data(), dims(), start,
                                         bytes, Loan::End, loan.release());
  return handle ? Handle(handle, TF_DeleteTensor) : Handle();
}

inline void Tensor::AsProtoField(TensorProto* proto) const {
  using ::tensorling::compat::AddValues;
  StartProto(proto);
  const int64 count = NumElements();
  switch (type_) {
    // clang-format off
    case DT_FLOAT: return AddValues<float>(data_, count, proto->mutable_float_val());
    case DT_DOUBLE: return AddValues<double>(data_, count, proto->mutable_double_val());
    case DT_COMPLEX64: return AddValues<float>(data_, 2 * count, proto->mutable_scomplex_val());
    case DT_COMPLEX128: return AddValues<double>(data_, 2 * count, proto->mutable_dcomplex_val());
    case DT_HALF: case DT_BFLOAT16: return AddValues<uint16>(data_, count, proto->mutable_half_val());
    case DT_BOOL: return AddValues<bool>(data_, count, proto->mutable_bool_val());
    case DT_INT8: case DT_QINT8: return AddValues<int8>(data_, count, proto->mutable_int_val());
    case DT_UINT8: case DT_QUINT8: return AddValues<uint8>(data_, count, proto->mutable_int_val());
    case DT_INT16: case DT_QINT16: return AddValues<int16>(data_, count, proto->mutable_int_val());
    case DT_UINT16: case DT_QUINT16: return AddValues<uint16>(data_, count, proto->mutable_int_val());
    case DT_INT32: case DT_QINT32: return AddValues<int32>(data_, count, proto->mutable_int_val());
    case DT_UINT32: return AddValues<uint32>(data_, count, proto->mutable_uint32_val());
    case DT_INT64: return AddValues<int64>(data_, count, proto->mutable_int64_val());
    case DT_UINT64: return AddValues<uint64>(data_, count, proto->mutable_uint64_val());
    // clang-format on
    default:
      for (int64 i = 0; i < count; ++i) proto->add_string_val(Elements<tstring>()[i]);
  }
}

inline string Tensor::ElementText(int64 index) const {
#define TL_TEXT(kType, Element) \
  if (type_ == kType) return ::tensorling::compat::SummaryOf(static_cast<const Element*>(data_)[index]);
  TL_ELEMENT_TYPES(TL_TEXT)
#undef TL_TEXT
  return "?";
}

// Every axis but the first has brackets, and "..." marks where the text stops short.
inline string Tensor::SummarizeValue(int64 max_entries) const {
  const int64 shown = max_entries < 0 ? NumElements() : (std::min)(max_entries, NumElements());
  const auto rows_starting_at = [this](int64 index) {
    size_t rows = 0;
    for (int axis = dims() - 1; axis > 0 && index % dim_size(axis) == 0; index /= dim_size(axis--)) ++rows;
    return rows;
  };
  string text;
  size_t open = 0;
  for (int64 i = 0; i < shown; ++i) {
    const size_t opened = rows_starting_at(i);
    const size_t closed = rows_starting_at(i + 1);
    text += (opened == 0 && i != 0 ? " " : string(opened, '[')) + ElementText(i) + string(closed, ']');
    open += opened - closed;
  }
  if (open != 0) text += (rows_starting_at(shown) == 0 ? "..." : "") + string(open, ']');
  return shown < NumElements() ? text + "..." : text;
}

}  // namespace tensorflow

#endif
