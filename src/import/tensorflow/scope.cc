#include "import/tensorflow/scope.h"

#include <algorithm>

#include "ops/variable.h"

namespace tl::tf {

ValueId Scope::AddFeed(const Value& declared, size_t index) {
  const ValueId id = graph.AddInput(declared);
  feeds_[id] = index;
  MarkGiven(id);
  return id;
}

ValueId Scope::Capture(Scope& outer, ValueId id, bool invariant, std::vector<ValueId>& passed) {
  const DType dtype = outer.graph.dtype(id);
  const Resource* resource = invariant ? outer.ResourceOf(id) : nullptr;
  if (resource != nullptr) return Handle(*resource);
  const bool may_settle = invariant && (outer.graph.constant(id) != nullptr || dtype == DType::kBool);
  const std::optional<Tensor> known = may_settle ? outer.Settle(id) : std::nullopt;
  if (!known) passed.push_back(id);
  const ValueId inner = known ? graph.Constant(*known) : graph.AddInput({{{dtype}}});
  if (invariant && outer.IsGiven(id)) MarkGiven(inner);
  return inner;
}

const Node* Scope::Producer(ValueId id) {
  for (; nodes_indexed_ < graph.nodes().size(); ++nodes_indexed_) {
    const std::vector<ValueId>& outputs = graph.nodes()[nodes_indexed_].outputs;
    if (outputs.size() == 1) producers_[outputs[0]] = nodes_indexed_;
  }
  const auto found = producers_.find(id);
  return found != producers_.end() ? &graph.nodes()[found->second] : nullptr;
}

bool Scope::CanSettle(ValueId id, int& budget) {
  if (id == kNoValue || --budget < 0) return false;
  if (graph.constant(id) != nullptr) return true;
  if (feeds_.contains(id)) return variables_.circumstances != nullptr && graph.dtype(id) == DType::kBool;
  const Node* node = Producer(id);
  return node != nullptr && !node->op.traits().stateful &&
         std::ranges::all_of(node->inputs, [&](ValueId input) { return CanSettle(input, budget); });
}

std::optional<Tensor> Scope::Evaluated(ValueId id) {
  if (const Tensor* constant = graph.constant(id)) return *constant;
  if (const auto feed = feeds_.find(id); feed != feeds_.end()) {
    const Tensor* fed = variables_.circumstances->Feed(feed->second);
    return fed != nullptr ? std::optional(*fed) : std::nullopt;
  }
  const Node& node = *Producer(id);
  std::vector<Tensor> inputs;
  for (const ValueId input : node.inputs) {
    const std::optional<Tensor> value = Evaluated(input);
    if (!value) return std::nullopt;
    inputs.push_back(*value);
  }
  std::vector<const Tensor*> pointers(inputs.size());
  std::ranges::transform(inputs, pointers.begin(), [](const Tensor& input) { return &input; });
  const TensorType& type = graph.value(id);
  return Evaluate(node.op, pointers, {&type, 1})[0];
}

std::optional<Tensor> Scope::Settle(ValueId id) {
  int budget = 16;
  const bool is_fed_path =
      feeds_.contains(id) && graph.dtype(id) == DType::kString && variables_.circumstances != nullptr;
  return is_fed_path || CanSettle(id, budget) ? Evaluated(id) : std::nullopt;
}

ValueId Scope::Handle(Resource resource) {
  const ValueId id = graph.Compute(ResourceHandle{resource.name}, {}, DType::kResource);
  resources_[id] = std::move(resource);
  return id;
}

const Scope::Resource* Scope::ResourceOf(ValueId handle) const {
  const auto found = resources_.find(handle);
  return found != resources_.end() ? &found->second : nullptr;
}

ValueId Scope::Read(ValueId handle, DType dtype) {
  const Resource* variable = ResourceOf(handle);
  if (variable == nullptr) return graph.Compute(ReadVariable{}, {handle}, dtype);
  const std::string& name = variable->name;
  if (const auto last = last_written_.find(name); last != last_written_.end() && graph.dtype(last->second) == dtype) {
    return last->second;
  }
  Circumstances* circumstances = variables_.circumstances;
  if (circumstances != nullptr && !variables_.unknown_written && !variables_.written.contains(name) &&
      !circumstances->ChangesOften(name)) {
    variables_.folded.insert(name);
    const Tensor* value = circumstances->Variable(name);
    if (value != nullptr && value->dtype == dtype) return graph.Constant(*value);
  }
  const std::string label = graph.label();
  graph.SetLabel(fmt::format("{}: variable \"{}\"", label, name));
  const ValueId value = graph.Compute(ReadVariable{variable->shape}, {handle}, dtype);
  graph.SetLabel(label);
  return value;
}

void Scope::Write(ValueId handle, ValueId value) {
  if (graph.dtype(value) == DType::kResource)
    Unsupported("a variable that holds a list or a handle is not implemented");
  const Resource* variable = ResourceOf(handle);
  const Tensor* constant = graph.constant(value);
  if (variable != nullptr && constant != nullptr) {
    graph.Emit(AdoptState{variable->name, *constant}, {}, {});
  } else {
    graph.Emit(AssignVariable{}, {handle, value}, {});
  }
  if (variable == nullptr) {
    variables_.unknown_written = true;
    return ForgetWrites();
  }
  variables_.written.insert(variable->name);
  last_written_[variable->name] = value;
  if (conditional_) last_written_.erase(variable->name);
}

}  // namespace tl::tf
