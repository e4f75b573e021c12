#include "device_mock.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <span>
#include <stdexcept>
#include <vector>

#include "base/error.h"
#include "device/arithmetic.h"
#include "device/device.h"

struct TldProgram {
  std::vector<TldOp> ops;
};

namespace tl::device {
namespace {

std::map<TldAddress, std::vector<std::byte>>& Blocks() {
  static std::map<TldAddress, std::vector<std::byte>> blocks;
  return blocks;
}

// An operand, confined to the block that its address lies in.
template <class T = float>
class Array {
 public:
  explicit Array(TldAddress address) {
    auto block = Blocks().upper_bound(address);
    if (block == Blocks().begin()) return;
    --block;
    const auto offset = static_cast<int64_t>(address - block->first);
    const auto size = static_cast<int64_t>(sizeof(T));
    if (offset >= std::ssize(block->second)) return;
    data_ = reinterpret_cast<T*>(block->second.data() + offset);
    first_ = -offset / size;
    end_ = (std::ssize(block->second) - offset) / size;
  }

  T& operator[](int64_t index) const {
    if (index < first_ || index >= end_) throw std::out_of_range("access outside device memory");
    return data_[index];
  }

 private:
  T* data_ = nullptr;
  int64_t first_ = 0;
  int64_t end_ = 0;
};

float Activate(const TldActivation& activation, float x) {
  return Clamp(Apply(activation.function, x, activation.alpha), activation.low, activation.high);
}

float Finish(const TldEpilogue& epilogue, double sum, int64_t channel, int64_t offset) {
  if (epilogue.bias != 0) sum += Array(epilogue.bias)[channel];
  if (epilogue.residual != 0) sum += Array(epilogue.residual)[offset];
  const auto x = static_cast<float>(sum);
  return Activate(epilogue.activation, epilogue.slope != 0 ? Combine(TLD_PRELU, x, Array(epilogue.slope)[channel]) : x);
}

struct Tap {
  int64_t index, pixel;
};

int64_t OutputPixels(const TldWindow& window) {
  return int64_t{window.batch} * window.rows.output * window.columns.output;
}

std::vector<Tap> TapsOf(const TldWindow& window, int64_t pixel) {
  const TldWindowAxis& rows = window.rows;
  const TldWindowAxis& columns = window.columns;
  const int64_t image = pixel / columns.output / rows.output;
  std::vector<Tap> taps;
  for (int64_t tap = 0; tap < int64_t{rows.kernel} * columns.kernel; ++tap) {
    const int64_t y =
        pixel / columns.output % rows.output * rows.stride - rows.pad_before + tap / columns.kernel * rows.dilation;
    const int64_t x =
        pixel % columns.output * columns.stride - columns.pad_before + tap % columns.kernel * columns.dilation;
    if (y >= 0 && y < rows.input && x >= 0 && x < columns.input)
      taps.push_back({tap, (image * rows.input + y) * columns.input + x});
  }
  return taps;
}

void Run(const TldConv& op) {
  const Array x(op.x);
  const Array weights(op.weights);
  const int64_t depth = int64_t{op.window.rows.kernel} * op.window.columns.kernel * op.inputs;
  for (int64_t pixel = 0; pixel < OutputPixels(op.window); ++pixel) {
    const std::vector<Tap> taps = TapsOf(op.window, pixel);
    for (int64_t channel = 0; channel < int64_t{op.groups} * op.outputs; ++channel) {
      const int64_t group = channel / op.outputs;
      double sum = 0;
      for (const Tap& tap : taps) {
        const int64_t from = group * op.x_group_step + tap.pixel * op.x_pixel_step;
        const int64_t weight = group * op.weights_group_step + channel % op.outputs * depth + tap.index * op.inputs;
        for (int64_t i = 0; i < op.inputs; ++i) sum += double{x[from + i]} * weights[weight + i];
      }
      const int64_t to = group * op.y_group_step + pixel * op.y_pixel_step + channel % op.outputs;
      Array(op.y)[to] = Finish(op.epilogue, sum, channel, to);
    }
  }
}

void Run(const TldFilter& op) {
  const Array x(op.x);
  const Array weights(op.weights);
  for (int64_t pixel = 0; pixel < OutputPixels(op.window); ++pixel) {
    const std::vector<Tap> taps = TapsOf(op.window, pixel);
    for (int64_t channel = 0; channel < op.channels; ++channel) {
      double result = op.kind == TLD_MAX_POOL ? -INFINITY : 0;
      for (const Tap& tap : taps) {
        const double value = x[tap.pixel * op.channels + channel];
        if (op.kind == TLD_MAX_POOL) result = std::fmax(result, value);
        if (op.kind == TLD_AVERAGE_POOL) result += value / static_cast<double>(taps.size());
        if (op.kind == TLD_DEPTHWISE) result += value * weights[tap.index * op.channels + channel];
      }
      const int64_t to = pixel * op.channels + channel;
      Array(op.y)[to] = Finish(op.epilogue, result, channel, to);
    }
  }
}

void Run(const TldMap& op) {
  int64_t count = 1;
  for (int axis = 0; axis < op.rank; ++axis) count *= op.dims[axis];
  for (int64_t element = 0; element < count; ++element) {
    const auto at = [&](const TldView& view) -> float& {
      int64_t offset = 0;
      int64_t rest = element;
      for (int axis = op.rank - 1; axis >= 0; rest /= op.dims[axis--])
        offset += rest % op.dims[axis] * view.steps[axis];
      return Array(view.address)[offset];
    };
    at(op.y) = Activate(op.activation, Combine(op.combiner, at(op.a), op.combiner == TLD_FIRST ? 0 : at(op.b)));
  }
}

void Run(const TldReduce& op) {
  const Array x(op.x);
  const Array y(op.y);
  for (int64_t line = 0; line < int64_t{op.outer} * op.inner; ++line) {
    const auto place = [&](int64_t i) { return (line / op.inner * op.length + i) * op.inner + line % op.inner; };
    float folded = Neutral(op.combiner);
    double sum = 0;
    double squares = 0;
    double peak = -INFINITY;
    double total = 0;
    for (int64_t i = 0; i < op.length; ++i) {
      const double value = x[place(i)];
      folded = Combine(op.combiner, x[place(i)], folded);
      sum += value;
      squares += value * value;
      peak = std::max(peak, value * op.scale);
    }
    if (op.kind == TLD_REDUCE) {
      y[line] = (op.combiner == TLD_ADD ? static_cast<float>(sum) : folded) * op.scale;
      continue;
    }
    for (int64_t i = 0; i < op.length; ++i) total += std::exp(double{x[place(i)]} * op.scale - peak);
    for (int64_t i = 0; i < op.length; ++i) {
      const double value = x[place(i)];
      double result = value * op.scale - peak - std::log(total);
      if (op.kind == TLD_SOFTMAX) result = std::exp(result);
      if (op.kind == TLD_L2_NORMALIZE) result = value / std::max<double>(std::sqrt(squares), op.scale);
      y[place(i)] = static_cast<float>(result);
    }
  }
}

void Run(const TldResample& op) {
  const Array x(op.x);
  const auto blend = [](const TldSample& at, auto read) {
    return at.fraction == 0 ? read(at.first) : read(at.first) + (read(at.second) - read(at.first)) * at.fraction;
  };
  for (int64_t to = 0; to < int64_t{op.batch} * op.output_rows * op.output_columns * op.channels; ++to) {
    const int64_t pixel = to / op.channels;
    const int64_t image = pixel / op.output_columns / op.output_rows;
    Array(op.y)[to] = blend(Array<TldSample>(op.row_samples)[pixel / op.output_columns % op.output_rows], [&](int row) {
      return blend(Array<TldSample>(op.column_samples)[pixel % op.output_columns], [&](int column) {
        return x[((image * op.input_rows + row) * op.input_columns + column) * op.channels + to % op.channels];
      });
    });
  }
}

void Transfer(const TldTransfer& transfer, bool inward) {
  const auto last = static_cast<int64_t>(transfer.bytes) - 1;
  const auto checked = [&](TldAddress address) -> void* { return &Array<std::byte>(address)[last] - last; };
  void* ours = checked(transfer.address);
  void* theirs = transfer.data_on_device != 0 ? checked(reinterpret_cast<uintptr_t>(transfer.data)) : transfer.data;
  std::memcpy(inward ? ours : theirs, inward ? theirs : ours, static_cast<size_t>(transfer.bytes));
  mock_state().host_transfers += transfer.data_on_device != 0 ? 0 : 1;
}

TldError RunProgram(TldProgram* program, const TldRun* run) try {
  if (mock_state().run_error != nullptr) return mock_state().run_error;
  ++mock_state().runs;
  for (const TldTransfer& input : std::span(run->inputs, run->input_count)) Transfer(input, true);
  for (const TldOp& op : program->ops) {
    ++mock_state().ops_run;
    if (op.kind == TLD_CONV) Run(op.as.conv);
    if (op.kind == TLD_FILTER) Run(op.as.filter);
    if (op.kind == TLD_MAP) Run(op.as.map);
    if (op.kind == TLD_REDUCTION) Run(op.as.reduce);
    if (op.kind == TLD_RESAMPLE) Run(op.as.resample);
  }
  if (run->op_milliseconds != nullptr) std::fill_n(run->op_milliseconds, program->ops.size(), 1.0F);
  for (const TldTransfer& output : std::span(run->outputs, run->output_count)) Transfer(output, false);
  return nullptr;
} catch (const std::out_of_range&) {
  return "access outside device memory";
}

TldError Open(const char** description) {
  *description = "a mock";
  return mock_state().open_error;
}

TldError Allocate(uint64_t bytes, const void* contents, TldAddress* address) {
  MockState& state = mock_state();
  if (state.bytes_in_use + bytes > state.capacity) return "not enough GPU memory";
  std::vector block(static_cast<size_t>(bytes), std::byte{0xff});  // NaN
  if (contents != nullptr) std::memcpy(block.data(), contents, block.size());
  state.uploads += contents != nullptr ? 1 : 0;
  state.bytes_in_use += bytes;
  const auto last = Blocks().rbegin();
  *address = Blocks().empty() ? 256 : (last->first + last->second.size()) / 256 * 256 + 512;
  Blocks()[*address] = std::move(block);
  return nullptr;
}

void Release(TldAddress address) { mock_state().bytes_in_use -= Blocks().extract(address).mapped().size(); }

TldError Compile(const TldOp* ops, size_t count, int32_t /*allow_tf32*/, TldProgram** program) {
  *program = new TldProgram{{ops, ops + count}};
  return nullptr;
}

}  // namespace

MockState& mock_state() {
  static MockState state;
  return state;
}

bool HasGpu() {
  static const bool kFound = [] {
    try {
      Device::Cuda();
      return true;
    } catch (const Error&) {
      if (std::getenv("TENSORLING_TEST_GPU") != nullptr) throw;
      return false;
    }
  }();
  return kFound;
}

const TldApi& MockApi() {
  static constexpr TldApi kApi{TLD_VERSION,
                               Open,
                               Allocate,
                               Release,
                               Compile,
                               [](TldProgram* program) { delete program; },
                               [](const TldProgram*, size_t) { return "mock"; },
                               RunProgram};
  return kApi;
}

}  // namespace tl::device
