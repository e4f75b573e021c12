// Partitioning, fusion, memory and errors, on the mock device.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "device/device.h"
#include "device_mock.h"
#include "op_harness.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "runtime/session.h"

namespace tl::test {
namespace {

using device::mock_state;
using Names = std::vector<std::string>;

constexpr int64_t kChannels = 4;
constexpr Clamp kRelu{.low = 0};

// A graph over one picture, run on a device and held to the CPU.
class Network {
 public:
  explicit Network(const TldApi* api = &device::MockApi()) : api_(api) {
    graph_.inputs.push_back(graph_.AddValue({{{DType::kF32, {1, 6, 6, kChannels}}}}));
  }

  static constexpr ValueId kInput = 0;

  ValueId Constant(const Tensor& tensor) { return graph_.AddValue({tensor}); }
  ValueId Add(Op op, std::vector<ValueId> inputs) {
    const ValueId result = graph_.AddValue({});
    graph_.nodes.push_back({std::move(op), std::move(inputs), {result}, fmt::format("node {}", graph_.nodes.size())});
    return result;
  }
  ValueId Convolve(ValueId x, Clamp clamp = {}, Window window = {.same = true}) {
    const ValueId weights = Constant(Random(DType::kF32, {kChannels, 3, 3, kChannels}));
    return Add(Conv{window, window, Conv::Layout::kOHWI, clamp},
               {x, weights, Constant(Random(DType::kF32, {kChannels}))});
  }
  ValueId PadPicture(ValueId x) {
    return Add(Pad{}, {x, Constant(Values(DType::kI32, {4, 2}, {0, 0, 1, 1, 1, 0, 0, 0}))});
  }
  ValueId OnlyOnCpu(ValueId x) { return Add(CumulativeSum{}, {x, Constant(Ints({3}))}); }

  Session& Start(std::vector<ValueId> outputs) {
    graph_.outputs = std::move(outputs);
    const auto model = std::make_shared<const Model>(Module{.graphs = {graph_}}, "test");
    cpu_.emplace(model, SessionOptions{});
    return session_.emplace(model, SessionOptions{.device = Device::kCuda, .device_api = api_});
  }

  void ExpectResults(const Tensor& input, std::span<const Tensor> got) {
    for (size_t i = 0; const Tensor& want : cpu_->Run(0, {&input, 1})) {
      const Tensor result = Tensor::Allocate(want);
      ASSERT_EQ(got[i].shape, want.shape);
      session_->Copy(got[i++], result);
      for (int64_t j = 0; j < want.count(); ++j) {
        ASSERT_NEAR(result.as<float>()[j], want.as<float>()[j], 1e-3 + 1e-4 * std::abs(want.as<float>()[j]));
      }
    }
  }

  void Check(int64_t size = 6) {
    const Tensor input = Random(DType::kF32, {1, size, size, kChannels});
    ExpectResults(input, session_->Run(0, {&input, 1}));
  }

  // The names of the device's kernels, and "cpu" for each stretch on the CPU.
  Names Trace(std::vector<ValueId> outputs) {
    Start(std::move(outputs)).SetProfiling(true);
    Check();
    Names names;
    for (const auto& record : session_->profiler().records()) {
      const size_t kernel = record.name.find(" (");
      if (record.device == "cpu" && (names.empty() || names.back() != "cpu")) names.emplace_back("cpu");
      if (record.device == "cuda" && kernel != std::string::npos) names.push_back(record.name.substr(0, kernel));
    }
    return names;
  }

 private:
  const TldApi* api_;
  Graph graph_;
  std::optional<Session> cpu_;
  std::optional<Session> session_;
};

class DeviceBackend : public testing::Test {
 protected:
  void SetUp() override { mock_state() = {}; }
  void TearDown() override { EXPECT_EQ(mock_state().bytes_in_use, 0U); }

  static void ExpectDeviceError(std::string_view words, FunctionRef<void()> action) {
    try {
      action();
      ADD_FAILURE() << "no error says: " << words;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kDevice);
      EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
    }
  }
};

TEST_F(DeviceBackend, AResidualBlockIsTwoKernels) {
  Network net;
  const ValueId inner = net.Convolve(Network::kInput, kRelu);
  const ValueId sum = net.Add(Binary{}, {Network::kInput, net.Convolve(inner)});
  const ValueId flat = net.Add(Reshape{}, {net.Add(Unary{Unary::Kind::kTanh}, {sum}), net.Constant(Ints({-1}))});
  EXPECT_EQ(net.Trace({flat}), (Names{"Conv 3x3", "Conv 3x3 + Add + Tanh"}));
  EXPECT_EQ(mock_state().runs, 1);
  EXPECT_EQ(mock_state().host_transfers, 2);
}

TEST_F(DeviceBackend, AValueThatIsNeededElsewhereIsNotFusedAway) {
  Network net;
  const ValueId sums = net.Convolve(Network::kInput);
  EXPECT_EQ(net.Trace({sums, net.Add(Unary{Unary::Kind::kAbs}, {sums})}), (Names{"Conv 3x3", "Abs"}));
}

TEST_F(DeviceBackend, NothingIsFusedBeforeAnActivation) {
  Network net;
  const ValueId slopes = net.Constant(Random(DType::kF32, {kChannels}));
  const ValueId prelu = net.Add(Binary{Binary::Kind::kPrelu}, {net.Convolve(Network::kInput), slopes});
  EXPECT_EQ(net.Trace({net.Add(Binary{}, {prelu, Network::kInput})}), (Names{"Conv 3x3 + Prelu", "Add"}));
}

TEST_F(DeviceBackend, WindowsReadThroughPaddingWhereThatIsTheSame) {
  const Pool max_pool{Pool::Kind::kMax, {{.stride = 2}, {.stride = 2}, 3, 3}};
  for (const Clamp& clamp : {kRelu, Clamp{}}) {
    Network net;
    const ValueId x = net.Convolve(net.PadPicture(Network::kInput), clamp, {});
    const Names names = net.Trace({net.Add(max_pool, {net.PadPicture(x)})});
    EXPECT_EQ(names.front(), "Conv 3x3");
    EXPECT_EQ(std::ranges::count(names, "Pad") > 0, clamp.low < 0);
  }
}

TEST_F(DeviceBackend, BranchesShareTheirCrossings) {
  Network net;
  const ValueId left = net.Convolve(net.OnlyOnCpu(net.Convolve(Network::kInput)));
  const ValueId right = net.Convolve(net.OnlyOnCpu(net.Convolve(Network::kInput)));
  EXPECT_EQ(net.Trace({net.Add(Binary{}, {left, right})}),
            (Names{"Conv 3x3", "Conv 3x3", "cpu", "Conv 3x3", "Conv 3x3 + Add"}));
  EXPECT_EQ(mock_state().runs, 2);
}

TEST_F(DeviceBackend, AValueWaitsOnTheDeviceWhileTheCpuWorks) {
  Network net;
  const ValueId skip = net.Convolve(Network::kInput, kRelu);
  const ValueId detour = net.Convolve(net.Convolve(net.OnlyOnCpu(net.Convolve(skip))));
  net.Trace({net.Add(Binary{}, {net.Add(Binary{}, {detour, skip}), Network::kInput})});
  EXPECT_EQ(mock_state().host_transfers, 4);
}

TEST_F(DeviceBackend, LightWorkAmongCpuOpsStaysOnTheCpu) {
  Network net;
  const ValueId light = net.Add(Unary{Unary::Kind::kAbs}, {net.OnlyOnCpu(net.Convolve(Network::kInput))});
  EXPECT_EQ(net.Trace({net.OnlyOnCpu(light)}), (Names{"Conv 3x3", "cpu"}));
}

TEST_F(DeviceBackend, ShapesShareTheWeightsAndOneArena) {
  Network net;
  net.Start({net.Convolve(net.Convolve(Network::kInput))});
  net.Check(5);
  net.Check(40);
  const uint64_t bytes = mock_state().bytes_in_use;
  for (const int size : {5, 39, 38, 40}) net.Check(size);
  EXPECT_EQ(mock_state().uploads, 4);
  EXPECT_EQ(mock_state().bytes_in_use, bytes);
}

TEST_F(DeviceBackend, TheCallerBindsDeviceMemory) {
  for (const TldApi* api : {&device::MockApi(), static_cast<const TldApi*>(nullptr)}) {
    if (api == nullptr && !device::HasGpu()) continue;
    const device::Device gpu = api != nullptr ? device::Device("mock", *api) : device::Device::Cuda();
    Network net(api);
    const ValueId from_device = net.Convolve(Network::kInput);
    const ValueId from_cpu = net.OnlyOnCpu(net.Add(Binary{}, {from_device, net.OnlyOnCpu(Network::kInput)}));
    Session& session =
        net.Start({from_device, from_cpu, net.OnlyOnCpu(from_device), net.Convolve(from_cpu), Network::kInput});
    std::vector<device::Memory> blocks;
    const auto on_device = [&](const Tensor& like) {
      const TldAddress address = *blocks.emplace_back(gpu.Allocate(like.bytes(), like.data));
      return Tensor{like, reinterpret_cast<void*>(address), nullptr, true};  // NOLINT(performance-no-int-to-ptr)
    };
    for (int run = 0; run < 2; ++run) {
      const Tensor input = Random(DType::kF32, {1, 6, 6, kChannels});
      const Tensor bound = on_device(input);
      std::vector<Tensor> destinations(5);
      for (Tensor& destination : destinations) destination = on_device(Tensor::Zeros(input));
      const std::span<const Tensor> results = session.Run(0, {&bound, 1}, destinations);
      for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i].data, destinations[i].data);
      net.ExpectResults(input, results);
    }
  }
}

TEST_F(DeviceBackend, WhatIsMissingIsNamed) {
  mock_state().open_error = "cuDNN 9 is missing";
  ExpectDeviceError("cuda: cuDNN 9 is missing", [] { Network().Start({Network::kInput}); });
  TldApi other = device::MockApi();
  ++other.version;
  ExpectDeviceError("interface version", [&] { Network(&other).Start({Network::kInput}); });
}

TEST_F(DeviceBackend, APreferredGpuGivesWayToTheCpuWithOneNote) {
  SessionOptions options{.device_api = &device::MockApi()};
  testing::internal::CaptureStderr();
  options.PreferGpu(false);
  EXPECT_EQ(options.device, Device::kCuda);
  mock_state().open_error = "no driver";
  for (const bool asked : {false, true}) {
    options.PreferGpu(asked);
    EXPECT_EQ(options.device, Device::kCpu);
  }
  const std::string note = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(note, '\n'), 1);
  EXPECT_NE(note.find("cuda: no driver"), std::string::npos) << note;
}

TEST_F(DeviceBackend, ASessionOutlivesLackOfMemoryAndAFailedRun) {
  Network net;
  net.Start({net.Convolve(Network::kInput)});
  mock_state().capacity = 100;
  ExpectDeviceError("not enough GPU memory", [&] { net.Check(); });
  mock_state().capacity = 10'000;
  net.Check();
  ExpectDeviceError("not enough GPU memory", [&] { net.Check(100); });
  net.Check();
  mock_state().run_error = "it fell off the bus";
  ExpectDeviceError("node 0: cuda: it fell off the bus", [&] { net.Check(); });
  mock_state().run_error = nullptr;
  net.Check();
}

}  // namespace
}  // namespace tl::test
