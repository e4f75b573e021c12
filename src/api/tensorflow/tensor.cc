#include "api/tensorflow/tensor.h"

#include <cstdlib>
#include <cstring>

#include "base/checked.h"
#include "import/proto/wire.h"

namespace tl::tf_api {
namespace {

static_assert(sizeof(TF_TString) == 24);
constexpr int kTypeBits = 2;

int64_t SizeInBytes(const TensorType& type) {
  return CheckedMul(type.count(), type.dtype == DType::kString ? sizeof(TF_TString) : SizeOf(type.dtype));
}

Shape ShapeOf(const int64_t* dims, int rank) {
  const Shape shape(ArrayOf(dims, rank, "dims"));
  shape.CheckSize();
  return shape;
}

// Without data.
TF_Tensor Described(const TF_DataType& type, const int64_t* dims, int rank, size_t length) {
  TF_Tensor tensor{TypeOf(type), {{tf::DTypeOf(TypeOf(type)), ShapeOf(dims, rank)}}, length};
  Require(std::cmp_greater_equal(length, SizeInBytes(tensor.elements)), "{} takes {} bytes, and is given {}",
          tensor.elements.ToString(), SizeInBytes(tensor.elements), length);
  return tensor;
}

std::span<TF_TString> StringsOf(const TF_Tensor& tensor) {
  return {tensor.elements.as<TF_TString>(), static_cast<size_t>(tensor.elements.count())};
}

void GiveMemory(TF_Tensor& tensor) {
  Tensor& elements = tensor.elements;
  elements.owner = Allocate(CheckedCast<int64_t>(tensor.bytes));
  elements.data = elements.owner.get();
  if (elements.dtype != DType::kString) return;
  std::memset(elements.data, 0, tensor.bytes);
  const auto release = [strings = StringsOf(tensor), block = elements.owner](void*) {
    for (TF_TString& text : strings) TF_StringDealloc(&text);
  };
  elements.owner = {elements.data, release};
}

std::string_view CharactersOf(const TF_TString& text) {
  return {TF_StringGetDataPointer(&text), TF_StringGetSize(&text)};
}

// A string that owns `size` bytes, the first of which are those of `from`. Programs built with upstream's headers
// call free on what this allocates.
bool MakeString(TF_TString& made, std::string_view from, size_t size, size_t capacity) {
  TF_StringInit(&made);
  char* bytes = made.u.smll.str;
  if (capacity <= TF_TString_SmallCapacity) {
    made.u.smll.size = static_cast<uint8_t>(size << kTypeBits);
  } else {
    bytes = capacity <= SIZE_MAX >> kTypeBits ? static_cast<char*>(std::malloc(capacity + 1)) : nullptr;
    if (bytes == nullptr) return false;
    made.u.large = {size << kTypeBits | TF_TSTR_LARGE, capacity, bytes};
  }
  from.copy(bytes, size);
  bytes[size] = '\0';
  return true;
}

}  // namespace

tf::DataType TypeOf(const TF_DataType& type) { return tf::DataTypeOf(NumberOf(type)); }

TF_DataType ToC(tf::DataType type) {
  return static_cast<int>(type) <= TF_FLOAT4_E2M1FN ? static_cast<TF_DataType>(type) : TF_DataType{};
}

tf::PartialShape PartialShapeOf(const int64_t* dims, int rank) {
  if (rank < 0) return std::nullopt;
  const std::span<const int64_t> sizes = ArrayOf(dims, rank, "dims");
  for (const int64_t size : sizes) Require(size >= -1, "a shape has the size {}", size);
  return std::vector(sizes.begin(), sizes.end());
}

TF_Tensor Allocated(tf::DataType type, const Shape& shape) {
  TF_Tensor tensor{type, {{tf::DTypeOf(type), shape}}, 0};
  tensor.bytes = CheckedCast<size_t>(SizeInBytes(tensor.elements));
  GiveMemory(tensor);
  return tensor;
}

TF_Tensor CopyOf(const Tensor& tensor, tf::DataType type) {
  TF_Tensor copy = Allocated(type, tensor.shape);
  if (tensor.dtype != DType::kString) {
    CopyBytes(copy.elements.data, tensor.data, tensor.bytes());
    return copy;
  }
  const StringRef* from = tensor.as<StringRef>();
  for (TF_TString& text : StringsOf(copy)) {
    if (!MakeString(text, from->view(), from->size, from->size)) throw std::bad_alloc();
    ++from;
  }
  return copy;
}

Tensor ViewOf(const TF_Tensor& tensor) {
  if (tensor.elements.dtype != DType::kString) return {tensor.elements, tensor.elements.data};
  Tensor view = Tensor::Allocate(tensor.elements);
  StringRef* to = view.as<StringRef>();
  for (const TF_TString& text : StringsOf(tensor)) *to++ = {TF_StringGetDataPointer(&text), TF_StringGetSize(&text)};
  return view;
}

}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

size_t TF_DataTypeSize(TF_DataType type) {
  if (NumberOf(type) >= TF_FLOAT8_E5M2 && NumberOf(type) <= TF_FLOAT4_E2M1FN) return 1;
  return Answer(nullptr, [&] {
    const DType dtype = tf::DTypeOf(TypeOf(type));
    return dtype == DType::kString || dtype == DType::kResource ? 0 : static_cast<size_t>(SizeOf(dtype));
  });
}

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int num_dims, void* data, size_t length,
                        void (*deallocator)(void* data, size_t length, void* argument), void* argument) {
  return Answer(nullptr, [&] {
    const std::shared_ptr<void> owner(data, [=](void* block) {
      if (deallocator != nullptr) deallocator(block, length, argument);
    });
    const std::string_view bytes = BytesAt(data, length);
    TF_Tensor tensor = Described(type, dims, num_dims, length);
    // Upstream copies in the same cases, and some programs work only because of that.
    tensor.borrowed = length > 0 && (type == TF_STRING || reinterpret_cast<uintptr_t>(data) % kAlignment == 0);
    if (tensor.borrowed) {
      Require(reinterpret_cast<uintptr_t>(data) % alignof(TF_TString) == 0, "the strings are not aligned");
      tensor.elements.data = data;
      tensor.elements.owner = owner;
    } else {
      GiveMemory(tensor);
      bytes.copy(tensor.elements.as<char>(), length);
    }
    return new TF_Tensor(std::move(tensor));
  });
}

TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int num_dims, size_t length) {
  return Answer(nullptr, [&] {
    TF_Tensor tensor = Described(type, dims, num_dims, length);
    GiveMemory(tensor);
    return new TF_Tensor(std::move(tensor));
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor != nullptr && !tensor->borrowed && tensor->elements.owner.use_count() == 1 ? tensor : nullptr;
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) { return tensor != nullptr ? ToC(tensor->type) : TF_DataType{}; }
int TF_NumDims(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->elements.rank() : 0; }
int64_t TF_TensorElementCount(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->elements.count() : 0; }
size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->bytes : 0; }
void* TF_TensorData(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->elements.data : nullptr; }
size_t TF_TensorDefaultAlignment() { return kAlignment; }

int64_t TF_Dim(const TF_Tensor* tensor, int index) {
  return index >= 0 && index < TF_NumDims(tensor) ? tensor->elements.shape[index] : -1;
}

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return reinterpret_cast<uintptr_t>(TF_TensorData(tensor)) % kAlignment == 0;
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  Guard(nullptr, [&] {
    TF_Tensor& self = NotNull(tensor, "tensor");
    self.elements.shape = Described(ToC(self.type), dims, num_dims, self.bytes).elements.shape;
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to, const int64_t* dims, int num_dims,
                          TF_Status* status) {
  Guard(status, [&] {
    TF_Tensor cast = NotNull(from, "from");
    const TensorType wanted{tf::DTypeOf(TypeOf(type)), ShapeOf(dims, num_dims)};
    const bool plain = TF_DataTypeSize(type) > 0 && TF_DataTypeSize(ToC(cast.type)) > 0;
    Require((plain || TypeOf(type) == cast.type) && SizeInBytes(wanted) == SizeInBytes(cast.elements),
            "{} cannot be taken for {}", cast.elements.ToString(), wanted.ToString());
    cast.type = TypeOf(type);
    static_cast<TensorType&>(cast.elements) = wanted;
    NotNull(to, "to") = cast;
  });
}

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status) {
  Guard(status, [&] {
    const std::string_view message = BytesOf(from);
    const Tensor parsed = tf::ParseTensor({std::as_bytes(std::span(message)), nullptr});
    NotNull(to, "to") = CopyOf(parsed, tf::DataTypeOf(proto::IntegerField(message, 1)));
  });
}

// ---- Strings. A null one reads as empty. ----

void TF_StringInit(TF_TString* text) {
  if (text != nullptr) std::memset(text, 0, sizeof(*text));
}

TF_TString_Type TF_StringGetType(const TF_TString* text) {
  return static_cast<TF_TString_Type>(text != nullptr ? text->u.raw.raw[0] & TF_TSTR_TYPE_MASK : 0);
}

size_t TF_StringGetSize(const TF_TString* text) {
  if (text == nullptr) return 0;
  const TF_TString_Type type = TF_StringGetType(text);
  if (type == TF_TSTR_SMALL) return text->u.smll.size >> kTypeBits;
  return (type == TF_TSTR_OFFSET ? text->u.offset.size : text->u.large.size) >> kTypeBits;
}

size_t TF_StringGetCapacity(const TF_TString* text) {
  const TF_TString_Type type = TF_StringGetType(text);
  return type == TF_TSTR_SMALL ? size_t{TF_TString_SmallCapacity} : type == TF_TSTR_LARGE ? text->u.large.cap : 0;
}

const char* TF_StringGetDataPointer(const TF_TString* text) {
  if (text == nullptr) return "";
  switch (TF_StringGetType(text)) {
    case TF_TSTR_SMALL:
      return text->u.smll.str;
    case TF_TSTR_LARGE:
      return text->u.large.ptr;
    case TF_TSTR_OFFSET:
      return reinterpret_cast<const char*>(text) + text->u.offset.offset;
    default:
      return text->u.view.ptr;
  }
}

void TF_StringDealloc(TF_TString* text) {
  if (TF_StringGetType(text) == TF_TSTR_LARGE) std::free(text->u.large.ptr);
  TF_StringInit(text);
}

void TF_StringCopy(TF_TString* to, const char* from, size_t size) {
  if (to == nullptr) return;
  if (from == nullptr) size = 0;
  TF_TString made;
  MakeString(made, {from, size}, size, size);
  TF_StringDealloc(to);
  *to = made;
}

void TF_StringAssignView(TF_TString* to, const char* from, size_t size) {
  TF_StringDealloc(to);
  if (to != nullptr && from != nullptr) to->u.view = {size << kTypeBits | TF_TSTR_VIEW, from};
}

char* Tensorling_StringResize(TF_TString* text, size_t size, size_t capacity) {
  if (text == nullptr) return nullptr;
  capacity = std::max(size, capacity);
  if (TF_StringGetType(text) == TF_TSTR_LARGE && capacity <= text->u.large.cap) {
    text->u.large.size = size << kTypeBits | TF_TSTR_LARGE;
    text->u.large.ptr[size] = '\0';
  } else {
    TF_TString made;
    if (!MakeString(made, CharactersOf(*text), size, capacity)) return nullptr;
    TF_StringDealloc(text);
    *text = made;
  }
  return const_cast<char*>(TF_StringGetDataPointer(text));
}
