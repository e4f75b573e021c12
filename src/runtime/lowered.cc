#include "runtime/lowered.h"

#include <algorithm>
#include <cstring>

#include "ops/variable.h"
#include "passes/passes.h"

namespace tl {
namespace {

// Weights may be loaded again now and then. A variable that changes more often than this is state.
constexpr int kMostChanges = 3;

bool CanPin(const Tensor& input) { return input.data != nullptr && !input.on_device && input.count() == 1; }

bool SameElement(const Tensor& a, const Tensor& b) {
  if (a.dtype != b.dtype || a.shape != b.shape) return false;
  if (a.dtype == DType::kString) return a.as<StringRef>()->view() == b.as<StringRef>()->view();
  return std::memcmp(a.data, b.data, static_cast<size_t>(a.bytes())) == 0;
}

// Answers a lowering's questions, and notes the answers.
class Witness final : public Circumstances {
 public:
  Witness(Lowered& notes, std::span<const Tensor> inputs, Resources& resources,
          const std::map<std::string, int>& changes)
      : notes_(notes), inputs_(inputs), resources_(resources), changes_(changes) {}

  const Tensor* Feed(size_t index) override {
    std::optional<Tensor>& noted = notes_.feeds[index];
    if (!noted && CanPin(inputs_[index])) noted = inputs_[index].Clone();
    return noted ? &*noted : nullptr;
  }

  const Tensor* Variable(const std::string& name) override {
    Tensor& noted = notes_.variables[name];
    if (auto* variable = resources_.Find<tl::Variable>(name)) noted = variable->Share();
    return noted.data != nullptr ? &noted : nullptr;
  }

  bool ChangesOften(const std::string& name) override {
    const auto found = changes_.find(name);
    return found != changes_.end() && found->second > kMostChanges;
  }

  void Forget() override {
    notes_.feeds.clear();
    notes_.variables.clear();
  }

  void UseOnce() override { notes_.single_use = true; }

 private:
  Lowered& notes_;
  std::span<const Tensor> inputs_;
  Resources& resources_;
  const std::map<std::string, int>& changes_;
};

}  // namespace

void CheckRunnable(const Module& module) {
  if (module.problems.empty()) return;
  std::string list;
  for (const std::string& problem : module.problems) list += (list.empty() ? "" : "; ") + problem;
  Unsupported("cannot be run: {}", list);
}

std::shared_ptr<const Lowered> Lowered::Make(const Source& source, const Request& request,
                                             std::span<const Tensor> inputs, Resources& resources,
                                             const std::map<std::string, int>& changes) {
  auto lowered = std::make_shared<Lowered>(Lowered{request});
  Witness witness(*lowered, inputs, resources, changes);
  lowered->module = source.Lower(request, witness);
  CheckRunnable(lowered->module);
  Check(lowered->module);
  Optimize(lowered->module);
  return lowered;
}

bool Lowered::SuitsFeeds(std::span<const Tensor> inputs) const {
  return std::ranges::all_of(feeds, [&](const auto& feed) {
    const Tensor& input = inputs[feed.first];
    return feed.second ? CanPin(input) && SameElement(input, *feed.second) : !CanPin(input);
  });
}

bool Lowered::SuitsVariables(const Resources& resources) const {
  return std::ranges::all_of(variables, [&](const auto& noted) {
    const Variable* variable = resources.Find<Variable>(noted.first);
    return variable != nullptr ? variable->Holds(noted.second) : noted.second.data == nullptr;
  });
}

int64_t Lowered::ConstantBytes() const {
  int64_t bytes = 0;
  for (const Graph& graph : module.graphs) {
    for (const Value& value : graph.values) bytes += value.is_constant() ? value.bytes() : 0;
  }
  return bytes;
}

std::shared_ptr<const Lowered> LoweredCache::Get(const Source& source, const Request& request,
                                                 std::span<const Tensor> inputs, Resources& resources,
                                                 const std::map<std::string, int>& changes) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.expired(); });
  for (const auto& entry : entries_) {
    auto known = entry.lock();
    if (known && known->request == request && known->SuitsFeeds(inputs) && known->SuitsVariables(resources))
      return known;
  }
  auto lowered = Lowered::Make(source, request, inputs, resources, changes);
  if (!lowered->single_use) entries_.push_back(lowered);
  return lowered;
}

}  // namespace tl
