#pragma once

#include "graph/op.h"

namespace tl {

// The elementwise functions that networks spend no time in. Each is computed in float64, from one to three inputs of
// one floating-point type, broadcast together.
struct Special {
  static constexpr std::string_view kName = "Special";
  enum class Kind {
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kAsinh,
    kAcosh,
    kAtanh,
    kLogGamma,
    kDigamma,
    kInverseErf,
    kNormalQuantile,
    kBesselI0,
    kBesselI0Scaled,  // By exp(-|x|).
    kBesselI1,
    kBesselI1Scaled,
    // Of two inputs.
    kLowerGamma,  // The regularised incomplete gamma functions, of a and x.
    kUpperGamma,
    kPolygamma,
    kZeta,       // Hurwitz's.
    kNextAfter,  // For float32 and float64.
    // Of three.
    kIncompleteBeta,
  };

  Kind kind = Kind::kTan;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
