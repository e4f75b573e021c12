#include "runtime/binding.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"

namespace tl {

Binding::Binding(Session& session, const Signature& signature)
    : session_(session),
      signature_(signature),
      graph_(session.graph(signature.graph)),
      destinations_(graph_.outputs.size()),
      outputs_(graph_.outputs.size()),
      output_copies_(graph_.outputs.size()) {
  for (const ValueId id : graph_.inputs) inputs_.push_back(graph_.values[id]);
}

Tensor& Binding::Input(size_t index) { return inputs_[PositionOf(signature_.inputs, index, "input")]; }

const Value& Binding::DeclaredInput(size_t index) const {
  return graph_.values[graph_.inputs[PositionOf(signature_.inputs, index, "input")]];
}

const Value& Binding::DeclaredOutput(size_t index) const {
  return graph_.values[graph_.outputs[PositionOf(signature_.outputs, index, "output")]];
}

void Binding::CheckInput(size_t index, const Tensor& tensor, size_t bytes) const {
  const Value& declared = DeclaredInput(index);
  const std::string& name = signature_.inputs[index].name;
  tensor.shape.CheckSize();
  if (tensor.dtype != declared.dtype) {
    Invalid("input \"{}\" is {} ({} bytes), and is given {} ({} bytes); nothing is converted", name,
            declared.ToString(), declared.bytes(), tensor.ToString(), bytes);
  }
  if (std::cmp_not_equal(tensor.bytes(), bytes)) {
    Invalid("input \"{}\" as {} takes {} bytes, and is given {}", name, tensor.ToString(), tensor.bytes(), bytes);
  }
  Require(tensor.data != nullptr || bytes == 0, "input \"{}\" is given a null pointer", name);
}

void Binding::CheckBorrowed(const Tensor& tensor, std::string_view name) const {
  Require(!tensor.on_device || session_.options().device != Device::kCpu,
          "\"{}\" is given device memory, but the session runs on the CPU", name);
  Require(!tensor.on_device || tensor.dtype != DType::kString, "\"{}\" has strings, which cannot be on a device", name);
  const int64_t alignment = std::min<int64_t>(SizeOf(tensor.dtype) / (IsComplex(tensor.dtype) ? 2 : 1), sizeof(void*));
  Require(reinterpret_cast<uintptr_t>(tensor.data) % alignment == 0, "the memory for \"{}\" is not aligned to {} bytes",
          name, alignment);
}

void Binding::CopyInput(size_t index, const Tensor& tensor, size_t bytes) {
  CheckInput(index, tensor, bytes);
  Require(!tensor.on_device, "input \"{}\" is given device memory to copy; bind it instead",
          signature_.inputs[index].name);
  Tensor& input = Input(index);
  if (input.owner && input.shape == tensor.shape && input.dtype != DType::kString) {
    if (bytes > 0) std::memmove(input.data, tensor.data, bytes);
  } else {
    input = tensor.Clone();
  }
}

void Binding::BorrowInput(size_t index, const Tensor& tensor, size_t bytes) {
  CheckInput(index, tensor, bytes);
  CheckBorrowed(tensor, signature_.inputs[index].name);
  Tensor& input = Input(index);
  // Memory that the session itself handed out may be freed or overwritten under the borrower.
  const auto holds_it = [&](const Tensor& own) { return Overlap(tensor, own); };
  if (input.owner && input.data == tensor.data && input.shape == tensor.shape) return;
  Require(!(input.owner && holds_it(input)), "input \"{}\" cannot borrow its own memory under another shape",
          signature_.inputs[index].name);
  for (size_t i = 0; has_outputs_ && i < outputs_.size(); ++i) {
    Require(destinations_[i].data != nullptr || !holds_it(outputs_[i]),
            "input \"{}\" cannot borrow an output that the next run overwrites; set it instead",
            signature_.inputs[index].name);
  }
  input = bytes == 0 ? Tensor::Allocate(tensor) : tensor;
}

const Tensor& Binding::OwnInput(size_t index) {
  Tensor& input = Input(index);
  if (!input.owner) input = Tensor::Zeros(input);
  return input;
}

void Binding::ResizeInput(size_t index, const Shape& shape) {
  Tensor& input = Input(index);
  shape.CheckSize();
  if (shape != input.shape) input = {{input.dtype, shape, nullptr}};
}

void Binding::BorrowOutput(size_t index, const Tensor& memory, size_t bytes) {
  const Value& declared = DeclaredOutput(index);
  const Signature::Port& port = signature_.outputs[index];
  Tensor destination;
  if (memory.data != nullptr) {
    Require(memory.dtype == declared.dtype, "output \"{}\" is {}, and is given memory for {}", port.name,
            declared.dtype, memory.dtype);
    Require(memory.dtype != DType::kString, "output \"{}\" has strings, which stay with the session", port.name);
    CheckBorrowed(memory, port.name);
    destination = memory;
    destination.shape = {CheckedCast<int64_t>(bytes) / SizeOf(memory.dtype)};
  }
  destinations_[port.position] = destination;
}

void Binding::Prepare() {
  has_outputs_ = false;
  session_.Prepare(signature_.graph, inputs_, destinations_);
}

void Binding::Run() {
  has_outputs_ = false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Tensor& input = inputs_[i];
    const Value& declared = graph_.values[graph_.inputs[i]];
    if (input.data == nullptr && input.count() == 0) input = Tensor::Allocate(input);
    if (input.data == nullptr) {
      const std::string shape =
          declared.any_rank ? " of any shape" : declared.signature.value_or(input.shape).ToString();
      Invalid("input \"{}\", {}{}, has not been given", declared.name, input.dtype, shape);
    }
  }
  for (const Tensor& output : destinations_) {
    for (size_t i = 0; output.data != nullptr && i < inputs_.size(); ++i) {
      Require(!Overlap(inputs_[i], output), "input \"{}\" shares its memory with an output",
              graph_.values[graph_.inputs[i]].name);
    }
  }
  const std::span<const Tensor> results = session_.Run(signature_.graph, inputs_, destinations_);
  for (size_t i = 0; i < results.size(); ++i) {
    // An output must outlast the inputs, which the caller may now replace.
    outputs_[i] = results[i].dtype == DType::kString ? results[i].Clone() : results[i];
    if (results[i].dtype == DType::kString || destinations_[i].data != nullptr) continue;
    const auto is_input = [&](const Tensor& input) { return input.data == results[i].data; };
    if (results[i].on_device || std::ranges::any_of(inputs_, is_input)) {
      outputs_[i].data = output_copies_[i].Reserve(results[i].bytes());
      outputs_[i].on_device = false;
      session_.Copy(results[i], outputs_[i]);
    }
  }
  has_outputs_ = true;
}

const Tensor& Binding::Output(size_t index) const {
  DeclaredOutput(index);
  Require(has_outputs_, "there are no outputs before a run has succeeded");
  return outputs_[signature_.outputs[index].position];
}

}  // namespace tl
