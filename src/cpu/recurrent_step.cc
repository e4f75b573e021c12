#include "cpu/backend.h"
#include "cpu/fast_steps.h"
#include "ops/lstm.h"
#include "ops/rnn.h"
#include "ops/traced_lstm.h"

namespace tl::cpu {

bool AccelerateRecurrent(const PlanNode& node, const Context& context, Step& step) {
  const auto compile = [&](const PlanNode& inner) { return CpuBackend(context).Compile({&inner, 1}).at(0); };
  if (const auto* lstm = node.op().As<Lstm>()) {
    step = lstm->Compile(node, compile);
  } else if (const auto* rnn = node.op().As<Rnn>()) {
    step = rnn->Compile(node, compile);
  } else if (const auto* traced = node.op().As<TracedLstm>()) {
    step = traced->Compile(node, compile);
  } else {
    return false;
  }
  return true;
}

}  // namespace tl::cpu
