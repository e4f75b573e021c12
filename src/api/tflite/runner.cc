#include "api/tflite/runner.h"

#include <cstring>

#include "import/tflite/graph_builder.h"

namespace tl::lite {

Runner::Runner(const ModelFile& file, int subgraph, const ListedReporter& reporter)
    : subgraph_(subgraph), context_(file, subgraph, reporter) {
  const auto blank = [&](int index) { return Tensor{{InfoOf(context_.tensor(index).type).dtype}}; };
  for (const int index : context_.subgraph().inputs) inputs_.push_back(blank(index));
  for (const int index : context_.subgraph().outputs) destinations_.push_back(blank(index));
  strings_.resize(inputs_.size());
  in_place_.resize(destinations_.size());
}

void Runner::Resize(int tensor, std::span<const int> dims, bool strict) {
  TfLiteTensor& input = context_.tensor(tensor);
  if (std::ranges::count(subgraph().inputs, tensor) == 0)
    Invalid("{} is no input, and cannot be resized", Describe(input));
  const Shape shape = WithContext(Describe(input), [&] { return ShapeOf(dims); });
  const ModelFile::Tensor& declared = subgraph().tensors[tensor];
  const std::vector<int>& allowed = declared.signature.empty() ? declared.dims : declared.signature;
  if (strict && !std::ranges::equal(allowed, dims, [](int want, int got) { return want == -1 || want == got; })) {
    Invalid("{} cannot become {}: the model lets only its variable sizes change", Describe(input), shape);
  }
  if (HasShape(input, shape)) return;
  if (input.allocation_type == kTfLiteMmapRo) Invalid("{} is marked read-only, and cannot be resized", Describe(input));
  Reshape(input, shape);
  allocated_ = false;
}

bool Runner::ShapesAreAsPlanned() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!HasShape(context_.tensor(subgraph().inputs[i]), inputs_[i].shape)) return false;
  }
  return true;
}

void Runner::Allocate(Session& session) {
  if (!allocated_ || !ShapesAreAsPlanned()) {
    ResetVariables(session);
    Plan(session);
    return;
  }
  for (const int index : subgraph().inputs) context_.Provide(index);
  for (const int index : subgraph().outputs) context_.Provide(index);
}

void Runner::Plan(Session& session) {
  allocated_ = false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i].shape = ShapeOf(ValuesOf(context_.tensor(subgraph().inputs[i]).dims));
  }
  const std::vector<std::optional<Shape>> shapes = session.OutputShapes(subgraph_, inputs_);
  for (const int index : subgraph().inputs) context_.Provide(index);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const int index = subgraph().outputs[i];
    TfLiteTensor& output = context_.tensor(index);
    const bool has_other_role = output.is_variable || std::ranges::count(subgraph().inputs, index) > 0;
    in_place_[i] = shapes[i] && !has_other_role && output.type != kTfLiteString;
    if (has_other_role) continue;
    if (shapes[i]) Reshape(output, destinations_[i].shape = *shapes[i]);
    context_.Provide(index);
  }
  ChooseDestinations();
  session.Prepare(subgraph_, inputs_, destinations_);
  allocated_ = true;
}

void Runner::Invoke(Session& session) {
  Require(allocated_, "the tensors are not allocated: call AllocateTensors before the first run and after a resize");
  // Writing strings to a tensor can change its shape.
  for (const int index : subgraph().inputs) FitListToStrings(context_.tensor(index));
  if (!ShapesAreAsPlanned()) Plan(session);
  ReadInputs();
  ChooseDestinations();
  const std::span<const Tensor> results = session.Run(subgraph_, inputs_, destinations_);
  ShowVariables();
  for (size_t i = 0; i < results.size(); ++i) {
    if (destinations_[i].data == nullptr) Publish(subgraph().outputs[i], results[i]);
  }
}

void Runner::ReadInputs() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const int index = subgraph().inputs[i];
    if (inputs_[i].dtype == DType::kString) {
      UnpackStrings(context_.tensor(index), strings_[i]);
      strings_[i].reserve(1);  // Null data would mean that the elements are unknown.
      inputs_[i].data = strings_[i].data();
    } else {
      context_.CheckMemory(index, inputs_[i].bytes());
      if (context_.tensor(index).data.data == nullptr) context_.Provide(index);
      inputs_[i].data = context_.tensor(index).data.data;
    }
  }
}

void Runner::ChooseDestinations() {
  const auto is_private = [&](int index) { return context_.HasPrivateData(index); };
  const bool may_overlap =
      !std::ranges::all_of(subgraph().inputs, is_private) || !std::ranges::all_of(subgraph().outputs, is_private);
  for (size_t i = 0; i < destinations_.size(); ++i) {
    Tensor& destination = destinations_[i];
    destination.data = nullptr;
    if (!in_place_[i]) continue;
    context_.CheckMemory(subgraph().outputs[i], destination.bytes());
    destination.data = context_.tensor(subgraph().outputs[i]).data.data;
    const auto overlaps = [&](const Tensor& input) { return Overlap(input, destination); };
    if (may_overlap && std::ranges::any_of(inputs_, overlaps)) destination.data = nullptr;
  }
}

void Runner::Publish(int index, const Tensor& result) {
  TfLiteTensor& output = context_.tensor(index);
  if (result.dtype != DType::kString) {
    Reshape(output, result.shape);
    context_.Provide(index);
    context_.CheckMemory(index, result.bytes());
    if (output.data.data != result.data)
      std::memmove(output.data.data, result.data, static_cast<size_t>(result.bytes()));
    return;
  }
  const auto input = std::ranges::find(subgraph().inputs, index);
  const bool is_input = input != subgraph().inputs.end();
  if (is_input && inputs_[input - subgraph().inputs.begin()].data == result.data) return;
  if (!OwnsData(output)) {
    output.data.data = nullptr;
    output.allocation_type = kTfLiteDynamic;
  }
  PackStrings(is_input ? result.Clone() : result, output);
}

void Runner::ResetVariables(Session& session) {
  variables_.clear();
  for (const int index : subgraph().variables) {
    const ModelFile::Tensor& declared = subgraph().tensors[index];
    if (InfoOf(declared.type).dtype == DType{} || declared.type == kTfLiteString) continue;
    if (std::ranges::count(subgraph().inputs, index) > 0) continue;
    const Tensor start = Tensor::Allocate({InfoOf(declared.type).dtype, ShapeOf(declared.dims)});
    const int zero = declared.type == kTfLiteInt8 && !declared.zero_points.empty() ? declared.zero_points[0] : 0;
    std::memset(start.data, zero, static_cast<size_t>(start.bytes()));
    Resources& resources = session.resources();
    auto& variable = resources.Get<Variable>(resources.Handle(tflite::VariableTensorName(subgraph_, index)));
    variable.Assign(start);
    variables_.push_back({index, &variable});
  }
  ShowVariables();
}

void Runner::ShowVariables() {
  for (const auto& [index, variable] : variables_) {
    TfLiteTensor& tensor = context_.tensor(index);
    if (OwnsData(tensor)) continue;
    Reshape(tensor, variable->value().shape);
    tensor.data.data = variable->value().data;
  }
}

}  // namespace tl::lite
