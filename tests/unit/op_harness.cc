#include "op_harness.h"

#include <cmath>
#include <cstring>
#include <deque>
#include <random>

#include "device_mock.h"
#include "runtime/session.h"

namespace tl::test {
namespace {

template <class F>
auto WithElementType(DType dtype, const F& f) {
  switch (dtype) {
    case DType::kF32:
      return f(float{});
    case DType::kF64:
      return f(double{});
    case DType::kI8:
      return f(int8_t{});
    case DType::kBool:
    case DType::kU8:
      return f(uint8_t{});
    case DType::kI16:
      return f(int16_t{});
    case DType::kU16:
      return f(uint16_t{});
    case DType::kI32:
      return f(int32_t{});
    case DType::kU32:
      return f(uint32_t{});
    case DType::kI64:
      return f(int64_t{});
    case DType::kU64:
      return f(uint64_t{});
    default:
      Invalid("the harness has no numbers of type {}", dtype);
  }
}

double At(const Tensor& tensor, int64_t i) {
  return WithElementType(tensor.dtype, [&]<class T>(T) { return static_cast<double>(tensor.as<T>()[i]); });
}

std::mt19937& Generator() {
  static const testing::TestInfo* current = nullptr;
  static std::mt19937 generator;  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded below
  if (const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info(); test != current) {
    current = test;
    const std::string_view name = test->name();
    std::seed_seq seed(name.begin(), name.end());
    generator.seed(seed);
  }
  return generator;
}

void ExpectSame(const Tensor& got, const Tensor& want, double tolerance) {
  ASSERT_EQ(got.ToString(), want.ToString());
  if (want.dtype == DType::kString) {
    for (int64_t i = 0; i < want.count(); ++i) ASSERT_EQ(got.as<StringRef>()[i].view(), want.as<StringRef>()[i].view());
    return;
  }
  if (want.bytes() == 0 || std::memcmp(got.data, want.data, want.bytes()) == 0) return;
  if (want.dtype == DType::kC64) {
    const TensorType parts{DType::kF32, {2 * want.count()}};
    return ExpectSame({parts, got.data}, {parts, want.data}, tolerance);
  }
  const bool exact = !IsFloat(want.dtype);
  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < want.count(); ++i) {
    const double a = At(got, i);
    const double b = At(want, i);
    if (exact || !std::isfinite(b)) {
      if (a != b && !(std::isnan(a) && std::isnan(b))) FAIL() << "element " << i << " is " << a << ", expected " << b;
    } else {
      error += (a - b) * (a - b);
      norm += b * b;
    }
  }
  ASSERT_FALSE(exact) << "the bytes differ";
  ASSERT_LE(std::sqrt(error), tolerance * std::sqrt(norm)) << "the relative error is " << std::sqrt(error / norm);
}

// A tensor between guard bytes. It is aligned for its elements only, and starts as NaNs or their like.
class Guarded {
 public:
  explicit Guarded(const TensorType& type) : bytes_(2 * kGuard + type.bytes(), kPoison), tensor_{type} {
    tensor_.data = bytes_.data() + kGuard;
  }

  const Tensor& tensor() const { return tensor_; }
  bool intact() const {
    const auto is_poison = [](uint8_t byte) { return byte == kPoison; };
    return std::all_of(bytes_.begin(), bytes_.begin() + kGuard, is_poison) &&
           std::all_of(bytes_.end() - kGuard, bytes_.end(), is_poison);
  }

 private:
  static constexpr int kGuard = 264;
  static constexpr uint8_t kPoison = 0xFF;

  std::vector<uint8_t> bytes_;
  Tensor tensor_;
};

std::vector<Tensor> RunPortable(const Graph& graph, const std::vector<Tensor>& feeds) {
  std::vector<Tensor> values(graph.values.begin(), graph.values.end());
  for (size_t i = 0; i < feeds.size(); ++i) values[graph.inputs[i]] = feeds[i];
  for (const Node& node : graph.nodes) {
    std::vector<const Tensor*> inputs;
    for (const ValueId id : node.inputs) inputs.push_back(id == kNoValue ? nullptr : &values[id]);
    std::vector<TensorType> types;
    for (const ValueId id : node.outputs) types.push_back(values[id]);
    const std::vector<Tensor> results = Evaluate(node.op, inputs, types);
    for (size_t i = 0; i < results.size(); ++i) values[node.outputs[i]] = results[i];
  }
  std::vector<Tensor> outputs;
  for (const ValueId id : graph.outputs) outputs.push_back(values[id]);
  return outputs;
}

// A tenth of what is promised for a whole model.
constexpr double kFastTolerance = 2e-3;

// The best instruction set, on one thread, comes last.
std::vector<SessionOptions> Configurations() {
  std::vector<SessionOptions> all{{.device = Device::kCuda, .device_api = &device::MockApi()}};
  if (device::HasGpu()) all.push_back({.device = Device::kCuda});
  for (const cpu::Isa isa : cpu::SupportedIsas()) {
    if (isa == cpu::Isa::kAvx2Vnni || isa == cpu::Isa::kAvx512Vnni) {
      for (const int threads : {3, 1}) all.push_back({.threads = threads, .precision = Precision::kFast, .isa = isa});
    }
    for (const int threads : {3, 1}) all.push_back({.threads = threads, .isa = isa});
  }
  return all;
}

std::vector<std::string> StepNames(Session& session) {
  std::vector<std::string> names;
  for (const auto& record : session.profiler().records()) names.push_back(record.name);
  return names;
}

// Holds every configuration to `expected`, and returns the steps of the last.
std::vector<std::string> CheckSessions(const Graph& graph, const std::vector<Tensor>& feeds,
                                       const std::vector<Tensor>& expected, double tolerance) {
  const auto model = std::make_shared<const Model>(Module{.graphs = {graph}}, "test");
  std::vector<std::string> steps;
  for (const SessionOptions& options : Configurations()) {
    const std::string_view device = options.device_api != nullptr ? "the mock device" : "cuda";
    const bool fast = options.precision == Precision::kFast;
    SCOPED_TRACE(fmt::format("{}, {} threads{}", options.device == Device::kCuda ? device : NameOf(options.isa),
                             options.threads, fast ? ", fast" : ""));
    std::deque<Guarded> buffers;
    std::vector<Tensor> inputs;
    for (const Tensor& feed : feeds) {
      inputs.push_back(buffers.emplace_back(feed).tensor());
      CopyBytes(inputs.back().data, feed.data, feed.bytes());
    }
    Session session(model, options);
    // The second run meets whatever the first left in the arena.
    for (int run = 0; run < 2; ++run) {
      session.SetProfiling(run == 1);
      std::vector<Tensor> destinations;
      for (const Tensor& output : expected) destinations.push_back(buffers.emplace_back(output).tensor());
      const std::span<const Tensor> results = session.Run(0, inputs, destinations);
      for (size_t i = 0; i < expected.size(); ++i)
        ExpectSame(results[i], expected[i], tolerance + (fast ? kFastTolerance : 0));
    }
    for (const Guarded& buffer : buffers) EXPECT_TRUE(buffer.intact()) << "a guard was overwritten";
    steps = StepNames(session);
    if (testing::Test::HasFailure()) break;
  }
  return steps;
}

ValueId AddOperand(const Operand& operand, Graph& graph, std::vector<Tensor>& feeds) {
  if (operand.tensor.data == nullptr) return kNoValue;
  if (operand.constant) return graph.AddValue({operand.tensor});
  feeds.push_back(operand.tensor);
  return graph.inputs.emplace_back(graph.AddValue({{static_cast<const TensorType&>(operand.tensor)}}));
}

}  // namespace

Tensor Values(DType dtype, const Shape& shape, const std::vector<double>& values) {
  return WithElementType(
      dtype, [&]<class T>(T) { return Tensor::Of(dtype, shape, std::vector<T>(values.begin(), values.end())); });
}

Tensor Floats(const Shape& shape, const std::vector<double>& values) { return Values(DType::kF32, shape, values); }
Tensor Ints(const std::vector<double>& values) { return Values(DType::kI32, {std::ssize(values)}, values); }

Tensor Iota(DType dtype, const Shape& shape) {
  std::vector<double> values(shape.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(SizeOf(dtype) == 1 ? i % 128 : i);
  return Values(dtype, shape, values);
}

Tensor Random(DType dtype, const Shape& shape, double low, double high) {
  if (dtype == DType::kBool) {
    low = 0;
    high = 1;
  } else if (IsInteger(dtype) && SizeOf(dtype) <= 2) {
    const double span = SizeOf(dtype) == 1 ? 256 : 65536;
    low = dtype == DType::kU8 || dtype == DType::kU16 ? 0 : -span / 2;
    high = low + span - 1;
  }
  std::mt19937& generator = Generator();
  std::vector<double> values(shape.count());
  for (double& value : values) {
    const double unit = static_cast<double>(generator()) * 0x1p-32;
    value = IsFloat(dtype) ? low + unit * (high - low) : std::floor(low + unit * (high - low + 1));
  }
  return Values(dtype, shape, values);
}

int64_t RandomInt(int64_t low, int64_t high) { return low + static_cast<int64_t>(Generator()() % (high - low + 1)); }

Tensor Quantized(Tensor tensor, float scale, int32_t zero_point) {
  tensor.quantization = std::make_shared<Quantization>(Quantization{{scale}, {zero_point}});
  return tensor;
}

Tensor Quantized(Tensor tensor, std::vector<float> scales, int axis) {
  std::vector<int32_t> zero_points(scales.size());
  tensor.quantization = std::make_shared<Quantization>(Quantization{std::move(scales), std::move(zero_points), axis});
  return tensor;
}

Tensor Like(DType dtype) { return {{dtype}}; }
Tensor Like(DType dtype, float scale, int32_t zero_point) { return Quantized(Like(dtype), scale, zero_point); }

Operand Constant(Tensor tensor) {
  Operand operand(std::move(tensor));
  operand.constant = true;
  return operand;
}

void CheckOp(const OpCase& c) {
  SCOPED_TRACE(c.name);
  Graph graph;
  std::vector<Tensor> feeds;
  Node node{c.op, {}, {}, c.name};
  for (const Operand& operand : c.inputs) node.inputs.push_back(AddOperand(operand, graph, feeds));
  for (const TensorType& output : c.outputs) node.outputs.push_back(graph.AddValue({{output}}));
  graph.outputs = node.outputs;
  graph.nodes.push_back(std::move(node));

  std::vector<Tensor> portable;
  try {
    portable = RunPortable(graph, feeds);
  } catch (const Error& error) {
    ASSERT_FALSE(c.error.empty()) << error.what();
    EXPECT_NE(std::string_view(error.what()).find(c.error), std::string_view::npos) << error.what();
    Session session(std::make_shared<const Model>(Module{.graphs = {graph}}, "test"), {});
    EXPECT_THROW(session.Run(0, feeds), Error) << "the fast path accepts what the portable kernel refuses";
    return;
  }
  ASSERT_TRUE(c.error.empty()) << "it ran, and should have failed with: " << c.error;
  for (size_t i = 0; i < portable.size(); ++i) {
    if (c.outputs[i].data != nullptr) ExpectSame(portable[i], c.outputs[i], c.tolerance);
  }
  CheckSessions(graph, feeds, portable, c.tolerance);
}

ValueId GraphCase::Input(const Operand& operand) { return AddOperand(operand, graph_, feeds_); }

ValueId GraphCase::Add(Op op, std::vector<ValueId> inputs, const TensorType& output) {
  const ValueId result = graph_.AddValue({{output}});
  graph_.nodes.push_back({std::move(op), std::move(inputs), {result}, fmt::format("node {}", graph_.nodes.size())});
  return result;
}

Tensor GraphCase::Run(ValueId output, const SessionOptions& options) {
  graph_.outputs = {output};
  Session session(std::make_shared<const Model>(Module{.graphs = {graph_}}, "test"), options);
  session.SetProfiling(true);
  const Tensor& result = session.Run(0, feeds_, {})[0];
  steps_ = StepNames(session);
  Tensor copy = Tensor::Allocate(result);
  CopyBytes(copy.data, result.data, result.bytes());
  return copy;
}

void GraphCase::Check(std::vector<ValueId> outputs, double tolerance) {
  graph_.outputs = std::move(outputs);
  SCOPED_TRACE(ToString(graph_));
  steps_ = CheckSessions(graph_, feeds_, RunPortable(graph_, feeds_), tolerance);
}

}  // namespace tl::test
