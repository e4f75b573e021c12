#include "import/tensorflow/reach.h"

#include <algorithm>

#include "import/tensorflow/op_table.h"

namespace tl::tf {
namespace {

Role RoleOf(std::string_view op) {
  if (op.starts_with("Ref")) op.remove_prefix(3);
  if (op == "Switch") return Role::kSwitch;
  if (op == "Merge") return Role::kMerge;
  if (op == "Enter") return Role::kEnter;
  if (op == "Exit") return Role::kExit;
  if (op == "NextIteration") return Role::kNextIteration;
  return op == "LoopCond" ? Role::kLoopCond : Role::kPlain;
}

// The node behind a data input, past any Identity, if it has this role.
const Vertex* InputWith(Role role, const Vertex& vertex, size_t input) {
  const Vertex* from = input < vertex.data_count ? vertex.inputs[input].from : nullptr;
  for (int step = 0; step < 8 && from != nullptr && from->def->op == "Identity" && from->data_count == 1; ++step) {
    from = from->inputs[0].from;
  }
  return from != nullptr && from->reached && from->role == role ? from : nullptr;
}

std::vector<std::string> CalledBy(const NodeDef& node) {
  std::vector<std::string> names;
  for (const auto& [name, attr] : node.attrs) {
    if (name.starts_with('_')) continue;
    if (attr.kind() == Attr::Kind::kFunction) names.emplace_back(attr.Function());
    if (name == "branches") std::ranges::copy(attr.Functions(), std::back_inserter(names));
  }
  return names;
}

}  // namespace

const FunctionDef* Library::Find(std::string_view name) {
  if (const auto found = parsed_.find(name); found != parsed_.end()) return &found->second;
  const auto stored = graph_.functions.find(name);
  if (stored == graph_.functions.end()) return nullptr;
  return &parsed_.emplace(stored->first, FunctionDef::Parse(stored->second)).first->second;
}

const FunctionDef& Library::Get(std::string_view name) {
  const FunctionDef* function = Find(name);
  if (function == nullptr) Invalid("there is no function \"{}\"", name);
  return *function;
}

std::string Vertex::Label() const { return fmt::format("node \"{}\" ({})", def->name, def->op); }

Reach::Reach(const NodeSet& nodes, const FunctionDef* function, Library& library, const std::vector<std::string>& feeds,
             const std::vector<std::string>& fetches, const std::vector<std::string>& targets)
    : nodes_(nodes), function_(function), library_(library) {
  for (size_t i = 0; function != nullptr && i < function->arguments.size(); ++i) {
    arguments_[function->arguments[i]] = static_cast<int>(i);
  }
  std::set<Edge> fed;
  for (const std::string& name : feeds) {
    const Edge edge = feeds_.emplace_back(Resolve(name));
    Require(fed.insert(edge).second, "\"{}\" is fed twice", name);
    fed.insert({edge.from, TensorName::kControl});
  }
  for (const std::string& name : fetches) roots_.push_back(Resolve(name));
  for (const std::string& name : targets)
    roots_.push_back({&VertexOf(TensorName::Parse(name).node), TensorName::kControl});

  for (std::vector<Edge> pending = roots_; !pending.empty();) {
    const Edge edge = pending.back();
    pending.pop_back();
    if (edge.from == nullptr || edge.from->reached || fed.contains(edge)) continue;
    Vertex& vertex = *by_node_[edge.from->def];
    vertex.reached = true;
    for (const std::string& name : vertex.def->inputs) {
      try {
        vertex.inputs.push_back(Resolve(name));
      } catch (const Error& error) {
        Fail(error.code(), "{}: {}", vertex.Label(), error.what());
      }
    }
    const auto is_data = [](Edge in) { return in.index != TensorName::kControl; };
    const auto control = std::stable_partition(vertex.inputs.begin(), vertex.inputs.end(), is_data);
    vertex.data_count = control - vertex.inputs.begin();
    pending.insert(pending.end(), vertex.inputs.begin(), vertex.inputs.end());
  }
  FindFrames();
}

Vertex& Reach::VertexOf(std::string_view name) {
  const NodeDef& node = nodes_.Get(name);
  Vertex*& vertex = by_node_[&node];
  if (vertex == nullptr) vertex = &vertices_.emplace_back(Vertex{&node, RoleOf(node.op)});
  return *vertex;
}

Edge Reach::Resolve(std::string_view name) {
  const TensorName tensor = TensorName::Parse(name);
  if (function_ == nullptr) return {&VertexOf(tensor.node), tensor.index};
  const size_t colon = tensor.node.find(':');
  if (colon != std::string_view::npos) {
    const Vertex& vertex = VertexOf(tensor.node.substr(0, colon));
    return {&vertex, FlatIndex(*vertex.def, tensor.node.substr(colon + 1), tensor.index)};
  }
  const auto argument = arguments_.find(tensor.node);
  if (argument == arguments_.end() || (tensor.index == TensorName::kControl && nodes_.Find(tensor.node) != nullptr)) {
    return {&VertexOf(tensor.node), tensor.index};
  }
  return {nullptr, tensor.index == TensorName::kControl ? TensorName::kControl : argument->second};
}

// A function counts within each named output.
int Reach::FlatIndex(const NodeDef& node, std::string_view output, int index) {
  if (const OpDef* op = FindOp(node.op)) {
    size_t first = 0;
    for (const Argument& argument : op->outputs) {
      const size_t count = argument.TypesIn(node).size();
      if (argument.name == output && std::cmp_less(index, count)) return static_cast<int>(first) + index;
      first += count;
    }
  } else if (const FunctionDef* function = library_.Find(node.op)) {
    const auto found = std::ranges::find(function->result_names, output);
    if (found != function->result_names.end()) return static_cast<int>(found - function->result_names.begin());
  } else {
    return index;
  }
  Invalid("node \"{}\" has no output {}:{}", node.name, output, index);
}

// Each variable goes Enter -> Merge -> Switch, and from there to Exit, or through the body to NextIteration and Merge.
void Reach::FindFrames() {
  const auto frame_of = [&](const Vertex& enter) -> Frame& {
    const Attr* name = enter.def->attr("frame_name");
    Require(name != nullptr && enter.data_count == 1, "{}: it needs one input and a frame_name", enter.Label());
    return frames_[std::string(name->String())];
  };
  std::map<const Vertex*, std::pair<Frame*, size_t>> places;  // Of the Merge and Switch of each variable.
  for (const Vertex& vertex : vertices_) {
    if (vertex.reached && vertex.role == Role::kEnter) {
      Frame& frame = frame_of(vertex);
      frame.inputs.insert(frame.inputs.end(), vertex.inputs.begin(), vertex.inputs.end());
      const Attr* is_constant = vertex.def->attr("is_constant");
      if (is_constant != nullptr && is_constant->Bool()) frame.invariants.push_back(&vertex);
    }
    for (size_t side = 0; vertex.role == Role::kMerge && vertex.data_count == 2 && side < 2; ++side) {
      const Vertex* enter = InputWith(Role::kEnter, vertex, side);
      const Vertex* next = InputWith(Role::kNextIteration, vertex, 1 - side);
      if (enter == nullptr || next == nullptr || next->data_count != 1) continue;
      Frame& frame = frame_of(*enter);
      places[&vertex] = {&frame, frame.variables.size()};
      frame.variables.push_back({enter, &vertex, next});
    }
  }
  for (const Vertex& vertex : vertices_) {
    const Vertex* condition = vertex.role == Role::kSwitch ? InputWith(Role::kLoopCond, vertex, 1) : nullptr;
    const auto place = places.find(condition != nullptr ? InputWith(Role::kMerge, vertex, 0) : nullptr);
    if (place == places.end() || condition->data_count != 1) continue;
    const auto [frame, variable] = places[&vertex] = place->second;
    Require(frame->condition == nullptr || frame->condition == condition, "{}: its loop has two conditions",
            vertex.Label());
    frame->condition = condition;
    frame->switches.emplace_back(&vertex, variable);
  }
  for (Vertex& vertex : vertices_) {
    if (!vertex.reached || vertex.role != Role::kExit) continue;
    const auto place = places.find(InputWith(Role::kSwitch, vertex, 0));
    Require(place != places.end(), "{}: it does not leave a well-formed loop", vertex.Label());
    vertex.frame = place->second.first;
    place->second.first->exits.emplace_back(&vertex, place->second.second);
  }
}

std::set<std::string> Reach::UnknownOps() const {
  std::set<std::string> unknown;
  std::set<std::string> seen;
  std::vector<std::string> pending;
  const auto scan = [&](const Reach& reach) {
    for (const Vertex& vertex : reach.vertices_) {
      if (!vertex.reached) continue;
      const std::string& name = vertex.def->op;
      const OpDef* op = FindOp(name);
      if (op != nullptr && op->convert != nullptr) {
        std::ranges::move(CalledBy(*vertex.def), std::back_inserter(pending));
      } else if (library_.Find(name) != nullptr) {
        pending.push_back(name);
      } else {
        unknown.insert(name);
      }
    }
  };
  for (scan(*this); !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (seen.insert(name).second) scan(Reach(library_.Get(name), library_));
  }
  return unknown;
}

}  // namespace tl::tf
