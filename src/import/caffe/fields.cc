#include "import/caffe/fields.h"

#include <cmath>
#include <numbers>

#include "base/checked.h"

namespace tl::caffe {
namespace {

using proto::TextNode;

template <class Read>
auto ListOf(const TextNode& message, std::string_view name, const Read& read) {
  std::vector<decltype(read(message))> list;
  for (const TextNode& field : message.fields) {
    if (field.name == name) list.push_back(read(field));
  }
  return list;
}

// A linear congruential generator. The distributions of <random> would give other numbers with each compiler.
class Draws {
 public:
  explicit Draws(uint32_t seed) : state_((seed + uint64_t{1}) * 0x9e3779b97f4a7c15) {}

  float Uniform() {  // In [0, 1).
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<float>(static_cast<int32_t>(state_ >> 40)) * 0x1p-24F;
  }

  float Normal() {
    const float radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi_v<float> * Uniform());
  }

 private:
  uint64_t state_;
};

// The number of inputs or outputs of a unit, by which xavier and msra scale.
float Fan(const Fields& filler, const Shape& shape) {
  const auto without = [&](int axis) {
    return static_cast<float>(shape.count()) / static_cast<float>(axis < shape.rank() ? shape[axis] : 1);
  };
  const std::string_view norm = filler.Text("variance_norm", "FAN_IN");
  return norm == "AVERAGE" ? (without(0) + without(1)) / 2 : without(norm == "FAN_IN" ? 0 : 1);
}

void FillBilinear(const Shape& shape, std::span<float> values) {
  Require(shape.rank() == 4 && shape[2] == shape[3], "a bilinear filler needs square kernels, not the shape {}", shape);
  const int64_t size = shape[3];
  const auto reach = static_cast<float>(CeilDiv(size, 2));
  const float centre = static_cast<float>(size - 1) / (2 * reach);
  const auto weight = [&](int64_t at) { return 1 - std::abs(static_cast<float>(at % size) / reach - centre); };
  for (int64_t i = 0; float& value : values) {
    value = weight(i) * weight(i / size);
    ++i;
  }
}

}  // namespace

const TextNode& Fields::node() const {
  static const TextNode empty;
  return node_ ? *node_ : empty;
}

const TextNode* Fields::Find(std::string_view name) const {
  const TextNode* last = nullptr;
  for (const TextNode& field : node().fields) {
    if (field.name == name) last = &field;
  }
  return last;
}

Fields Fields::Part(const TextNode* field) const {
  Fields part;
  if (field != nullptr) part.node_ = {node_, field};
  return part;
}

int64_t Fields::Integer(std::string_view name, int64_t otherwise) const {
  const TextNode* field = Find(name);
  return field != nullptr ? field->Integer() : otherwise;
}

float Fields::Real(std::string_view name, float otherwise) const {
  const TextNode* field = Find(name);
  return field != nullptr ? static_cast<float>(field->Real()) : otherwise;
}

bool Fields::Bool(std::string_view name, bool otherwise) const {
  const TextNode* field = Find(name);
  return field != nullptr ? field->Bool() : otherwise;
}

std::string_view Fields::Text(std::string_view name, std::string_view otherwise) const {
  const TextNode* field = Find(name);
  return field != nullptr ? field->text : otherwise;
}

Fields Fields::Message(std::string_view name) const { return Part(Find(name)); }

std::vector<int64_t> Fields::Integers(std::string_view name) const {
  return ListOf(node(), name, [](const TextNode& field) { return field.Integer(); });
}

std::vector<float> Fields::Reals(std::string_view name) const {
  return ListOf(node(), name, [](const TextNode& field) { return static_cast<float>(field.Real()); });
}

std::vector<std::string> Fields::Texts(std::string_view name) const {
  return ListOf(node(), name, [](const TextNode& field) { return field.text; });
}

std::vector<Fields> Fields::Messages(std::string_view name) const {
  return ListOf(node(), name, [&](const TextNode& field) { return Part(&field); });
}

void Filler::Check() const { Fill({1, 1, 1, 1}, 0); }

bool Filler::IsZeroOrRandom() const {
  const std::string_view type = fields.Text("type", "constant");
  return type == "constant" ? fields.Real("value", constant) == 0 : type != "bilinear";
}

Tensor Filler::Fill(const Shape& shape, uint32_t seed) const {
  Tensor tensor = Tensor::Allocate({DType::kF32, shape});
  if (tensor.count() == 0) return tensor;
  const std::span values(tensor.as<float>(), static_cast<size_t>(tensor.count()));
  const int64_t rows = shape.rank() > 0 ? shape[0] : 1;
  Draws draws(seed);
  const auto uniform = [&](float low, float high) {
    for (float& value : values) value = low + (high - low) * draws.Uniform();
  };
  const auto normal = [&](float mean, float deviation) {
    for (float& value : values) value = mean + deviation * draws.Normal();
  };

  const std::string_view type = fields.Text("type", "constant");
  if (type == "constant") {
    std::ranges::fill(values, fields.Real("value", constant));
  } else if (type == "uniform") {
    uniform(fields.Real("min"), fields.Real("max", 1));
  } else if (type == "xavier") {
    const float bound = std::sqrt(3 / Fan(fields, shape));
    uniform(-bound, bound);
  } else if (type == "msra") {
    normal(0, std::sqrt(2 / Fan(fields, shape)));
  } else if (type == "gaussian") {
    normal(fields.Real("mean"), fields.Real("std", 1));
    const float kept = static_cast<float>(fields.Integer("sparse", -1)) / static_cast<float>(rows);
    for (float& value : values) value = kept < 0 || draws.Uniform() < kept ? value : 0;
  } else if (type == "positive_unitball") {
    uniform(0x1p-24F, 1);
    const auto width = static_cast<size_t>(tensor.count() / rows);
    for (size_t first = 0; first < values.size(); first += width) {
      float sum = 0;
      for (const float value : values.subspan(first, width)) sum += value;
      for (float& value : values.subspan(first, width)) value /= sum;
    }
  } else if (type == "bilinear") {
    FillBilinear(shape, values);
  } else {
    Unsupported("{}: the filler \"{}\" is unknown", fields.node().Where(), type);
  }
  return tensor;
}

}  // namespace tl::caffe
