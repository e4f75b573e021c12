// A tensor. Its copies share its elements. Asking for the wrong type or rank throws tensorling::compat::FatalError.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_H_

#include "tensorflow/core/framework/allocator.h"
#include "tensorflow/core/framework/tensor_shape.h"

// Defines a view for both a constant and a mutable tensor.
#define TL_TENSOR_VIEW(head, name, rank, parameters, sizes)                                         \
  head ::tensorling::compat::TensorView<T, static_cast<int>(rank)> name parameters {                \
    return ::tensorling::compat::TensorView<T, static_cast<int>(rank)>(Elements<T>(), sizes);       \
  }                                                                                                 \
  head ::tensorling::compat::TensorView<const T, static_cast<int>(rank)> name parameters const {    \
    return ::tensorling::compat::TensorView<const T, static_cast<int>(rank)>(Elements<T>(), sizes); \
  }
#define TL_OF_TYPE template <class T>
#define TL_OF_RANK template <class T, size_t kRank>
#define TL_OF_RANK_2 template <class T, size_t kRank = 2>
#define TL_OF_RANK_3 template <class T, size_t kRank = 3>

namespace tensorflow {

class Tensor {
 public:
  Tensor() : Tensor(DT_FLOAT) {}
  explicit Tensor(DataType type) : type_(type), shape_({0}), data_(nullptr), handle_(nullptr) {}
  // Numbers are not initialised.
  Tensor(DataType type, const TensorShape& shape) : type_(type), shape_(shape) { Allocate(); }
  Tensor(Allocator*, DataType type, const TensorShape& shape) : Tensor(type, shape) {}
  Tensor(DataType type, const TensorShape& shape, TensorBuffer* buffer)
      : type_(type), shape_(shape), data_(buffer->data()), handle_(nullptr) {
    if (ElementSize() == 0 || buffer->size() / ElementSize() < static_cast<uint64>(NumElements())) {
      ::tensorling::compat::Misuse("The buffer is too small for " + Describe());
    }
    buffer->Ref();
    owner_.reset(buffer, [](TensorBuffer* shared) { shared->Unref(); });
  }

  // Scalars.
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
  explicit Tensor(T value) : Tensor(DataTypeToEnum<T>::v(), TensorShape()) {
    scalar<T>()() = value;
  }
  explicit Tensor(const string& text) : Tensor(DT_STRING, TensorShape()) { scalar<string>()() = text; }
  explicit Tensor(const char* text) : Tensor(string(text)) {}

  static Status BuildTensor(DataType type, const TensorShape& shape, Tensor* tensor) {
    if (Tensor(type).ElementSize() == 0)
      return errors::InvalidArgument("No tensor has the type ", DataTypeString(type));
    *tensor = Tensor(type, shape);
    return Status();
  }

  DataType dtype() const { return type_; }
  const TensorShape& shape() const { return shape_; }
  int dims() const { return shape_.dims(); }
  int64 dim_size(int axis) const { return shape_.dim_size(axis); }
  int64 NumElements() const { return shape_.num_elements(); }
  bool IsSameSize(const Tensor& other) const { return shape_ == other.shape_; }
  bool IsInitialized() const { return true; }
  bool IsAligned() const { return reinterpret_cast<uintptr_t>(data_) % 16 == 0; }
  bool SharesBufferWith(const Tensor& other) const { return owner_ && owner_ == other.owner_; }
  bool RefCountIsOne() const { return owner_.use_count() == 1; }

  void* data() const { return data_; }
  StringPiece tensor_data() const { return StringPiece(static_cast<const char*>(data_), ByteSize()); }
  size_t AllocatedBytes() const { return TotalBytes(); }
  size_t TotalBytes() const {
    size_t bytes = ByteSize();
    for (int64 i = 0; type_ == DT_STRING && i < NumElements(); ++i) bytes += Elements<tstring>()[i].size();
    return bytes;
  }

  // ---- Views, which last as long as the elements ----

  TL_TENSOR_VIEW(TL_OF_TYPE, scalar, 0, (), Reshaped<0>(gtl::ArraySlice<int64>()))
  TL_TENSOR_VIEW(TL_OF_TYPE, vec, 1, (), Sizes<1>())
  TL_TENSOR_VIEW(TL_OF_TYPE, matrix, 2, (), Sizes<2>())
  TL_TENSOR_VIEW(TL_OF_RANK, tensor, kRank, (), Sizes<kRank>())
  TL_TENSOR_VIEW(TL_OF_TYPE, flat, 1, (), NumElements())
  TL_TENSOR_VIEW(TL_OF_TYPE, unaligned_flat, 1, (), NumElements())
  TL_TENSOR_VIEW(TL_OF_RANK, shaped, kRank, (gtl::ArraySlice<int64> sizes), Reshaped<kRank>(sizes))
  TL_TENSOR_VIEW(TL_OF_RANK, unaligned_shaped, kRank, (gtl::ArraySlice<int64> sizes), Reshaped<kRank>(sizes))
  // These keep the last sizes, the first, or those from `first` on. The others join the nearest that is kept.
  TL_TENSOR_VIEW(TL_OF_RANK_2, flat_inner_dims, kRank, (), Joined<kRank>(dims() - static_cast<int>(kRank)))
  TL_TENSOR_VIEW(TL_OF_RANK_2, flat_outer_dims, kRank, (), Joined<kRank>(0))
  TL_TENSOR_VIEW(TL_OF_RANK_3, flat_inner_outer_dims, kRank, (int64 first), Joined<kRank>(first))

  // ---- Tensors that share these elements ----

  // False if the counts of elements differ.
  bool CopyFrom(const Tensor& other, const TensorShape& shape) {
    if (other.NumElements() != shape.num_elements()) return false;
    *this = other.Part(0, other.type_, shape);
    return true;
  }
  Status BitcastFrom(const Tensor& other, DataType type, const TensorShape& shape) {
    const int size = DataTypeSize(type);
    const int64 bytes = static_cast<int64>(other.ByteSize());
    if (size == 0 || other.type_ == DT_STRING || bytes % size != 0 || bytes / size != shape.num_elements()) {
      return errors::InvalidArgument(other.Describe(), " cannot be read as ", DataTypeString(type), " ", shape);
    }
    *this = other.Part(0, type, shape);
    return Status();
  }
  // Of the first axis.
  Tensor Slice(int64 start, int64 limit) const {
    if (start < 0 || limit < start || limit > dim_size(0)) {
      ::tensorling::compat::Misuse(strings::StrCat(Describe(), " has no slice from ", start, " to ", limit));
    }
    TensorShape shape = shape_;
    shape.set_dim(0, limit - start);
    return Part(start == 0 ? 0 : NumElements() / dim_size(0) * start, type_, shape);
  }
  Tensor SubSlice(int64 index) const {
    Tensor row = Slice(index, index + 1);
    row.shape_.RemoveDim(0);
    return row;
  }

  // ---- Messages and text ----

  bool FromProto(const TensorProto& proto) {
    const ::tensorling::compat::Encoded bytes = proto.Encode();
    const TF_Buffer buffer = ::tensorling::compat::BufferOver(bytes);
    Handle result(TF_AllocateTensor(TF_FLOAT, nullptr, 0, sizeof(float)), TF_DeleteTensor);
    const ::tensorling::compat::CallStatus status;
    TF_TensorFromProto(&buffer, result.get(), status);
    if (status.ok()) *this = Tensor(std::move(result));
    return status.ok();
  }
  bool FromProto(Allocator*, const TensorProto& proto) { return FromProto(proto); }
  inline void AsProtoField(TensorProto* proto) const;
  void AsProtoTensorContent(TensorProto* proto) const {
    if (type_ == DT_STRING) return AsProtoField(proto);
    StartProto(proto);
    if (ByteSize() != 0) proto->set_tensor_content(data_, ByteSize());
  }

  // A negative count stands for all.
  inline string SummarizeValue(int64 max_entries) const;
  string DebugString(int max_entries = 3) const {
    return strings::StrCat("Tensor<type: ", DataTypeString(type_), " shape: ", shape_,
                           " values: ", SummarizeValue(max_entries), ">");
  }
  string DeviceSafeDebugString() const {
    return strings::StrCat("Tensor<type: ", DataTypeString(type_), " shape: ", shape_, ">");
  }
  friend std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return out << tensor.DebugString(); }

  // ---- Not in TensorFlow: the same elements in the C API. Only strings are copied, and only on their way here. ----

  typedef std::shared_ptr<TF_Tensor> Handle;
  inline explicit Tensor(Handle handle);
  inline Handle ToHandle() const;

 private:
  template <size_t kRank>
  using Extents = std::array<std::ptrdiff_t, kRank>;

  size_t ElementSize() const { return type_ == DT_STRING ? sizeof(tstring) : static_cast<size_t>(DataTypeSize(type_)); }
  size_t ByteSize() const { return static_cast<size_t>(NumElements()) * ElementSize(); }
  string Describe() const { return strings::StrCat("a tensor of ", DataTypeString(type_), " ", shape_); }
  TL_NORETURN void Refuse(const string& request) const {
    ::tensorling::compat::Misuse("Asked " + Describe() + " for " + request);
  }

  inline void Allocate();
  inline string ElementText(int64 index) const;
  void StartProto(TensorProto* proto) const {
    proto->Clear();
    proto->set_dtype(type_);
    shape_.AsProto(proto->mutable_tensor_shape());
  }

  Tensor Part(int64 first, DataType type, const TensorShape& shape) const {
    Tensor part = *this;
    part.type_ = type;
    part.shape_ = shape;
    part.data_ = static_cast<char*>(data_) + static_cast<size_t>(first) * ElementSize();
    part.handle_ = nullptr;
    return part;
  }

  template <class T>
  T* Elements() const {
    if (type_ != DataTypeToEnum<T>::v()) Refuse("elements of " + DataTypeString(DataTypeToEnum<T>::v()));
    return static_cast<T*>(data_);
  }

  template <size_t kRank>
  Extents<kRank> Sizes() const {
    if (shape_.dim_sizes().size() != kRank) Refuse("a view of rank " + std::to_string(kRank));
    Extents<kRank> extents = Extents<kRank>();
    std::copy_n(shape_.dim_sizes().begin(), kRank, extents.begin());
    return extents;
  }

  template <size_t kRank>
  Extents<kRank> Reshaped(gtl::ArraySlice<int64> sizes) const {
    const TensorShape shape(sizes);
    if (sizes.size() != kRank || shape.num_elements() != NumElements()) {
      Refuse(strings::StrCat("a view of rank ", kRank, " and shape ", shape));
    }
    Extents<kRank> extents = Extents<kRank>();
    std::copy_n(sizes.begin(), kRank, extents.begin());
    return extents;
  }

  template <size_t kRank>
  Extents<kRank> Joined(int64 first) const {
    Extents<kRank> extents;
    extents.fill(1);
    for (int axis = 0; axis < dims(); ++axis) {
      const size_t place = static_cast<size_t>((std::max)(axis - first, int64(0)));
      extents[(std::min)(place, kRank - 1)] *= static_cast<std::ptrdiff_t>(dim_size(axis));
    }
    return extents;
  }

  DataType type_;
  TensorShape shape_;
  std::shared_ptr<void> owner_;
  void* data_;
  TF_Tensor* handle_;  // What `owner_` holds, if that is exactly this tensor.
};

}  // namespace tensorflow

#undef TL_TENSOR_VIEW
#undef TL_OF_TYPE
#undef TL_OF_RANK
#undef TL_OF_RANK_2
#undef TL_OF_RANK_3

#include "tensorflow/core/framework/tensor_inl.h"

#endif
