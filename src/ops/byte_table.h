#pragma once

#include <array>

#include "graph/op.h"

namespace tl {

// Any function from one byte to another. Only a pass makes it.
struct ByteTable {
  static constexpr std::string_view kName = "ByteTable";

  std::array<uint8_t, 256> results{};

  void Infer(InferContext& context) const { context.SetOutput(0, context.output().dtype, context.input(0).shape); }
  void Run(RunContext& context) const {
    const uint8_t* x = context.input(0).as<uint8_t>();
    std::transform(x, x + context.input(0).count(), context.output().as<uint8_t>(),
                   [&](uint8_t byte) { return results[byte]; });
  }
};

}  // namespace tl
