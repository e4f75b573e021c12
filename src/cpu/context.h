#pragma once

#include "cpu/isa.h"
#include "graph/backend.h"

namespace tl::cpu {

class WeightCache;

// What a fast kernel is chosen and prepared with.
struct Context {
  Isa isa;
  ThreadPool& pool;  // The one that the steps will run on.
  WeightCache& weights;
};

}  // namespace tl::cpu
