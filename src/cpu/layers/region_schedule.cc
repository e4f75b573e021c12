// How a region is laid out and parted among threads.
#include <algorithm>

#include "base/checked.h"
#include "cpu/layers/region.h"

namespace tl::cpu {
namespace {

// A model of a desktop core, in bytes and cycles. Only the order of the estimates matters.
constexpr int64_t kBandBytes = 320 << 10;
constexpr int64_t kCacheBytes = 640 << 10;
constexpr int64_t kSharedBandBytes = 16 << 20;
constexpr double kNearByteCycles = 0.01;
constexpr double kFarByteCycles = 0.05;
constexpr double kCallCycles = 150;
constexpr double kBarrierCycles = 2500;

double Traffic(int64_t bytes, int64_t working_set) {
  return static_cast<double>(bytes) * (working_set > kCacheBytes ? kFarByteCycles : kNearByteCycles);
}

}  // namespace

Region::Region(std::span<const LayerPtr> layers, const Context& context)
    : isa_(context.isa), threads_(context.pool.threads()) {
  links_.reserve(layers.size() + 1);
  for (const LayerPtr& layer : layers) {
    const bool is_native = layer->encoding == NativeEncoding(layer->input->dtype);
    const bool needs_copy = links_.empty() ? !is_native || layer->needs_padding() || layer->reads_past_end
                                           : !is_native && !last().writes_any_encoding;
    if (needs_copy) AddLink(MakeRecodeLayer(*layer, isa_));
    AddLink(layer);
  }
  if (const Layer& reader = *layers.front(); reader.is_dynamic()) {
    scale_count_ = reader.scale_per_row ? reader.input_shape.height : reader.input_shape.batch;
  }
  ChooseSchedule();
}

void Region::AddLink(const LayerPtr& layer) {
  const ImageShape& shape = layer->input_shape;
  const int64_t pixel_bytes = shape.channels * SizeOf(layer->encoding);
  const Range columns = layer->columns({0, layer->output_shape.width});
  Link link{layer, !links_.empty() && !layer->in_place};
  link.left_bytes = std::max<int64_t>(0, -columns.begin) * pixel_bytes;
  link.row_bytes = shape.width * pixel_bytes;
  link.row_stride = link.left_bytes + std::max(shape.width, columns.end) * pixel_bytes;
  links_.push_back(link);
  layer_bytes_ = std::max(layer_bytes_, layer->scratch_bytes);
  weight_bytes_ += layer->weight_bytes;
}

int64_t Region::BandBytes(int64_t band_rows) const {
  int64_t bytes = band_rows * last().output_shape.row_size() * SizeOf(last().output->dtype);
  for (auto next = links_.rbegin(); next != links_.rend(); ++next) {
    const Link& link = *next;
    band_rows = link.layer->rows.MostInputs(band_rows);
    if (link.buffered) bytes += band_rows * link.row_stride;
  }
  return bytes;
}

int64_t Region::ChooseBandRows(int64_t slice_rows, bool shared) const {
  // Weights that do not stay in cache are read again for each band, so it needs enough pixels to pay for that.
  const int64_t least_pixels = weight_bytes_ > kCacheBytes ? 400 : 48;
  const int64_t least_rows = CeilDiv(least_pixels, last().output_shape.width);
  const int64_t first_row = BandBytes(1);
  const int64_t next_row = std::max<int64_t>(1, (BandBytes(9) - first_row) / 8);
  const int64_t fitting_rows = 1 + ((shared ? kSharedBandBytes : kBandBytes) - first_row) / next_row;
  const bool has_buffers = std::ranges::any_of(links_, &Link::buffered);
  if (!has_buffers && links_.size() == 1) return slice_rows;
  return CeilDiv(slice_rows, CeilDiv(slice_rows, std::max({fitting_rows, least_rows, int64_t{2}})));
}

double Region::Estimate(const Schedule& schedule) const {
  const ImageShape& shape = last().output_shape;
  const int64_t slice_rows = CeilDiv(shape.height, schedule.slices);
  const int64_t bands = CeilDiv(slice_rows, schedule.band_rows);
  const double sharers = schedule.shared ? threads_ : 1;
  const int64_t working_set = (weight_bytes_ + BandBytes(schedule.band_rows)) / static_cast<int64_t>(sharers);

  // The first reading of the weights, and the input and output, pass between this step and others.
  const int64_t edge_bytes = (first().input->bytes() + last().output->bytes()) / shape.batch / schedule.slices;
  double work = Traffic(weight_bytes_, kCacheBytes + 1) / static_cast<double>(shape.batch) +
                Traffic(weight_bytes_ * (bands - 1), working_set) + 2 * Traffic(edge_bytes, edge_bytes * shape.batch);
  double overhead = 0;
  Range rows{(shape.height - slice_rows) / 2, (shape.height + slice_rows) / 2};
  for (auto next = links_.rbegin(); next != links_.rend(); ++next) {
    const Link& link = *next;
    const Layer& layer = *link.layer;
    work += layer.row_cycles * static_cast<double>(rows.size());
    if (schedule.shared || !layer.in_place)
      overhead += static_cast<double>(bands) * (schedule.shared ? kBarrierCycles : kCallCycles);
    rows = layer.rows(rows).Within(layer.input_shape.height);
    const int64_t kept_rows = std::max<int64_t>(0, layer.rows.MostInputs(1) - layer.rows.stride);
    if (!link.buffered) continue;
    work += Traffic((rows.size() + 2 * (bands - 1) * kept_rows) * link.row_stride,
                    schedule.shared ? kCacheBytes + 1 : working_set);
  }
  const int64_t tasks = shape.batch * schedule.slices;
  if (schedule.shared) return static_cast<double>(tasks) * (work / sharers + overhead);
  return static_cast<double>(CeilDiv(tasks, threads_)) * (work + overhead) +
         (tasks > 1 && threads_ > 1 ? kBarrierCycles : 0);
}

void Region::ChooseSchedule() {
  const ImageShape& shape = last().output_shape;
  cycles_ = std::numeric_limits<double>::infinity();
  const auto consider = [&](int64_t slices, bool shared, double tolerance) {
    const Schedule schedule{slices, ChooseBandRows(CeilDiv(shape.height, slices), shared), shared};
    const double cycles = Estimate(schedule);
    if (cycles >= cycles_ * tolerance) return;
    schedule_ = schedule;
    cycles_ = std::min(cycles, cycles_);
  };
  consider(1, false, 1);
  if (threads_ == 1) return;
  consider(1, true, 1);
  // Smaller slices are worth a little, since they let a fast core help a slow one.
  for (int64_t slices = 2; slices <= std::min<int64_t>(shape.height, int64_t{4} * threads_);
       slices = slices < threads_ ? std::min<int64_t>(2 * slices, threads_) : 2 * slices) {
    consider(slices, false, slices > threads_ ? 1.02 : 1);
  }
}

void Region::LayOutBuffers() {
  int64_t rows = schedule_.band_rows;
  for (auto next = links_.rbegin(); next != links_.rend(); ++next) {
    Link& link = *next;
    link.rows = link.layer->rows.MostInputs(rows);
    rows = std::min(link.rows, link.layer->input_shape.height);
    if (!link.buffered) continue;
    // Column 0 is aligned, and a kernel may read a vector past the end.
    link.offset = RoundUp(task_bytes_ + link.left_bytes, kAlignment);
    task_bytes_ = RoundUp(CheckedAdd(link.offset, CheckedMul(link.rows, link.row_stride)) + kAlignment, kAlignment);
  }
}

Step Region::ToStep() && {
  LayOutBuffers();
  Step step{.outputs = {last().output}};
  std::vector<const PlanValue*> inner;
  for (const Link& link : links_) {
    const Layer& layer = *link.layer;
    if (layer.nodes.empty()) continue;
    step.name += (step.name.empty() ? "" : " + ") + layer.name;
    step.operations += layer.operations;
    if (step.source == nullptr) step.source = layer.nodes.front()->source;
    for (const PlanNode* node : layer.nodes) {
      for (PlanValue* input : node->inputs) {
        if (input != nullptr && std::ranges::find(inner, input) == inner.end()) step.inputs.push_back(input);
      }
      inner.push_back(node->outputs[0]);
    }
  }
  const int64_t task_count = schedule_.shared ? 1 : threads_;
  step.scratch_bytes = threads_ * layer_bytes_ + CheckedMul(task_count, task_bytes_) +
                       scale_count_ * static_cast<int64_t>(sizeof(DynamicScale));
  step.run = Flatten();
  if (step.run) return step;
  step.run = [region = std::move(*this)](const StepContext& context) { region.Run(context); };
  return step;
}

}  // namespace tl::cpu
