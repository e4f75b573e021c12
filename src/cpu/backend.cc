#include "cpu/backend.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "cpu/fast_steps.h"
#include "cpu/layer_norm_step.h"
#include "cpu/layers/region.h"
#include "ops/pool.h"

namespace tl::cpu {
namespace {

// Layers of which each is the only reader of the one before.
using Chain = std::vector<LayerPtr>;

class Compiler {
 public:
  Compiler(std::span<const PlanNode> nodes, const Context& context)
      : nodes_(nodes), context_(context), steps_(nodes.size()) {}

  std::vector<Step> Run() {
    // Unpooling puts a value where the largest of a window was, so near a tie the last bit moves it by a pixel.
    const PlanNode* last_choice = nodes_.data();
    for (const PlanNode& node : nodes_) {
      if (node.op().As<MaxPoolWithArgmax>() != nullptr) last_choice = &node;
    }
    for (const PlanNode& node : nodes_) {
      context_.strict_products = &node < last_choice;
      WithContext(node.source->label, [&] { Add(node); });
    }
    for (const Chain& chain : chains_) Cut(chain);
    std::erase_if(steps_, [](const Step& step) { return !step.run; });
    return std::move(steps_);
  }

 private:
  // A fused step stands where its last node stood, so all that it reads is ready.
  Step& StepAt(const PlanNode& node) { return steps_[&node - nodes_.data()]; }

  void Add(const PlanNode& node) {
    if (fused_.contains(&node)) return;
    if (auto norm = LayerNormStep::Find(nodes_.subspan(&node - nodes_.data()), context_)) {
      fused_.insert(norm->nodes.begin(), norm->nodes.end());
      StepAt(*norm->nodes.back()) = std::move(norm->step);
      return;
    }
    const auto is_empty = [](const PlanValue* value) { return value != nullptr && value->count() == 0; };
    if (std::ranges::any_of(node.inputs, is_empty) || std::ranges::any_of(node.outputs, is_empty)) {
      StepAt(node) = PortableStep(node);
      return;
    }
    if (std::optional<Step> step = WinogradStep(node, context_)) {
      StepAt(node) = std::move(*step);
      return;
    }
    // Of two operands that end chains, the later is still in cache.
    const int operand = ChainEndingIn(node.optional_input(1)) > ChainEndingIn(node.optional_input(0)) ? 1 : 0;
    if (const auto chain = ChainEndingIn(node.optional_input(operand)); chain && chains_[*chain].back()->Absorb(node)) {
      open_[node.outputs[0]] = *chain;
      return;
    }
    const LayerPtr layer = MakeLayer(node, operand);
    if (!layer) {
      StepAt(node) = SingleNodeStep(node, context_);
      return;
    }
    std::optional<size_t> chain = ChainEndingIn(layer->input);
    if (!chain || layer->is_dynamic() || chains_[*chain].back()->output_shape != layer->input_shape) {
      chain = chains_.size();
      chains_.emplace_back();
    }
    chains_[*chain].push_back(layer);
    open_[layer->output] = *chain;
  }

  LayerPtr MakeLayer(const PlanNode& node, int preferred_operand) const {
    if (LayerPtr layer = MakeDepthwiseLayer(node, context_)) return layer;
    if (LayerPtr layer = MakeProductLayer(node, context_)) return layer;
    if (LayerPtr layer = MakePointwiseLayer(node, preferred_operand, context_)) return layer;
    return MakePointwiseLayer(node, 1 - preferred_operand, context_);
  }

  std::optional<size_t> ChainEndingIn(const PlanValue* value) const {
    const auto found = open_.find(value);
    if (found == open_.end() || value->uses != 1) return std::nullopt;
    return found->second;
  }

  // Cuts the chain into the regions with the least estimated time in all.
  void Cut(std::span<const LayerPtr> chain) {
    struct Best {
      double cycles = 0;
      size_t begin = 0;  // Of the last region.
      std::optional<Region> last;
    };
    std::vector<Best> best(chain.size() + 1);
    for (size_t end = 1; end <= chain.size(); ++end) {
      for (size_t size = 1; size <= std::min(end, kMostRegionLayers); ++size) {
        Region region(chain.subspan(end - size, size), context_);
        const double cycles = best[end - size].cycles + region.cycles();
        if (size == 1 || cycles <= best[end].cycles) best[end] = {cycles, end - size, std::move(region)};
      }
    }
    for (size_t end = chain.size(); end > 0; end = best[end].begin) {
      const auto layers = chain.subspan(best[end].begin, end - best[end].begin);
      const PlanNode& last = *layers.back()->nodes.back();
      const bool is_lone_pointwise = layers.size() == 1 && layers[0]->in_place;
      StepAt(last) = is_lone_pointwise ? SingleNodeStep(last, context_) : std::move(*best[end].last).ToStep();
    }
  }

  std::span<const PlanNode> nodes_;
  Context context_;
  std::vector<Step> steps_;
  std::unordered_set<const PlanNode*> fused_;
  std::vector<Chain> chains_;
  std::unordered_map<const PlanValue*, size_t> open_;
};

}  // namespace

std::vector<Step> CpuBackend::Compile(std::span<const PlanNode> nodes) { return Compiler(nodes, context_).Run(); }

}  // namespace tl::cpu
