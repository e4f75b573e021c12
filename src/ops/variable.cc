#include "ops/variable.h"

namespace tl {
namespace {

struct Variable final : Resource {
  Tensor value;  // `data` is null until it is assigned.
  Buffer buffer;
};

}  // namespace

void ExpectHandle(const InferContext& context) {
  context.ExpectType(0, DType::kResource);
  Require(context.input(0).count() == 1, "input 0 has shape {}, expected one handle", context.input(0).shape);
}

void InternStrings(const Tensor& tensor, Environment& environment) {
  if (tensor.dtype != DType::kString) return;
  for (StringRef& text : std::span(tensor.as<StringRef>(), static_cast<size_t>(tensor.count()))) {
    text = environment.Intern(text.view());
  }
}

void ResourceHandle::Infer(InferContext& context) const {
  context.ExpectInputs(0);
  context.SetOutput(0, DType::kResource, shape);
  Require(shape.count() == 1, "a handle cannot have shape {}", shape);
}

void ResourceHandle::Run(RunContext& context) const {
  *context.output().as<int32_t>() = context.environment().resources().Handle(name);
}

void ReadVariable::Infer(InferContext& context) const {
  context.ExpectInputs(1, 2);
  ExpectHandle(context);
  if (shape) {
    context.SetOutput(0, context.output().dtype, *shape);
  } else {
    context.SetDynamicOutput(0, context.output().dtype);
  }
}

void ReadVariable::Run(RunContext& context) const {
  const Tensor& stored = ResourceOf<Variable>(context).value;
  Require(stored.data != nullptr || context.has_input(1), "the variable is read before it is assigned");
  const Tensor& value = stored.data != nullptr ? stored : context.input(1);
  const Tensor& output = shape ? context.output() : context.AllocateOutput(0, value.shape);
  if (value.dtype != output.dtype || value.count() != output.count()) {
    Invalid("the variable holds {}, expected {}", value.ToString(), output.ToString());
  }
  CopyBytes(output.data, value.data, value.bytes());
  InternStrings(output, context.environment());
}

void AssignVariable::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  ExpectHandle(context);
  Require(context.has_input(1), "input 1 is missing");
}

void AssignVariable::Run(RunContext& context) const {
  auto& variable = ResourceOf<Variable>(context);
  const Tensor& value = context.input(1);
  if (value.dtype == DType::kString) {
    variable.value = value.Clone();
    return;
  }
  variable.value.data = nullptr;  // In case there is no memory.
  variable.value.data = variable.buffer.Reserve(value.bytes());
  variable.value.dtype = value.dtype;
  variable.value.shape = value.shape;
  CopyBytes(variable.value.data, value.data, value.bytes());
}

}  // namespace tl
