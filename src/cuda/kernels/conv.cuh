// Convolution as an implicit matrix product: y[pixel][channel] = patch[pixel][depth] . weights[channel][depth].
//
// A block makes one tile of y, streaming slabs of the depth through a ring in shared memory. Small layers have too
// few tiles to fill the GPU, so the depth is shared out as well: among the warps of a block, and among the blocks of a
// cluster (the grid's z). Partial sums meet in shared memory in a fixed order, so results never vary.
#pragma once

#include "cuda/kernels/common.cuh"

namespace tl::cuda {

template <int kPixels, int kChannels, int kPixelWarps, int kChannelWarps, int kStages, bool kTf32>
class ConvBlock {
 public:
  __device__ __forceinline__ explicit ConvBlock(const ConvParams& params) : p_(params), shared_(DynamicShared()) {
    int tile = blockIdx.x;
    first_channel_ = Peel(tile, p_.channel_tiles) * kChannels;
    first_pixel_ = tile * kPixels;
    first_slab_ = blockIdx.z * p_.slabs_per_split;
    slabs_ = min(p_.slabs_per_split, p_.slabs - first_slab_);
    x_ = At(p_.op.x) + blockIdx.y * p_.op.x_group_step;
    weights_ = At(p_.op.weights) + blockIdx.y * p_.op.weights_group_step + first_channel_ * p_.depth;
  }

  __device__ __forceinline__ void Run() {
    LocatePatches();
    cursor_ = Seek(DepthAt(0, quad_column()));
    // Weights arrive while the previous layer finishes.
    if (!p_.op.constant_weights) AwaitPredecessor();
    const int primed = min(slabs_, kStages - 1);
#pragma unroll 1
    for (int slab = 0; slab < primed; ++slab) CopyWeights(slab, slab);
    if (first_pixel_ == 0) PrefetchWeights(primed);
    AwaitPredecessor();

#pragma unroll 1
    for (int slab = 0; slab < kStages - 1; ++slab) {
      if (slab < primed) CopyPatches(slab, slab);
      CloseCopyGroup();
    }
    StartFromBias();
    int stage = 0, free_stage = kStages - 1;
#pragma unroll 1
    for (int slab = 0; slab < slabs_; ++slab) {
      AwaitCopies<kStages - 2>();
      if (slab + kStages - 1 < slabs_) {
        CopyPatches(slab + kStages - 1, free_stage);
        CopyWeights(slab + kStages - 1, free_stage);
      }
      CloseCopyGroup();
      Multiply(shared_ + stage * kStageFloats);
      free_stage = stage;
      stage = stage + 1 == kStages ? 0 : stage + 1;
    }
    WriteTile();
  }

 private:
  static constexpr int kDepthWarps = kBlockThreads / 32 / kPixelWarps / kChannelWarps;
  static constexpr int kWarpPixels = kPixels / kPixelWarps, kWarpChannels = kChannels / kChannelWarps;
  static constexpr int kSlabQuads = kSlab / 4, kWarpQuads = kSlabQuads / kDepthWarps;
  static constexpr int kStageFloats = (kPixels + kChannels) * kSlab;
  static constexpr int kCopyRows = kBlockThreads / kSlabQuads;  // rows that the block copies at once
  static constexpr int kPatches = (kPixels + kCopyRows - 1) / kCopyRows;
  static constexpr int kSumsRow = kChannels + kSumsPadding;
  static constexpr int kRowQuads = kChannels / 4, kWriteRows = kBlockThreads / kRowQuads;
  static constexpr int kMaxSplits = 8;

  // Where a thread's row of the tile starts in the input. The corner may lie in the padding.
  struct Patch {
    int offset, top, left;
  };

  // A place along the depth, which needs no division to advance until it leaves its tap.
  struct Cursor {
    uint32_t offset;  // From a patch's corner.
    int channels_left;
    uint32_t inside;  // A bit for each patch whose tap is within the picture.
  };

  // A slab's quads are permuted by row, so that eight rows of one column fall in different banks.
  static __device__ __forceinline__ int Swizzle(int row, int quad) { return row * kSlab + (quad ^ (row % 8)) * 4; }

  static __device__ __forceinline__ int copy_row() { return threadIdx.x / kSlabQuads; }
  static __device__ __forceinline__ int lane() { return threadIdx.x % 32; }
  static __device__ __forceinline__ int warp_channel() { return threadIdx.x / 32 % kChannelWarps * kWarpChannels; }
  static __device__ __forceinline__ int warp_pixel() {
    return threadIdx.x / 32 / kChannelWarps % kPixelWarps * kWarpPixels;
  }
  static __device__ __forceinline__ int depth_warp() {
    return kDepthWarps == 1 ? 0 : threadIdx.x / 32 / kChannelWarps / kPixelWarps;
  }
  __device__ __forceinline__ const float* bias() const { return At(p_.op.epilogue.bias) + blockIdx.y * p_.op.outputs; }

  // The CPU's sums start from the bias too, so a tile that does not share out its depth rounds as they do.
  __device__ __forceinline__ void StartFromBias() {
    if (!p_.op.epilogue.bias || blockIdx.z != 0 || depth_warp() != 0) return;
#pragma unroll
    for (int n = 0; n < kWarpChannels / 4; ++n) {
      const int channel = first_channel_ + warp_channel() + n / 2 * 8 + lane() % 4 * 2 + n % 2;
      const float value = bias()[min(channel, p_.op.outputs - 1)];
#pragma unroll
      for (int m = 0; m < kWarpPixels / 8; ++m) sums_[m / 2][n / 2][m % 2 * 2 + n % 2] = value;
    }
  }

  __device__ __forceinline__ void LocatePatches() {
    const TldWindowAxis &rows = p_.op.window.rows, &columns = p_.op.window.columns;
#pragma unroll
    for (int i = 0; i < kPatches; ++i) {
      int image = first_pixel_ + copy_row() + i * kCopyRows;
      const bool exists = image < p_.pixels;
      const int left = Peel(image, p_.output_columns) * columns.stride - columns.pad_before;
      const int top = Peel(image, p_.output_rows) * rows.stride - rows.pad_before;
      const uint32_t pixel = (static_cast<uint32_t>(image) * rows.input + top) * columns.input + left;
      patches_[i] = {static_cast<int>(pixel * p_.op.x_pixel_step), exists ? top : rows.input, left};
    }
  }

  __device__ __forceinline__ Cursor Seek(int depth) const {
    const TldWindowAxis &rows = p_.op.window.rows, &columns = p_.op.window.columns;
    int tap = depth;
    const int channel = Peel(tap, p_.inputs);
    const int right = Peel(tap, p_.kernel_columns) * columns.dilation, down = tap * rows.dilation;
    const int height = depth < p_.depth ? rows.input : 0;
    Cursor cursor{(static_cast<uint32_t>(down) * columns.input + right) * p_.op.x_pixel_step + channel,
                  p_.op.inputs - channel, 0};
#pragma unroll
    for (int i = 0; i < kPatches; ++i) {
      cursor.inside |= (Inside(patches_[i].top + down, height) & Inside(patches_[i].left + right, columns.input)) << i;
    }
    return cursor;
  }

  template <int kFloats>
  __device__ __forceinline__ void CopyPatchPieces(float* to, const Cursor& cursor) const {
#pragma unroll
    for (int i = 0; i < kPatches; ++i) {
      StartCopy<kFloats>(to + i * kCopyRows * kSlab, x_ + (patches_[i].offset + cursor.offset), cursor.inside >> i & 1);
    }
  }

  template <int kFloats>
  __device__ __forceinline__ void CopyWeightPieces(float* to, int depth) const {
    const int channels = depth < p_.depth ? p_.op.outputs - first_channel_ : 0;
#pragma unroll
    for (int i = 0; i < kChannels; i += kCopyRows) {
      const int row = copy_row() + i;
      StartCopy<kFloats>(to + (kPixels + i) * kSlab, weights_ + (static_cast<uint32_t>(row) * p_.depth + depth),
                         row < channels);
    }
  }

  // A thread's share of a slab's row is one quad, or if that would be unaligned, four scattered floats.
  static __device__ __forceinline__ int quad_column() { return threadIdx.x % kSlabQuads * 4; }
  __device__ __forceinline__ int DepthAt(int slab, int column) const { return (first_slab_ + slab) * kSlab + column; }
  __device__ __forceinline__ float* PlaceOf(int stage, int column) const {
    return shared_ + stage * kStageFloats + Swizzle(copy_row(), column / 4) + column % 4;
  }

  // Slabs must come in order.
  __device__ __forceinline__ void CopyPatches(int slab, int stage) {
    if (kPixels < kCopyRows && copy_row() >= kPixels) return;
    if (p_.aligned_inputs) {
      if (cursor_.channels_left <= 0) cursor_ = Seek(DepthAt(slab, quad_column()));
      CopyPatchPieces<4>(PlaceOf(stage, quad_column()), cursor_);
      cursor_.offset += kSlab;
      cursor_.channels_left -= kSlab;
      return;
    }
#pragma unroll 1
    for (int column = threadIdx.x % kSlabQuads; column < kSlab; column += kSlabQuads) {
      CopyPatchPieces<1>(PlaceOf(stage, column), Seek(DepthAt(slab, column)));
    }
  }

  __device__ __forceinline__ void CopyWeights(int slab, int stage) const {
    if (kChannels < kCopyRows && copy_row() >= kChannels) return;
    if (p_.aligned_inputs) return CopyWeightPieces<4>(PlaceOf(stage, quad_column()), DepthAt(slab, quad_column()));
#pragma unroll 1
    for (int column = threadIdx.x % kSlabQuads; column < kSlab; column += kSlabQuads) {
      CopyWeightPieces<1>(PlaceOf(stage, column), DepthAt(slab, column));
    }
  }

  __device__ __forceinline__ void PrefetchWeights(int first_slab) const {
    const int row = threadIdx.x % kChannels;
    if (first_channel_ + row >= p_.op.outputs) return;
    if (p_.op.epilogue.bias && threadIdx.x < kChannels) PrefetchToL2(bias() + first_channel_ + row);
#pragma unroll 1
    for (int slab = first_slab + threadIdx.x / kChannels; slab < slabs_; slab += kBlockThreads / kChannels) {
      PrefetchToL2(weights_ + row * p_.depth + (first_slab_ + slab) * kSlab);
    }
  }

  // Both ways of multiplying keep the sums as the tensor cores do: in each 16x8 piece of the warp's part of the tile,
  // a lane has rows lane / 4 and lane / 4 + 8, and in them the two columns from lane % 4 * 2.
  __device__ __forceinline__ void Multiply(const float* stage) {
    const float* const patches = stage + warp_pixel() * kSlab;
    const float* const weights = stage + (kPixels + warp_channel()) * kSlab;
    const int first_quad = depth_warp() * kWarpQuads;
    if constexpr (kTf32) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
      for (int step = 0; step < kWarpQuads; step += 2) {
        const int quad = first_quad + step;
        uint32_t a[kWarpPixels / 16][4], b[kWarpChannels / 16][4];
#pragma unroll
        for (int n = 0; n < kWarpChannels / 16; ++n) {
          LoadTf32(b[n], weights + n * 16 * kSlab + Swizzle(lane() % 8 + lane() / 16 * 8, quad + lane() / 8 % 2));
        }
#pragma unroll
        for (int m = 0; m < kWarpPixels / 16; ++m) {
          LoadTf32(a[m], patches + m * 16 * kSlab + Swizzle(lane() % 16, quad + lane() / 16));
#pragma unroll
          for (int n = 0; n < kWarpChannels / 8; ++n) {
            MultiplyTf32(sums_[m][n], a[m], b[n / 2][n % 2 * 2], b[n / 2][n % 2 * 2 + 1]);
          }
        }
      }
#endif
    } else {
#pragma unroll 1
      for (int quad = first_quad; quad < first_quad + kWarpQuads; ++quad) {
        float4 a[kWarpPixels / 8];
#pragma unroll
        for (int m = 0; m < kWarpPixels / 8; ++m) a[m] = Quad(patches + m * 8 * kSlab + Swizzle(lane() / 4, quad));
#pragma unroll
        for (int n = 0; n < kWarpChannels / 4; ++n) {
          const float4 b = Quad(weights + n / 2 * 8 * kSlab + Swizzle(lane() % 4 * 2 + n % 2, quad));
#pragma unroll
          for (int m = 0; m < kWarpPixels / 8; ++m) {
            float& sum = sums_[m / 2][n / 2][m % 2 * 2 + n % 2];
            sum = fmaf(a[m].w, b.w, fmaf(a[m].z, b.z, fmaf(a[m].y, b.y, fmaf(a[m].x, b.x, sum))));
          }
        }
      }
    }
  }

  static __device__ __forceinline__ float4 Quad(const float* at) { return *reinterpret_cast<const float4*>(at); }

  // The ring's memory now holds one tile of partial sums per depth warp.
  __device__ __forceinline__ void ShareSums() {
    __syncthreads();
    float* const corner =
        shared_ + (depth_warp() * kPixels + warp_pixel() + lane() / 4) * kSumsRow + warp_channel() + lane() % 4 * 2;
#pragma unroll
    for (int m = 0; m < kWarpPixels / 8; ++m) {
#pragma unroll
      for (int n = 0; n < kWarpChannels / 8; ++n) {
        const float* const pair = &sums_[m / 2][n][m % 2 * 2];
        *reinterpret_cast<float2*>(corner + m * 8 * kSumsRow + n * 8) = {pair[0], pair[1]};
      }
    }
    __syncthreads();
  }

  __device__ __forceinline__ float* SumsAt(int row) const {
    return shared_ + row * kSumsRow + threadIdx.x % kRowQuads * 4;
  }

  __device__ __forceinline__ float4 BlockSum(int row) const {
    float4 sum = Quad(SumsAt(row));
#pragma unroll
    for (int warp = 1; warp < kDepthWarps; ++warp) sum = sum + Quad(SumsAt(warp * kPixels + row));
    return sum;
  }

  __device__ __forceinline__ float4 ClusterSum(int row) const {
    float4 parts[kMaxSplits];
#pragma unroll
    for (int rank = 0; rank < kMaxSplits; ++rank) {
      parts[rank] = rank < gridDim.z ? LoadFromBlock(rank, SumsAt(row)) : Splat(0);
    }
#pragma unroll
    for (int rank = 1; rank < kMaxSplits; ++rank) parts[0] = parts[0] + parts[rank];
    return parts[0];
  }

  // Shallow layers spend most of their instructions on the way out, so the common case is compiled on its own.
  __device__ __forceinline__ void WriteTile() {
    const TldEpilogue& epilogue = p_.op.epilogue;
    const bool is_plain = p_.aligned_outputs && !epilogue.slope && epilogue.activation.function == TLD_IDENTITY;
    if (is_plain && gridDim.z == 1) return WriteRows<true>();
    WriteRows<false>();
  }

  // Each block of a cluster finishes its share of the tile's rows, in whole quads along the channels.
  template <bool kPlain>
  __device__ __forceinline__ void WriteRows() {
    constexpr int kRounds = (kPixels + kWriteRows - 1) / kWriteRows;
    constexpr int kAhead = !kPlain ? 1 : (kRounds < 4 ? kRounds : 4);  // residuals in flight
    const TldEpilogue& epilogue = p_.op.epilogue;
    const bool split = kHasClusters && !kPlain && gridDim.z > 1;
    const int channel = first_channel_ + threadIdx.x % kRowQuads * 4;
    const QuadAccess access{kPlain || p_.aligned_outputs, p_.op.outputs - channel};
    const int first_row = kPlain ? 0 : blockIdx.z * p_.rows_per_split;
    const int end_row =
        access.count > 0 ? min(first_row + p_.rows_per_split, min(kPixels, p_.pixels - first_pixel_)) : 0;
    const int residual_end = epilogue.residual ? end_row : 0;
    const int corner = blockIdx.y * p_.op.y_group_step + first_pixel_ * p_.op.y_pixel_step + channel;
    const auto residual_at = [&](int row) {
      return row < residual_end ? access.Load(At(epilogue.residual) + (corner + row * p_.op.y_pixel_step)) : Splat(0);
    };

    int row = first_row + threadIdx.x / kRowQuads;
    float4 residuals[kAhead];
#pragma unroll
    for (int i = 0; i < kAhead; ++i) residuals[i] = residual_at(row + i * kWriteRows);
    ShareSums();
    if (split) {
      if constexpr (kDepthWarps > 1) {
#pragma unroll
        for (int own = threadIdx.x / kRowQuads; own < kPixels; own += kWriteRows) {
          *reinterpret_cast<float4*>(SumsAt(own)) = BlockSum(own);
        }
      }
      SyncCluster();
    }
#pragma unroll 1
    while (row < end_row) {
#pragma unroll
      for (int i = 0; i < kAhead; ++i, row += kWriteRows) {
        if (row >= end_row) break;
        const float4 sum = (split ? ClusterSum(row) : BlockSum(row)) + residuals[i];
        if constexpr (kRounds > kAhead) residuals[i] = residual_at(row + kAhead * kWriteRows);
        access.Store(At(p_.op.y) + (corner + row * p_.op.y_pixel_step),
                     kPlain ? Clamp(epilogue.activation, sum)
                            : Finish(epilogue, access, blockIdx.y * p_.op.outputs + channel, sum));
      }
    }
    if (split) MeetCluster();  // a block's shared memory ends with it
  }

  const ConvParams& p_;
  float* const shared_;
  const float *x_, *weights_;
  int first_pixel_, first_channel_, first_slab_, slabs_;
  Patch patches_[kPatches];
  Cursor cursor_;
  float sums_[kWarpPixels / 16][kWarpChannels / 8][4] = {};
};

}  // namespace tl::cuda
