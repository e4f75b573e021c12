#include "cuda/launch.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tl::cuda {
namespace {

// A kernel that waits on memory needs about this many threads on each multiprocessor to keep it busy.
constexpr int kBusyThreads = 1024;

Launch FilterLaunch(const TldFilter& op, std::string kernel, int strip_rows, bool aligned) {
  const TldWindow& window = op.window;
  const int32_t quads = CeilDiv(op.channels, 4);
  const int32_t strips = CeilDiv(window.rows.output, strip_rows);
  const int32_t threads = window.batch * strips * window.columns.output * quads;
  const FilterParams params{
      op,      Divisor(quads), Divisor(window.columns.output), Divisor(strips), Divisor(window.columns.kernel),
      threads, aligned};
  return {std::move(kernel), params, static_cast<unsigned>(CeilDiv(threads, kDepthwiseThreads)), kDepthwiseThreads};
}

std::vector<Launch> FilterLaunches(const TldFilter& op, const GpuTraits& gpu) {
  const TldEpilogue& epilogue = op.epilogue;
  const TldWindowAxis& rows = op.window.rows;
  const TldWindowAxis& columns = op.window.columns;
  const bool aligned =
      op.channels % 4 == 0 && AreAligned(op.x, op.weights, op.y, epilogue.bias, epilogue.residual, epilogue.slope);
  const char* general = op.kind == TLD_DEPTHWISE ? "depthwise" : op.kind == TLD_MAX_POOL ? "max_pool" : "average_pool";
  std::vector<Launch> launches{FilterLaunch(op, general, 1, aligned)};
  launches[0].cost = INFINITY;
  if (op.kind != TLD_DEPTHWISE || !aligned || rows.dilation != 1 || columns.dilation != 1) return launches;

  const auto offer = [&](int size, int stride, int strip_rows) {
    if (rows.kernel != size || columns.kernel != size || (strip_rows > 1 && rows.stride != stride)) return;
    Launch launch = FilterLaunch(op, fmt::format("depthwise_{}_{}_{}", size, stride, strip_rows), strip_rows, true);
    // Longer strips save loads, until there are too few threads.
    const int loads = size * (size + (strip_rows - 1) * stride + size);
    launch.cost = loads * std::max<double>(launch.blocks * kDepthwiseThreads, gpu.multiprocessors * kBusyThreads / 4.0);
    launches.push_back(std::move(launch));
  };
#define TL_OFFER(...) offer(__VA_ARGS__);
  TL_DEPTHWISE_STRIPS(TL_OFFER)
#undef TL_OFFER
  return launches;
}

Launch MapLaunch(const TldMap& op) {
  const int last = op.rank - 1;
  const auto is_aligned = [&](const TldView& view) {
    return view.steps[last] == 0 ||
           (view.steps[last] == 1 && AreAligned(view.address) &&
            std::all_of(view.steps, view.steps + last, [](int32_t step) { return step % 4 == 0; }));
  };
  MapParams params{op, {}, 1, op.dims[last] % 4 == 0 && is_aligned(op.a) && is_aligned(op.b) && is_aligned(op.y)};
  for (int axis = 0; axis < op.rank; ++axis) {
    const int32_t count = axis == last && params.aligned != 0 ? op.dims[axis] / 4 : op.dims[axis];
    params.dims[axis] = Divisor(count);
    params.threads *= count;
  }
  return {"map", params, static_cast<unsigned>(CeilDiv(params.threads, kBlockThreads))};
}

Launch ReduceLaunch(const TldReduce& op, const GpuTraits& gpu) {
  const int32_t lines = op.outer * op.inner;
  // A warp should read whole sectors of 8 floats: along a contiguous line, and otherwise across lines.
  const int most = op.inner == 1 ? kBlockThreads : kBlockThreads / 8;
  const int wanted = std::max(op.inner == 1 ? 32 : 1, gpu.multiprocessors * kBusyThreads / lines);
  int lanes = 1;
  while (lanes < most && lanes < wanted && lanes * 4 <= op.length) lanes *= 2;
  return {"reduce", ReduceParams{op, Divisor(op.inner), lines, lanes},
          static_cast<unsigned>(CeilDiv(lines, kBlockThreads / lanes))};
}

Launch ResampleLaunch(const TldResample& op) {
  const int32_t quads = CeilDiv(op.channels, 4);
  const int32_t threads = op.batch * op.output_rows * op.output_columns * quads;
  const ResampleParams params{op,
                              Divisor(quads),
                              Divisor(op.output_columns),
                              Divisor(op.output_rows),
                              threads,
                              op.channels % 4 == 0 && AreAligned(op.x, op.y)};
  return {"resample", params, static_cast<unsigned>(CeilDiv(threads, kBlockThreads))};
}

}  // namespace

std::vector<Launch> Launches(const TldOp& op, const GpuTraits& gpu, bool tf32) {
  switch (op.kind) {
    case TLD_CONV:
      return ConvLaunches(op.as.conv, gpu, tf32);
    case TLD_FILTER:
      return FilterLaunches(op.as.filter, gpu);
    case TLD_MAP:
      return {MapLaunch(op.as.map)};
    case TLD_REDUCTION:
      return {ReduceLaunch(op.as.reduce, gpu)};
    case TLD_RESAMPLE:
      return {ResampleLaunch(op.as.resample)};
  }
  Fail(ErrorCode::kInternal, "unknown device op {}", static_cast<int>(op.kind));
}

}  // namespace tl::cuda
