#include "ops/checks.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise.h"

namespace tl {
namespace {

constexpr int64_t kMostShown = 64;

Tensor AsDoubles(const Tensor& tensor) {
  const Tensor* const inputs[] = {&tensor};
  const TensorType type{DType::kF64};
  return Evaluate(Cast{}, inputs, {&type, 1})[0];
}

std::string Show(Tensor tensor, int64_t most) {
  if (tensor.dtype == DType::kResource) return "[a handle]";
  const int64_t count = tensor.count();
  tensor.shape = {std::min(count, most)};
  if (tensor.dtype != DType::kString) tensor = AsDoubles(tensor);
  std::string text;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    if (i > 0) text += ' ';
    text += tensor.dtype == DType::kString ? std::string(tensor.as<StringRef>()[i].view())
                                           : fmt::format("{:.9g}", tensor.as<double>()[i]);
  }
  return fmt::format("[{}{}]", text, count > most ? "..." : "");
}

}  // namespace

void Assert::Infer(InferContext& context) const {
  context.ExpectType(0, DType::kBool);
  Require(context.input(0).count() == 1, "its condition has shape {}, expected one bool", context.input(0).shape);
}

void Assert::Run(RunContext& context) const {
  if (*context.input(0).as<uint8_t>() != 0) return;
  std::string text = message;
  for (int i = 1; i < context.input_count(); ++i) {
    text += (i == 1 ? ": " : " ") + Show(context.input(i), shown < 0 ? kMostShown : std::min(shown, kMostShown));
  }
  Invalid("{}", text);
}

void CheckShape::Infer(InferContext& context) const {
  const TensorType& x = context.input(0);
  const auto fits = [](int64_t wanted, int64_t size) { return wanted < 0 || wanted == size; };
  Require(std::ranges::equal(shape, x.shape, fits), "a tensor has shape {}, expected {}", x.shape, shape);
  context.SetOutput(0, x.dtype, x.shape);
}

void CheckFinite::Infer(InferContext& context) const {
  Require(IsFloat(context.input(0).dtype), "its input is {}, expected floats", context.input(0).dtype);
  context.SetOutput(0, context.input(0).dtype, context.input(0).shape);
}

void CheckFinite::Run(RunContext& context) const {
  const Tensor numbers = AsDoubles(context.input(0));
  const double* first = numbers.as<double>();
  Require(std::all_of(first, first + numbers.count(), [](double x) { return std::isfinite(x); }),
          "{}: the tensor has a NaN or an infinity", message);
  CopyWhole(context);
}

}  // namespace tl
