#include "import/tensorflow/attr.h"

#include "import/proto/wire.h"

namespace tl::tf {
namespace {

using Kind = Attr::Kind;

constexpr std::string_view kKindNames[] = {"nothing", "a list",  "a string", "an integer",    "a float",   "a bool",
                                           "a type",  "a shape", "a tensor", "a placeholder", "a function"};

// A list numbers its fields as an AttrValue does, but for functions.
constexpr uint32_t kListOfFunctions = 9;

constexpr uint32_t NumberOf(Kind kind) { return static_cast<uint32_t>(kind); }

template <class T, class From, class Convert>
std::vector<T> Map(const std::vector<From>& from, Convert convert) {
  std::vector<T> to;
  to.reserve(from.size());
  for (const From& item : from) to.push_back(convert(item));
  return to;
}

}  // namespace

Attr::Kind Attr::kind() const {
  Kind last = Kind::kNone;
  for (proto::Reader field(proto::View(bytes_)); field.Next();) {
    if (field.number() <= NumberOf(Kind::kFunction)) last = static_cast<Kind>(field.number());
  }
  return last;
}

// The message, once it is known to hold this kind. Old writers leave an empty list out.
std::string_view Attr::Field(Kind expected) const {
  const Kind found = kind();
  Require(found == expected || (found == Kind::kNone && expected == Kind::kList), "an attribute holds {}, expected {}",
          kKindNames[NumberOf(found)], kKindNames[NumberOf(expected)]);
  const bool is_number = expected >= Kind::kInt && expected <= Kind::kType;
  return is_number ? proto::View(bytes_) : proto::TextField(proto::View(bytes_), NumberOf(expected));
}

std::string_view Attr::String() const { return Field(Kind::kString); }
int64_t Attr::Int() const { return proto::IntegerField(Field(Kind::kInt), NumberOf(Kind::kInt)); }
bool Attr::Bool() const { return proto::IntegerField(Field(Kind::kBool), NumberOf(Kind::kBool)) != 0; }
DataType Attr::Type() const { return DataTypeOf(proto::IntegerField(Field(Kind::kType), NumberOf(Kind::kType))); }
PartialShape Attr::Shape() const { return ParseShape(Field(Kind::kShape)); }
Tensor Attr::Tensor() const { return ParseTensor(proto::PartOf(bytes_, Field(Kind::kTensor))); }
std::string_view Attr::Function() const { return proto::TextField(Field(Kind::kFunction), 1); }

float Attr::Float() const {
  float value = 0;
  for (proto::Reader field(Field(Kind::kFloat)); field.Next();) {
    if (field.number() == NumberOf(Kind::kFloat)) value = field.Float();
  }
  return value;
}

std::vector<int64_t> Attr::Ints() const {
  return proto::NumberFields<int64_t>(Field(Kind::kList), NumberOf(Kind::kInt));
}
std::vector<float> Attr::Floats() const {
  return proto::NumberFields<float>(Field(Kind::kList), NumberOf(Kind::kFloat));
}

std::vector<bool> Attr::Bools() const {
  return Map<bool>(proto::NumberFields<int64_t>(Field(Kind::kList), NumberOf(Kind::kBool)),
                   [](int64_t number) { return number != 0; });
}

std::vector<DataType> Attr::Types() const {
  return Map<DataType>(proto::NumberFields<int64_t>(Field(Kind::kList), NumberOf(Kind::kType)),
                       [](int64_t n) { return DataTypeOf(n); });
}

std::vector<std::string> Attr::Strings() const {
  const std::vector<std::string_view> texts = proto::TextFields(Field(Kind::kList), NumberOf(Kind::kString));
  return {texts.begin(), texts.end()};
}

std::vector<PartialShape> Attr::Shapes() const {
  return Map<PartialShape>(proto::TextFields(Field(Kind::kList), NumberOf(Kind::kShape)), ParseShape);
}

std::vector<Tensor> Attr::Tensors() const {
  return Map<tl::Tensor>(proto::TextFields(Field(Kind::kList), NumberOf(Kind::kTensor)),
                         [&](std::string_view message) { return ParseTensor(proto::PartOf(bytes_, message)); });
}

std::vector<std::string> Attr::Functions() const {
  return Map<std::string>(proto::TextFields(Field(Kind::kList), kListOfFunctions),
                          [](std::string_view message) { return std::string(proto::TextField(message, 1)); });
}

}  // namespace tl::tf
