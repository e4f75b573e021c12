// The tiles and splits that fit a convolution, and what each is likely to cost.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "cuda/launch.h"

namespace tl::cuda {
namespace {

struct Tile {
  int pixels, channels, pixel_warps, channel_warps, stages, resident_blocks;

  int depth_warps() const { return kBlockThreads / 32 / pixel_warps / channel_warps; }

  // The ring of slabs, or the partial sums that later take its place.
  int SharedBytes(int slabs) const {
    return 4 * std::max(std::min(stages, slabs) * (pixels + channels) * kSlab,
                        depth_warps() * pixels * (channels + kSumsPadding));
  }
};

#define TL_TILE(...) Tile{__VA_ARGS__},
constexpr Tile kTiles[] = {TL_CONV_TILES(TL_TILE)};
#undef TL_TILE

ConvParams Describe(const TldConv& op) {
  const TldWindow& window = op.window;
  const TldEpilogue& epilogue = op.epilogue;
  ConvParams params{op};
  params.output_columns = Divisor(window.columns.output);
  params.output_rows = Divisor(window.rows.output);
  params.inputs = Divisor(op.inputs);
  params.kernel_columns = Divisor(window.columns.kernel);
  params.pixels = window.batch * window.rows.output * window.columns.output;
  params.depth = window.rows.kernel * window.columns.kernel * op.inputs;
  params.slabs = CeilDiv(params.depth, kSlab);
  params.aligned_inputs =
      (op.inputs | op.x_pixel_step | op.x_group_step | op.weights_group_step) % 4 == 0 && AreAligned(op.x, op.weights);
  params.aligned_outputs = (op.outputs | op.y_pixel_step | op.y_group_step) % 4 == 0 &&
                           AreAligned(op.y, epilogue.bias, epilogue.residual, epilogue.slope);
  return params;
}

// A linear model of a launch's time in nanoseconds. The prices of its terms are estimates from Hopper's rates and
// latencies, not measurements. TldOp::variant lets a program time every launch, to fit them.
using Terms = std::array<double, 15>;
constexpr Terms kTf32Prices = {0.028, 1.0, 0.1, 30, 0.015, 0.05, 80, 700, 70, 330, 22, 0.12, 200, 0, 0};
constexpr Terms kFp32Prices = {0.16, 0.5, 0.8, 30, 0.015, 0.05, 80, 700, 100, 330, 22, 0.12, 200, 0, 0};

double Cost(const Tile& tile, const Launch& launch, const GpuTraits& gpu, bool tf32) {
  const auto& params = std::get<ConvParams>(launch.params);
  const double splits = launch.splits;
  // A cluster must lie within one group of multiprocessors, so large ones leave some of each group over.
  const double load = splits * launch.blocks * launch.groups / (gpu.multiprocessors * (splits > 2 ? 0.85 : 1));
  const double blocks = std::ceil(load);  // On the busiest multiprocessor.
  const int fitting = gpu.shared_bytes_per_multiprocessor / static_cast<int>(launch.shared_bytes + 1024);
  const double rounds = std::ceil(blocks / std::clamp(fitting, 1, tile.resident_blocks));
  const double slabs = params.slabs_per_split;
  const double area = tile.pixels * tile.channels;
  const double pixels = std::min(tile.pixels, params.pixels);
  const double channels = std::min(tile.channels, params.op.outputs);
  const double split = splits > 1 ? 1 : 0;
  const Terms terms = {
      blocks * slabs * area,                                                                   // Multiplying
      blocks * slabs * (pixels + channels) * (params.aligned_inputs != 0 ? 1 : 2),             // Copying slabs
      blocks * slabs * (tile.pixels * tile.channel_warps + tile.channels * tile.pixel_warps),  // Reading them
      blocks * slabs,                                                                          // Barriers
      blocks * area * tile.depth_warps(),                                                      // Sharing sums
      blocks * pixels * channels / splits,                                                     // Writing them
      blocks,                                                                                  // Starting a block
      rounds,                                                                                  // Waiting for memory
      rounds * slabs,                                                                          // ... and for each slab
      split,                                                                                   // Forming clusters
      split * splits * blocks,                                                                 // Meeting in them
      split * blocks * area,                                                                   // Summing across them
      split * load,                                                                            // Packing them
      load * slabs * (pixels + channels),                                                      // Traffic in L2
      load};  // Crowding the next launch
  return std::inner_product(terms.begin(), terms.end(), (tf32 ? kTf32Prices : kFp32Prices).begin(), 0.0);
}

}  // namespace

std::vector<Launch> ConvLaunches(const TldConv& op, const GpuTraits& gpu, bool tf32) {
  std::vector<Launch> launches;
  ConvParams params = Describe(op);
  for (const Tile& tile : kTiles) {
    const int32_t channel_tiles = CeilDiv(op.outputs, tile.channels);
    const int64_t tiles = int64_t{channel_tiles} * CeilDiv(params.pixels, tile.pixels);
    params.channel_tiles = Divisor(channel_tiles);
    const std::string kernel = fmt::format("conv_{}_{}x{}", tf32 ? "tf32" : "fp32", tile.pixels, tile.channels);
    for (const int splits : {1, 2, 3, 4, 6, 8}) {
      params.slabs_per_split = CeilDiv(params.slabs, splits);
      params.rows_per_split = CeilDiv(tile.pixels, splits);
      const int shared_bytes = tile.SharedBytes(params.slabs_per_split);
      const bool all_work = (splits - 1) * params.slabs_per_split < params.slabs;
      const bool has_room = gpu.has_clusters() && tiles * op.groups * splits <= 6 * gpu.multiprocessors;
      if (shared_bytes > gpu.shared_bytes_per_block || (splits > 1 && !(all_work && has_room))) continue;
      Launch launch{kernel,
                    params,
                    static_cast<unsigned>(tiles),
                    kBlockThreads,
                    static_cast<unsigned>(op.groups),
                    static_cast<unsigned>(splits),
                    static_cast<unsigned>(shared_bytes)};
      launch.cost = Cost(tile, launch, gpu, tf32);
      // Blocks that start early would crowd onto the first idle multiprocessors. Over half the memory keeps them apart.
      if (gpu.has_clusters() && tiles * op.groups * splits <= gpu.multiprocessors) {
        launch.shared_bytes = std::max(shared_bytes, gpu.shared_bytes_per_multiprocessor / 2 + 6144);
      }
      launches.push_back(std::move(launch));
    }
  }
  return launches;
}

bool SuitsCudnn(const TldConv& op, const GpuTraits& gpu, bool tf32) {
  const ConvParams params = Describe(op);
  return tf32 && params.depth >= 128 && 1.0 * params.pixels * params.depth * op.outputs > 4e6 * gpu.multiprocessors;
}

}  // namespace tl::cuda
