// Chooses one of our kernels for an op, from its shape and the GPU's traits alone. Nothing here calls the driver.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "cuda/kernels/params.h"

namespace tl::cuda {

struct GpuTraits {
  int architecture = 0;  // That the loaded kernels were written for: 90 is Hopper.
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_multiprocessor = 0;

  bool has_tf32() const { return architecture >= 80; }
  bool has_clusters() const { return architecture >= 90; }  // and launches that overlap
};

struct Launch {
  std::string kernel;
  std::variant<ConvParams, FilterParams, MapParams, ReduceParams, ResampleParams> params;
  unsigned blocks = 1;
  unsigned threads = kBlockThreads;
  unsigned groups = 1;  // The grid's y.
  unsigned splits = 1;  // The grid's z, and the size of a cluster.
  unsigned shared_bytes = 0;
  double cost = 0;  // An estimate, to compare with the other launches for the same op.
};

// Every way to run `op`; at least one.
std::vector<Launch> Launches(const TldOp& op, const GpuTraits& gpu, bool tf32);
std::vector<Launch> ConvLaunches(const TldConv& op, const GpuTraits& gpu, bool tf32);

// Whether cuDNN is likely to be faster than our kernels.
bool SuitsCudnn(const TldConv& op, const GpuTraits& gpu, bool tf32);

constexpr int32_t CeilDiv(int64_t count, int64_t size) { return static_cast<int32_t>((count + size - 1) / size); }

// Whether whole quads can move as vectors.
template <class... Addresses>
constexpr bool AreAligned(Addresses... addresses) {
  return ((addresses % 16 == 0) && ...);
}

}  // namespace tl::cuda
