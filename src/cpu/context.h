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

  // Float products add their terms in order, with fused rounding, and so give the same bits on every processor.
  bool strict_products = false;
};

}  // namespace tl::cpu
