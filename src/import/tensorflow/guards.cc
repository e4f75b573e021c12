#include "import/tensorflow/guards.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ops/control_flow.h"

namespace tl::tf {
namespace {

constexpr size_t kMaxLiterals = 1024;

// A Case that runs `nodes` if `flag` holds. Otherwise its results are scalar zeros, which no live node reads but as
// the flags of inner guards.
Node Branch(std::span<Node> nodes, ValueId flag, FunctionRef<bool(ValueId)> is_read_later, const Graph& outer,
            Module& module) {
  Graph skipped;
  Graph taken;
  Node choice{Case{}, {flag}, {}, nodes.front().label};
  std::map<ValueId, ValueId> inner;
  for (Node& node : nodes) {
    for (ValueId& id : node.inputs) {
      if (id == kNoValue) continue;
      const auto [entry, is_new] = inner.try_emplace(id);
      const Value& value = outer.values[id];
      if (is_new) entry->second = taken.AddValue(value);
      if (is_new && !value.is_constant()) {
        choice.inputs.push_back(id);
        taken.inputs.push_back(entry->second);
        skipped.inputs.push_back(skipped.AddValue(value));
      }
      id = entry->second;
    }
    for (ValueId& id : node.outputs) {
      const Value& value = outer.values[id];
      inner[id] = taken.AddValue(value);
      if (is_read_later(id)) {
        choice.outputs.push_back(id);
        taken.outputs.push_back(inner[id]);
        skipped.outputs.push_back(skipped.AddValue({Tensor::Zeros({value.dtype, {}, value.quantization})}));
      }
      id = inner[id];
    }
    taken.nodes.push_back(std::move(node));
  }
  const auto first = static_cast<int>(module.graphs.size());
  module.graphs.push_back(std::move(skipped));
  module.graphs.push_back(std::move(taken));
  choice.op = Case{{first, first + 1}};
  return choice;
}

}  // namespace

Guard Guard::Never() {
  Guard guard;
  guard.never_ = true;
  return guard;
}

Guard Guard::When(Literal literal) {
  Guard guard;
  guard.literals_ = {literal};
  return guard;
}

void Guard::And(const Guard& other) {
  if (other.always() || *this == other) return;
  std::vector<Literal> both;
  std::ranges::set_union(literals_, other.literals_, std::back_inserter(both));
  Require(both.size() <= kMaxLiterals, "conditions nest more than {} deep", kMaxLiterals);
  literals_ = std::move(both);
  if (never_ || other.never_ || std::ranges::adjacent_find(literals_, {}, &Literal::flag) != literals_.end()) {
    *this = Never();
  }
}

void Guards::Begin(ValueId flag) {
  const size_t next = scope_.graph.nodes().size();
  if (runs_.size() > 1 && runs_.back().first_node == next) runs_.pop_back();
  if (runs_.back().flag != flag) runs_.push_back({next, flag});
  scope_.SetConditional(flag != kNoValue);
}

void Guards::Set(const Guard& guard) { Begin(guard.always() ? kNoValue : FlagOf(guard)); }

ValueId Guards::FlagOf(const Guard& guard) {
  if (const auto found = flags_.find(guard); found != flags_.end()) return found->second;
  Builder& graph = scope_.graph;
  const ValueId resumed = runs_.back().flag;
  Begin(kNoValue);
  ValueId all = guard.literals_.empty() ? graph.Scalar(DType::kBool, guard.always() ? 1 : 0) : kNoValue;
  for (const auto& [flag, value] : guard.literals_) {
    const ValueId holds = value ? flag : graph.Apply(Unary::Kind::kLogicalNot, flag);
    all = all == kNoValue ? holds : graph.Apply(Binary::Kind::kLogicalAnd, all, holds);
  }
  Begin(resumed);
  return flags_[guard] = all;
}

Guard Guards::Either(const Guard& a, const Guard& b) {
  Guard common;
  std::ranges::set_intersection(a.literals_, b.literals_, std::back_inserter(common.literals_));
  std::vector<Guard::Literal> rest;
  std::ranges::set_symmetric_difference(a.literals_, b.literals_, std::back_inserter(rest));
  if (common == a || common == b || (rest.size() == 2 && rest[0].flag == rest[1].flag)) return common;
  Set({});
  const ValueId first = FlagOf(a);
  common.And(Guard::When({scope_.graph.Apply(Binary::Kind::kLogicalOr, first, FlagOf(b))}));
  return common;
}

void Guards::Outline(Graph& graph, Module& module) const {
  if (runs_.size() == 1) return;
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  std::vector<size_t> last_reader(graph.values.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const ValueId id : nodes[i].inputs) {
      if (id != kNoValue) last_reader[id] = i;
    }
  }
  for (const ValueId id : graph.outputs) last_reader[id] = nodes.size();
  for (const auto& [first_node, flag] : runs_) {
    if (flag != kNoValue) last_reader[flag] = nodes.size();
  }
  for (size_t i = 0; i < runs_.size(); ++i) {
    const size_t end = i + 1 < runs_.size() ? runs_[i + 1].first_node : nodes.size();
    const std::span<Node> run = std::span(nodes).first(end).subspan(runs_[i].first_node);
    if (runs_[i].flag == kNoValue || run.empty()) {
      std::ranges::move(run, std::back_inserter(graph.nodes));
    } else {
      const auto is_read_later = [&](ValueId id) { return last_reader[id] >= end; };
      graph.nodes.push_back(Branch(run, runs_[i].flag, is_read_later, graph, module));
    }
  }
}

}  // namespace tl::tf
