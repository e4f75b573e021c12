// Holds every variant of every CUDA kernel to the mock. Without a GPU the tests are skipped.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <optional>
#include <random>

#include "base/error.h"
#include "device/device.h"
#include "device_mock.h"

namespace tl::device {
namespace {

constexpr TldActivation kNone{TLD_IDENTITY, 0, -INFINITY, INFINITY};
constexpr TldActivation kRelu{TLD_IDENTITY, 0, 0, INFINITY};

// The same seeded operands on any device, each in a block of its own so that compute-sanitizer sees overruns.
class Operands {
 public:
  Operands(const Device& device, bool aligned) : device_(device), lead_(aligned ? 0 : 1) {}

  TldAddress Random(int count, float low = -1, float high = 1) {
    std::vector<float> values(lead_ + count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random_);
    return Table(values) + lead_ * sizeof(float);
  }

  template <class T>
  TldAddress Table(const std::vector<T>& values) {
    return *blocks_.emplace_back(device_.Allocate(std::ssize(values) * sizeof(T), values.data()));
  }

  TldAddress Output(int count) {
    output_count_ = count;
    return output_ = Random(count);
  }

  // The output is NaN beforehand, so an element that is not written fails.
  std::vector<float> Run(TldProgram& program) const {
    std::vector<float> values(output_count_, NAN);
    const TldTransfer transfer{output_, values.size() * sizeof(float), values.data(), 0};
    device_.Run(program, {&transfer, 1}, {&transfer, 1});
    return values;
  }

 private:
  const Device& device_;
  int lead_;
  std::mt19937 random_{1};
  std::vector<Memory> blocks_;
  TldAddress output_ = 0;
  int output_count_ = 0;
};

double RelativeError(const std::vector<float>& got, const std::vector<float>& want) {
  double error = 0;
  double norm = 1e-30;
  for (size_t i = 0; i < want.size(); ++i) {
    error += std::pow(double{got[i]} - want[i], 2);
    norm += std::pow(want[i], 2);
  }
  return std::sqrt(error / norm);
}

class Kernels : public testing::Test {
 protected:
  using Ops = std::vector<TldOp>;

  void SetUp() override {
    if (!HasGpu()) GTEST_SKIP() << "there is no GPU";
    gpu_ = Device::Cuda();
  }

  // Tries each variant of the last op, twice: results must not vary.
  void Check(const std::function<Ops(Operands&)>& build) {
    const Device mock("mock", MockApi());
    for (const bool aligned : {true, false}) {
      Operands reference(mock, aligned);
      const std::vector<float> want = reference.Run(*mock.Compile(build(reference), false));
      Operands operands(*gpu_, aligned);
      Ops ops = build(operands);
      for (const bool tf32 : {false, true}) {
        if (tf32 && ops.back().kind != TLD_CONV) continue;
        for (ops.back().variant = 0; const auto program = CompileVariant(ops, tf32); ++ops.back().variant) {
          SCOPED_TRACE(gpu_->KernelName(*program, ops.size() - 1) + (aligned ? "" : ", unaligned"));
          const std::vector<float> got = operands.Run(*program);
          EXPECT_LE(RelativeError(got, want), tf32 ? 1e-3 : 2e-6);
          EXPECT_TRUE(got == operands.Run(*program));
        }
        EXPECT_GE(ops.back().variant, 2);
      }
    }
  }

  const Device& gpu() const { return *gpu_; }

 private:
  std::shared_ptr<TldProgram> CompileVariant(const Ops& ops, bool tf32) const {
    try {
      return gpu_->Compile(ops, tf32);
    } catch (const Error& error) {
      EXPECT_NE(std::strstr(error.what(), "no variant"), nullptr) << error.what();
      return nullptr;
    }
  }

  std::optional<Device> gpu_;
};

struct Layer {
  int batch, rows, columns, inputs, outputs, kernel, stride = 1, dilation = 1, groups = 1;

  TldWindow window() const {
    const auto axis = [&](int input) {
      return TldWindowAxis{input, (input + stride - 1) / stride, kernel, stride, dilation, (kernel - 1) / 2 * dilation};
    };
    return {batch, axis(rows), axis(columns)};
  }
  int input_count() const { return batch * rows * columns * inputs * groups; }
  int output_count() const { return batch * window().rows.output * window().columns.output * outputs * groups; }
};

// Cycles through the parts of an epilogue.
TldEpilogue Epilogue(Operands& operands, const Layer& layer, int which) {
  const int channels = layer.outputs * layer.groups;
  if (which % 4 == 0) return {operands.Random(channels), operands.Random(layer.output_count()), 0, kRelu};
  if (which % 4 == 1) return {operands.Random(channels), 0, 0, kRelu};
  if (which % 4 == 2) return {operands.Random(channels), 0, operands.Random(channels), {TLD_HARD_SWISH, 0, -0.3F, 6}};
  return {0, 0, 0, kNone};
}

TldOp Conv(Operands& operands, const Layer& layer, TldAddress x, const TldEpilogue& epilogue) {
  const int weights = layer.outputs * layer.kernel * layer.kernel * layer.inputs;
  const TldConv conv{x,
                     operands.Random(layer.groups * weights),
                     operands.Output(layer.output_count()),
                     epilogue,
                     layer.window(),
                     layer.groups,
                     layer.inputs,
                     layer.outputs,
                     layer.groups * layer.inputs,
                     layer.groups * layer.outputs,
                     layer.inputs,
                     weights,
                     layer.outputs,
                     1};
  return {.kind = TLD_CONV, .as = {.conv = conv}};
}

TEST_F(Kernels, Convolutions) {
  const Layer layers[] = {{2, 11, 6, 28, 132, 3},      {1, 14, 13, 24, 36, 3, 2}, {1, 21, 20, 3, 33, 7, 2},
                          {1, 1, 1, 1000, 100, 1},     {3, 11, 5, 16, 96, 1},     {1, 9, 9, 8, 12, 3, 1, 2, 3},
                          {2, 6, 7, 5, 3, 2, 1, 1, 2}, {1, 1, 1, 1, 1, 1}};
  for (int which = 0; const Layer& layer : layers) {
    SCOPED_TRACE(which);
    Check([&](Operands& operands) {
      const TldAddress x = operands.Random(layer.input_count());
      return Ops{Conv(operands, layer, x, Epilogue(operands, layer, which))};
    });
    ++which;
  }
}

// Launches overlap, so a product must wait for weights that the op before it writes.
TEST_F(Kernels, ProductOfComputedMatrices) {
  Check([](Operands& operands) {
    const Layer layer{1, 1, 30, 200, 40, 1};
    TldOp product = Conv(operands, layer, operands.Random(layer.input_count()), {0, 0, 0, kNone});
    product.as.conv.constant_weights = 0;
    const TldMap fill{{operands.Random(8000), {1}}, {}, {product.as.conv.weights, {1}}, kNone, TLD_FIRST, 1, {8000}};
    TldMap clear = fill;
    clear.activation.low = clear.activation.high = 0;
    return Ops{{.kind = TLD_MAP, .as = {.map = clear}}, {.kind = TLD_MAP, .as = {.map = fill}}, product};
  });
}

TEST_F(Kernels, Filters) {
  const Layer layers[] = {{2, 9, 8, 24, 24, 3},  {1, 15, 14, 8, 8, 3, 2},  {2, 10, 7, 12, 12, 5},
                          {1, 9, 9, 4, 4, 5, 2}, {1, 7, 6, 7, 7, 3, 1, 2}, {3, 8, 8, 1, 1, 2, 2},
                          {1, 9, 9, 8, 8, 7, 3}};
  for (const TldFilterKind kind : {TLD_DEPTHWISE, TLD_MAX_POOL, TLD_AVERAGE_POOL}) {
    for (int which = 0; const Layer& layer : layers) {
      SCOPED_TRACE(which);
      Check([&](Operands& operands) {
        const TldFilter filter{operands.Random(layer.input_count()),
                               operands.Random(layer.kernel * layer.kernel * layer.inputs),
                               operands.Output(layer.output_count()),
                               Epilogue(operands, layer, which),
                               layer.window(),
                               kind,
                               layer.inputs};
        return Ops{{.kind = TLD_FILTER, .as = {.filter = filter}}};
      });
      ++which;
    }
  }
}

TEST_F(Kernels, Maps) {
  for (int which = 0; which <= TLD_TANH; ++which) {
    SCOPED_TRACE(which);
    Check([&](Operands& operands) {
      const auto function = static_cast<TldFunction>(which);
      const bool positive = function == TLD_LOG || function == TLD_SQRT || function == TLD_RSQRT;
      const TldMap map{{operands.Random(1004, positive ? 0.1F : -4, 4), {1}},
                       {},
                       {operands.Output(1004), {1}},
                       {function, 0.2F, -INFINITY, INFINITY},
                       TLD_FIRST,
                       1,
                       {1004}};
      return Ops{{.kind = TLD_MAP, .as = {.map = map}}};
    });
  }
  for (int which = 0; which <= TLD_PRELU; ++which) {
    SCOPED_TRACE(which);
    Check([&](Operands& operands) {
      const auto combiner = static_cast<TldCombiner>(which);
      // `a` runs backwards along its first axis, and `b` repeats along the middle or the last.
      const TldView a{operands.Random(120, combiner == TLD_POWER ? 0.1F : -2, 2) + 80 * sizeof(float), {-40, 8, 1}};
      const TldView b{operands.Random(24, 0.5F, 1), {8, which % 2, 1 - which % 2}};
      const TldMap map{a, b, {operands.Output(120), {40, 8, 1}}, kNone, combiner, 3, {3, 5, 8}};
      return Ops{{.kind = TLD_MAP, .as = {.map = map}}};
    });
  }
}

TEST_F(Kernels, Reductions) {
  const TldReduce modes[] = {{.kind = TLD_REDUCE, .combiner = TLD_ADD, .scale = 0.5F},
                             {.kind = TLD_REDUCE, .combiner = TLD_MULTIPLY, .scale = 1},
                             {.kind = TLD_REDUCE, .combiner = TLD_MINIMUM, .scale = 1},
                             {.kind = TLD_REDUCE, .combiner = TLD_MAXIMUM, .scale = 1},
                             {.kind = TLD_SOFTMAX, .scale = 20},
                             {.kind = TLD_LOG_SOFTMAX, .scale = -20},
                             {.kind = TLD_L2_NORMALIZE, .scale = 1e-6F}};
  const int shapes[][3] = {{1, 301, 1}, {37, 10, 1}, {2, 49, 70}, {3, 2, 5}, {1, 200, 3}};
  for (TldReduce reduce : modes) {
    for (const auto& shape : shapes) {
      reduce.outer = shape[0];
      reduce.length = shape[1];
      reduce.inner = shape[2];
      Check([&](Operands& operands) {
        const int lines = reduce.outer * reduce.inner;
        reduce.x = operands.Random(lines * reduce.length, 0.9F, 1.1F);
        reduce.y = operands.Output(reduce.kind == TLD_REDUCE ? lines : lines * reduce.length);
        return Ops{{.kind = TLD_REDUCTION, .as = {.reduce = reduce}}};
      });
    }
  }
}

TEST_F(Kernels, Resampling) {
  for (const int channels : {3, 8}) {
    Check([&](Operands& operands) {
      const TldAddress samples =
          operands.Table<TldSample>({{0, 0, 0}, {0, 1, 0.25F}, {3, 2, 0.5F}, {3, 3, 0}, {1, 2, 1}});
      const TldResample resample{operands.Random(2 * 4 * 6 * channels),
                                 samples,
                                 samples,
                                 operands.Output(2 * 5 * 3 * channels),
                                 2,
                                 4,
                                 6,
                                 5,
                                 3,
                                 channels};
      return Ops{{.kind = TLD_RESAMPLE, .as = {.resample = resample}}};
    });
  }
}

TEST_F(Kernels, LackOfMemoryIsAnErrorAndTheDeviceGoesOn) {
  try {
    gpu().Allocate(int64_t{1} << 42);
    ADD_FAILURE() << "4 TiB were allocated";
  } catch (const Error& error) {
    EXPECT_NE(std::strstr(error.what(), "not enough GPU memory"), nullptr) << error.what();
  }
  EXPECT_NE(*gpu().Allocate(1024), 0U);
}

}  // namespace
}  // namespace tl::device
