// Views of a tensor's elements. They have the members of Eigen's TensorMap that reach elements, and no expressions.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_TYPES_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_TYPES_H_

#include <array>
#include <atomic>
#include <vector>

#include "tensorflow/core/framework/numeric_types.h"
#include "tensorflow/core/platform/logging.h"

namespace tensorling {
namespace compat {

// 53 random bits a call, the same in each run of the program.
inline double NextUniform() {
  static std::atomic<uint64_t> counter(0);
  uint64_t bits = ++counter * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return std::ldexp(static_cast<double>((bits ^ bits >> 31) >> 11), -53);
}

// Braces within braces, kDepth deep.
template <class T, int kDepth>
struct Braces {
  typedef std::initializer_list<typename Braces<T, kDepth - 1>::Type> Type;
};
template <class T>
struct Braces<T, 0> {
  typedef T Type;
};

template <class T, int kRank>
class TensorView {
 public:
  typedef typename std::remove_const<T>::type Scalar;
  typedef std::ptrdiff_t Index;
  typedef std::array<Index, static_cast<size_t>(kRank)> Dimensions;
  enum { NumIndices = kRank, NumDimensions = kRank };

  TensorView(T* data, const Dimensions& dimensions) : data_(data), dimensions_(dimensions) {}
  template <class... Sizes>
  explicit TensorView(T* data, Sizes... sizes) : data_(data), dimensions_{{static_cast<Index>(sizes)...}} {
    static_assert(sizeof...(Sizes) == kRank, "Give one size for each dimension");
  }
  TensorView(const TensorView& other) : data_(other.data_), dimensions_(other.dimensions_) {}
  template <class Mutable, class = typename std::enable_if<std::is_same<const Mutable, T>::value>::type>
  TensorView(const TensorView<Mutable, kRank>& other) : data_(other.data()), dimensions_(other.dimensions()) {}

  // To the real Eigen's TensorMap, which must be row-major.
  template <class Map, class = typename Map::PointerType,
            class = typename std::enable_if<int(Map::NumIndices) == kRank>::type>
  operator Map() const {
    static_assert(int(Map::Layout) == 1, "A tensor is row-major");
    typename Map::Dimensions sizes;
    for (int i = 0; i < kRank; ++i) sizes[static_cast<size_t>(i)] = dimension(i);
    return Map(data_, sizes);
  }

  // As in Eigen, assignment copies the elements.
  const TensorView& operator=(const TensorView& other) const { return CopyElements(other); }
  template <class Other>
  const TensorView& operator=(const TensorView<Other, kRank>& other) const {
    return CopyElements(other);
  }

  T* data() const { return data_; }
  Index rank() const { return kRank; }
  const Dimensions& dimensions() const { return dimensions_; }
  Index dimension(Index i) const { return dimensions_[static_cast<size_t>(i)]; }
  Index size() const {
    Index count = 1;
    for (const Index extent : dimensions_) count *= extent;
    return count;
  }

  // One index counts through all of the elements, whatever the rank.
  T& operator()() const { return *data_; }
  T& operator()(Index i) const { return data_[i]; }
  T& operator[](Index i) const { return data_[i]; }
  T& coeff(Index i) const { return data_[i]; }
  T& coeffRef(Index i) const { return data_[i]; }
  template <class... Rest>
  T& operator()(Index first, Index second, Rest... rest) const {
    static_assert(sizeof...(Rest) + 2 == kRank, "Give one index for each dimension");
    return data_[Offset(first, 1, second, static_cast<Index>(rest)...)];
  }
  template <class Integer>
  T& operator()(const std::array<Integer, static_cast<size_t>(kRank)>& place) const {
    Index offset = 0;
    for (size_t i = 0; i < place.size(); ++i) offset = offset * dimensions_[i] + static_cast<Index>(place[i]);
    return data_[offset];
  }

  const TensorView& setConstant(const Scalar& value) const {
    std::fill_n(data_, size(), value);
    return *this;
  }
  const TensorView& setZero() const { return setConstant(Scalar()); }
  // Reals lie in [0, 1), and integers anywhere in their range.
  const TensorView& setRandom() const {
    for (Index i = 0, count = size(); i < count; ++i) data_[i] = Random(std::is_integral<Scalar>());
    return *this;
  }
  // Elements for which there is no value stay as they are.
  const TensorView& setValues(const typename Braces<Scalar, kRank>::Type& values) const {
    Fill(values, 0, 0);
    return *this;
  }

  // A line for each row, in aligned columns, and an empty line between matrices.
  friend std::ostream& operator<<(std::ostream& out, const TensorView& view) {
    std::vector<std::string> texts;
    size_t width = 0;
    for (Index i = 0, count = view.size(); i < count; ++i) {
      std::ostringstream text;
      text.copyfmt(out);
      Print(text, view(i));
      texts.push_back(text.str());
      width = (std::max)(width, texts.back().size());
    }
    const Index row = kRank > 0 ? view.dimension(kRank - 1) : 1;
    const Index matrix = kRank > 1 ? row * view.dimension(kRank - 2) : row;
    Index i = 0;
    for (const std::string& text : texts) {
      if (i != 0) out << (i % row != 0 ? " " : i % matrix != 0 ? "\n" : "\n\n");
      out << std::string(width - text.size(), ' ') << text;
      ++i;
    }
    return out;
  }

 private:
  Index Offset(Index outer, size_t) const { return outer; }
  template <class... Rest>
  Index Offset(Index outer, size_t axis, Index index, Rest... rest) const {
    return Offset(outer * dimensions_[axis] + index, axis + 1, rest...);
  }

  template <class Other>
  const TensorView& CopyElements(const Other& other) const {
    if (other.dimensions() != dimensions_) Misuse("A view is assigned to one of another shape");
    for (Index i = 0, count = size(); i < count; ++i) data_[i] = other(i);
    return *this;
  }

  void Fill(const Scalar& value, int, Index offset) const { data_[offset] = value; }
  template <class Inner>
  void Fill(const std::initializer_list<Inner>& values, int axis, Index outer) const {
    const Index count = (std::min)(static_cast<Index>(values.size()), dimension(axis));
    for (Index i = 0; i < count; ++i) Fill(values.begin()[i], axis + 1, outer * dimension(axis) + i);
  }

  static Scalar Random(std::false_type) {
    return Scalar(static_cast<float>(std::floor(NextUniform() * 16777216) / 16777216));
  }
  static Scalar Random(std::true_type) {
    if (std::is_same<Scalar, bool>::value) return NextUniform() < 0.5;
    const double range = 4294967296.0;
    return static_cast<Scalar>(static_cast<uint64_t>(NextUniform() * range) << 32 |
                               static_cast<uint64_t>(NextUniform() * range));
  }

  static void Print(std::ostream& out, const Scalar& value) { PrintOperand(out, value); }

  T* data_;
  Dimensions dimensions_;
};

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

template <class T, int kRank = 1, class Index = std::ptrdiff_t>
struct TTypes {
  typedef ::tensorling::compat::TensorView<T, kRank> Tensor, UnalignedTensor;
  typedef ::tensorling::compat::TensorView<const T, kRank> ConstTensor, UnalignedConstTensor;
  typedef ::tensorling::compat::TensorView<T, 0> Scalar, UnalignedScalar;
  typedef ::tensorling::compat::TensorView<const T, 0> ConstScalar, UnalignedConstScalar;
  typedef ::tensorling::compat::TensorView<T, 1> Flat, Vec, UnalignedFlat, UnalignedVec;
  typedef ::tensorling::compat::TensorView<const T, 1> ConstFlat, ConstVec, UnalignedConstFlat, UnalignedConstVec;
  typedef ::tensorling::compat::TensorView<T, 2> Matrix, UnalignedMatrix;
  typedef ::tensorling::compat::TensorView<const T, 2> ConstMatrix, UnalignedConstMatrix;
};

}  // namespace tensorflow

// Programs count on TensorFlow's headers for Eigen's, so they get its core if they have it.
#if defined(__has_include) && !defined(TENSORLING_NO_EIGEN)
#if __has_include(<Eigen/Core>)
#include <Eigen/Core>
#endif
#endif

// Some spell out a view's type: Eigen::TensorMap<Eigen::Tensor<float, 1, Eigen::RowMajor>, Eigen::Aligned>. That is
// TensorView, unless they include the real Eigen::Tensor, which hides these names: see macros.h.
namespace tensorling {
namespace eigen_names {

#ifdef EIGEN_WORLD_VERSION
#define TL_REAL_EIGEN
#else
enum { RowMajor = 1, Unaligned = 0, Aligned = 16 };
typedef compat::Half half;
typedef std::ptrdiff_t DenseIndex;
#endif

template <class T, int kRank, int kLayout, class Index = std::ptrdiff_t>
struct Tensor {
  static_assert(kLayout == 1, "A tensor is row-major");
  typedef compat::TensorView<T, kRank> View;
  Tensor() = delete;  // It only names the type of a view.
};
template <class Plain, int kAlignment = 0>
using TensorMap = typename Plain::View;

}  // namespace eigen_names
}  // namespace tensorling

#ifndef TENSORLING_NO_EIGEN
namespace Eigen {
using namespace ::tensorling::eigen_names;
}
#endif

#endif
