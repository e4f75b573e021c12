// Shapes. In a partial one a size may be -1, and the rank may be unknown too.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_SHAPE_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_SHAPE_H_

#include "tensorflow/core/framework/tensor.pb.h"
#include "tensorflow/core/framework/types.h"
#include "tensorflow/core/platform/str_util.h"

namespace tensorflow {

struct TensorShapeDim {
  explicit TensorShapeDim(int64 extent) : size(extent) {}
  int64 size;
};

template <class Shape>
class TensorShapeBase {
 public:
  class Iterator {
   public:
    explicit Iterator(const int64* place) : place_(place) {}
    TensorShapeDim operator*() const { return TensorShapeDim(*place_); }
    Iterator& operator++() { return ++place_, *this; }
    bool operator==(Iterator other) const { return place_ == other.place_; }
    bool operator!=(Iterator other) const { return place_ != other.place_; }

   private:
    const int64* place_;
  };

  Iterator begin() const { return Iterator(sizes_.data()); }
  Iterator end() const { return Iterator(sizes_.data() + sizes_.size()); }

  bool unknown_rank() const { return unknown_rank_; }
  int dims() const { return unknown_rank_ ? -1 : static_cast<int>(sizes_.size()); }
  int64 dim_size(int axis) const { return sizes_[Axis(axis, dims())]; }
  const gtl::InlinedVector<int64, 4>& dim_sizes() const { return sizes_; }
  int64 num_elements() const { return count_; }  // -1 if it is not known.
  bool IsFullyDefined() const { return count_ >= 0; }

  void AddDim(int64 size) { Must(AddDimWithStatus(size)); }
  void InsertDim(int axis, int64 size) { Must(InsertDimWithStatus(axis, size)); }
  void set_dim(int axis, int64 size) { Must(Replace(Axis(axis, dims()), 1, &size, 1)); }
  void RemoveDim(int axis) { Must(Replace(Axis(axis, dims()), 1, nullptr, 0)); }
  void RemoveDimRange(int first, int last) {
    if (last > first) Must(Replace(Axis(first, dims()), Axis(last - first, dims() - first + 1), nullptr, 0));
  }
  void RemoveLastDims(int count) { RemoveDimRange(dims() - count, dims()); }
  void AppendShape(const TensorShapeBase& other) {
    Must(Replace(sizes_.size(), 0, other.sizes_.data(), other.sizes_.size()));
  }
  void Clear() { static_cast<Shape&>(*this) = Shape(); }
  Status AddDimWithStatus(int64 size) { return unknown_rank_ ? Status() : Replace(sizes_.size(), 0, &size, 1); }
  Status InsertDimWithStatus(int axis, int64 size) { return Replace(Axis(axis, dims() + 1), 0, &size, 1); }

  void AsProto(TensorShapeProto* proto) const {
    proto->Clear();
    if (unknown_rank_) proto->set_unknown_rank(true);
    for (const int64 size : sizes_) proto->add_dim()->set_size(size);
  }
  TensorShapeProto AsProto() const {
    TensorShapeProto proto;
    AsProto(&proto);
    return proto;
  }

  string DebugString() const {
    if (unknown_rank_) return "<unknown>";
    return "[" + str_util::StringReplace(str_util::Join(sizes_, ","), "-1", "?", true) + "]";
  }
  static string DebugString(const TensorShapeProto& proto) { return Shape(proto).DebugString(); }
  friend std::ostream& operator<<(std::ostream& out, const TensorShapeBase& shape) {
    return out << shape.DebugString();
  }

  static Status BuildTensorShape(gtl::ArraySlice<int64> sizes, Shape* shape) { return shape->Set(sizes); }
  static Status BuildTensorShape(const TensorShapeProto& proto, Shape* shape) { return shape->Set(proto); }
  static Status IsValidShape(const TensorShapeProto& proto) { return Shape().Set(proto); }
  static bool IsValid(const TensorShapeProto& proto) { return IsValidShape(proto).ok(); }
  static int MaxDimensions() { return 254; }

 protected:
  explicit TensorShapeBase(bool unknown) : count_(unknown ? -1 : 1), unknown_rank_(unknown) {}

  static void Must(const Status& status) {
    if (!status.ok()) ::tensorling::compat::Misuse(status.message());
  }

  template <class Sizes>
  Status Set(const Sizes& sizes) {
    return Adopt(gtl::InlinedVector<int64, 4>(sizes.begin(), sizes.end()));
  }
  Status Set(const TensorShapeProto& proto) {
    if (proto.unknown_rank()) {
      if (!Shape::kPartial) return errors::InvalidArgument("A tensor's shape cannot have an unknown rank");
      Clear();
      return Status();
    }
    gtl::InlinedVector<int64, 4> sizes;
    for (const TensorShapeProto::Dim& dim : proto.dim()) sizes.push_back(dim.size());
    return Adopt(std::move(sizes));
  }

 private:
  size_t Axis(int axis, int limit) const {
    if (axis < 0 || axis >= limit) Must(errors::InvalidArgument("The shape ", DebugString(), " has no axis ", axis));
    return static_cast<size_t>(axis);
  }

  Status Replace(size_t start, size_t removed, const int64* added, size_t count) {
    gtl::InlinedVector<int64, 4> sizes(sizes_.data(), sizes_.data() + start);
    sizes.insert(sizes.end(), added, added + count);
    sizes.insert(sizes.end(), sizes_.data() + start + removed, sizes_.data() + sizes_.size());
    return Adopt(std::move(sizes));
  }

  // The product of the sizes that are not 0 must fit too, so that any part of the shape has a count.
  Status Adopt(gtl::InlinedVector<int64, 4>&& sizes) {
    int64 product = 1;
    int64 least = 1;
    for (const int64 size : sizes) {
      if (size < (Shape::kPartial ? -1 : 0) || (size > 1 && product > kint64max / size)) {
        return errors::InvalidArgument("No tensor can have the shape [", str_util::Join(sizes, ","), "]");
      }
      if (size > 0) product *= size;
      least = (std::min)(least, size);
    }
    sizes_.swap(sizes);
    count_ = least > 0 ? product : least;
    unknown_rank_ = false;
    return Status();
  }

  gtl::InlinedVector<int64, 4> sizes_;
  int64 count_;
  bool unknown_rank_;
};

class TensorShape : public TensorShapeBase<TensorShape> {
 public:
  static const bool kPartial = false;

  TensorShape() : TensorShapeBase(false) {}
  TensorShape(std::initializer_list<int64> sizes) : TensorShapeBase(false) { Must(Set(sizes)); }
  template <class Sizes, class = typename std::enable_if<std::is_integral<typename Sizes::value_type>::value>::type>
  explicit TensorShape(const Sizes& sizes) : TensorShapeBase(false) {
    Must(Set(sizes));
  }
  TensorShape(const TensorShapeProto& proto) : TensorShapeBase(false) { Must(Set(proto)); }

  bool IsSameSize(const TensorShape& other) const { return dim_sizes() == other.dim_sizes(); }
  bool operator==(const TensorShape& other) const { return IsSameSize(other); }
  bool operator!=(const TensorShape& other) const { return !IsSameSize(other); }
};

class PartialTensorShape : public TensorShapeBase<PartialTensorShape> {
 public:
  static const bool kPartial = true;

  PartialTensorShape() : TensorShapeBase(true) {}
  PartialTensorShape(std::initializer_list<int64> sizes) : TensorShapeBase(true) { Must(Set(sizes)); }
  template <class Sizes, class = typename std::enable_if<std::is_integral<typename Sizes::value_type>::value>::type>
  explicit PartialTensorShape(const Sizes& sizes) : TensorShapeBase(true) {
    Must(Set(sizes));
  }
  PartialTensorShape(const TensorShapeProto& proto) : TensorShapeBase(true) { Must(Set(proto)); }
  PartialTensorShape(const TensorShape& shape) : TensorShapeBase(true) { Must(Set(shape.dim_sizes())); }

  bool IsIdenticalTo(const PartialTensorShape& other) const {
    return dims() == other.dims() && dim_sizes() == other.dim_sizes();
  }
  bool IsCompatibleWith(const PartialTensorShape& other) const {
    if (unknown_rank() || other.unknown_rank()) return true;
    bool compatible = dims() == other.dims();
    for (int i = 0; compatible && i < dims(); ++i) {
      compatible = dim_size(i) == other.dim_size(i) || dim_size(i) < 0 || other.dim_size(i) < 0;
    }
    return compatible;
  }
  bool AsTensorShape(TensorShape* shape) const {
    if (IsFullyDefined()) *shape = TensorShape(dim_sizes());
    return IsFullyDefined();
  }
};

struct TensorShapeUtils {
  static bool IsScalar(const TensorShape& shape) { return shape.dims() == 0; }
  static bool IsVector(const TensorShape& shape) { return shape.dims() == 1; }
  static bool IsVectorOrHigher(const TensorShape& shape) { return shape.dims() >= 1; }
  static bool IsMatrix(const TensorShape& shape) { return shape.dims() == 2; }
  static bool IsMatrixOrHigher(const TensorShape& shape) { return shape.dims() >= 2; }

  template <class Integer>
  static Status MakeShape(const Integer* sizes, int64 count, TensorShape* shape) {
    return TensorShape::BuildTensorShape(std::vector<int64>(sizes, sizes + count), shape);
  }
  template <class Sizes>
  static Status MakeShape(const Sizes& sizes, TensorShape* shape) {
    return MakeShape(sizes.data(), static_cast<int64>(sizes.size()), shape);
  }
};

}  // namespace tensorflow

#endif
