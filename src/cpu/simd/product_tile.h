// The one matrix-product loop. An Arithmetic supplies the type of the sums and their start, step and end.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "cpu/simd/finish.h"

TL_BEGIN_KERNELS

// The most sums that fit in the registers beside the weights, with a pointer for each pixel.
#if HWY_ARCH_X86_32  // Eight registers on every instruction set, whatever HWY_REGISTERS says.
constexpr ProductShape kProductShape{kLanes, 2, {4, 3}};
#else
constexpr ProductShape kProductShape =
    HWY_REGISTERS >= 32 ? ProductShape{kLanes, 4, {8, 8, 8, 6}} : ProductShape{kLanes, 2, {8, 6}};
#endif

// Walks the pixels of a task.
class PixelCursor {
 public:
  HWY_INLINE explicit PixelCursor(const PanelTask& task)
      : width_(task.width), input_(task.input), output_(task.output) {
    const ptrdiff_t row = task.first / width_;
    column_ = task.first - row * width_;
    input_at_ = row * input_.row_stride + column_ * input_.pixel_stride;
    output_at_ = row * output_.row_stride + column_ * output_.pixel_stride;
  }

  // Past `count` the last pixel is repeated.
  template <int kPixels>
  HWY_INLINE void Take(ptrdiff_t count, const std::byte* (&inputs)[kPixels], std::byte* (&outputs)[kPixels]) {
    if (HWY_LIKELY(count >= kPixels && column_ + kPixels <= width_)) {
      TL_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        inputs[i] = input_.data + input_at_ + i * input_.pixel_stride;
        outputs[i] = output_.data + output_at_ + i * output_.pixel_stride;
      }
      Advance(kPixels);
      return;
    }
    TL_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      inputs[i] = input_.data + input_at_;
      outputs[i] = output_.data + output_at_;
      if (i + 1 < count) Advance(1);
    }
  }

 private:
  HWY_INLINE void Advance(ptrdiff_t pixels) {
    input_at_ += pixels * input_.pixel_stride;
    output_at_ += pixels * output_.pixel_stride;
    column_ += pixels;
    if (column_ < width_) return;
    column_ = 0;
    input_at_ += input_.row_stride - width_ * input_.pixel_stride;
    output_at_ += output_.row_stride - width_ * output_.pixel_stride;
  }

  ptrdiff_t width_;
  Grid input_;
  Grid output_;
  ptrdiff_t column_;
  ptrdiff_t input_at_;
  ptrdiff_t output_at_;
};

template <class Tag, int kPixelCount, int kVectorCount>
struct Tile {
  static constexpr int kPixels = kPixelCount;
  static constexpr int kVectors = kVectorCount;

  static HWY_INLINE const std::byte* Header(const PanelTask& task, int array, int vector) {
    return task.panel + (array * kVectors + vector) * kVectorBytes;
  }

  // Channels that vector `v` has, where only the last can have fewer than its lanes.
  static HWY_INLINE ptrdiff_t Channels(const PanelTask& task, int v) {
    return v + 1 < kVectors ? kLanes : task.channels - v * kLanes;
  }

  hn::Vec<Tag> sums[kPixels][kVectors];
};

// Computes pixels [first, end) of the task.
template <class Arithmetic, int kPixels, int kVectors>
HWY_NOINLINE void MultiplyTiles(const PanelTask& given, ptrdiff_t first, ptrdiff_t end) {
  constexpr int kPrefetches = kPixels * kVectors / 12;
  PanelTask task = given;  // A copy that stores cannot change stays in registers.
  task.first = first;
  const typename Arithmetic::Tag tag;
  PixelCursor cursor(task);
  // The next panel is fetched evenly over the words of this one, so that memory works as long as the multipliers do.
  const ptrdiff_t steps = (end - first + kPixels - 1) / kPixels * task.taps.rows * task.taps.columns * task.words;
  const bool prefetches = kPixels > 4 && task.prefetch_bytes > 0 && steps > 0;
  const ptrdiff_t prefetch_step = prefetches ? std::min<ptrdiff_t>(64 * kPrefetches, task.prefetch_bytes / steps) : 0;
  const std::byte* prefetch = prefetches ? task.prefetch : task.panel;
  const ptrdiff_t run_bytes = 4 * task.words;
  for (ptrdiff_t pixel = first; pixel < end; pixel += kPixels) {
    const std::byte* inputs[kPixels];
    std::byte* outputs[kPixels];
    cursor.Take(end - pixel, inputs, outputs);
    Tile<typename Arithmetic::Tag, kPixels, kVectors> tile;
    Arithmetic::Start(task, pixel - given.first, tile);

    const std::byte* weights = tile.Header(task, kHeaderArrays, 0);
    for (ptrdiff_t row = 0; row < task.taps.rows; ++row) {
      for (ptrdiff_t column = 0; column < task.taps.columns; ++column) {
        ptrdiff_t at = row * task.taps.row_stride + column * task.taps.column_stride;
        const ptrdiff_t run_end = at + run_bytes;
        do {
          hn::Vec<typename Arithmetic::Tag> w[kVectors];
          TL_UNROLL
          for (int v = 0; v < kVectors; ++v) w[v] = LoadFrom(tag, weights + v * kVectorBytes);
          weights += kVectors * kVectorBytes;
          if constexpr (kPixels > 4 && kPrefetches > 0) {
            TL_UNROLL
            for (int line = 0; line < kPrefetches; ++line) hwy::Prefetch(prefetch + 64 * line);
            prefetch += prefetch_step;
          }
          TL_UNROLL
          for (int i = 0; i < kPixels; ++i) {
            hn::TFromD<typename Arithmetic::Tag> word;
            std::memcpy(&word, inputs[i] + at, 4);
            const auto x = hn::Set(tag, word);
            TL_UNROLL
            for (int v = 0; v < kVectors; ++v) tile.sums[i][v] = Arithmetic::Step(x, w[v], tile.sums[i][v]);
          }
          at += 4;
        } while (at != run_end);
      }
    }
    Arithmetic::End(task, pixel, end - pixel, tile, outputs);
  }
}

template <class Arithmetic, int kVectors>
void MultiplyPanelOf(const PanelTask& task) {
  constexpr int kPixels = kProductShape.tile_pixels[kVectors - 1];
  const ptrdiff_t end = task.first + task.count;
  const ptrdiff_t left_over = task.count % kPixels;
  const ptrdiff_t tail = left_over > 4 ? end : end - left_over;
  if (tail > task.first) MultiplyTiles<Arithmetic, kPixels, kVectors>(task, task.first, tail);
  if (end - tail > 1) MultiplyTiles<Arithmetic, std::min(4, kPixels), kVectors>(task, tail, end);
  if (end - tail == 1) MultiplyTiles<Arithmetic, 1, kVectors>(task, tail, end);
}

template <class Arithmetic, int kVectors = kProductShape.most_vectors>
void MultiplyPanel(const PanelTask& task) {
  if constexpr (kVectors > 1) {
    if (task.channels <= (kVectors - 1) * kLanes) return MultiplyPanel<Arithmetic, kVectors - 1>(task);
  }
  MultiplyPanelOf<Arithmetic, kVectors>(task);
}

TL_END_KERNELS
