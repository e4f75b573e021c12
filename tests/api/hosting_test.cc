// What goes wrong when a library lives inside someone else's program. Each test runs on both libraries.
#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <fstream>
#include <limits>
#include <thread>

#include "clients.h"
#include "model_writer.h"

#ifndef __aarch64__
#include <xmmintrin.h>
#endif

namespace {

namespace fs = std::filesystem;
using Floats = std::vector<float>;

// Enough rows for a run to be shared between threads.
constexpr int kManyRows = 1 << 17;

// y = x * weights, where the weights are `factor` times the identity, and get packed.
std::string Dense(int size, float factor) {
  Floats weights(static_cast<size_t>(size) * size);
  for (int i = 0; i < size; ++i) weights[i * size + i] = factor;
  return Write(writer::Graph{{{"x", {-1, size}},
                              {"weights", {size, size}, writer::Type::kFloat32, writer::BytesOf(weights)},
                              {"y", {-1, size}}},
                             {0},
                             {2},
                             {{kTfLiteBuiltinFullyConnected, {0, 1, -1}, {2}}}});
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return std::chrono::steady_clock::now() < deadline;
}

class Hosting : public testing::TestWithParam<Client::Api> {
 protected:
  Hosting() { fs::create_directories(folder); }
  ~Hosting() override {
    Unload();
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  void Unload() {
    if (client) client->FreeInstance(std::exchange(instance, nullptr));
    client.reset();
  }

  // The model, and the memory that it came from, are gone before the instance is used.
  bool Start(std::string file, int threads = 1) {
    client->FreeInstance(instance);
    void* model = client->ModelFromMemory(file);
    file.assign(file.size(), '?');
    instance = model != nullptr ? client->Instantiate(model, threads) : nullptr;
    client->FreeModel(model);
    return instance != nullptr;
  }

  // Whether rows of 2 come out as rows of 6.
  testing::AssertionResult Triples(void* which, int rows, int columns = 2) const {
    Floats output(static_cast<size_t>(rows) * columns);
    if (!client->Resize(which, rows, columns) || !client->Run(which, Floats(output.size(), 2), output)) {
      return testing::AssertionFailure() << Client::Message();
    }
    return testing::AssertionResult(output == Floats(output.size(), 6)) << "the first output is " << output[0];
  }

  const std::string tripling = Write(writer::Scaling(3));
  const fs::path folder =
      fs::absolute("hosting " + std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()));
  std::unique_ptr<Client> client = Client::Load(GetParam(), Client::PathOf(GetParam()));
  void* instance = nullptr;
};

TEST_P(Hosting, OpensAFileUnderAPathThatIsNotAscii) {
  const fs::path path = folder / u8"\u7528\u6237 \u00e9" / u8"\u6a21\u578b.tflite";
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << tripling;
  void* model = client->ModelFromFile(reinterpret_cast<const char*>(path.u8string().c_str()));
  ASSERT_NE(model, nullptr) << Client::Message();
  EXPECT_TRUE(fs::remove(path));  // An updater may replace it.
  instance = client->Instantiate(model, 1);
  client->FreeModel(model);
  EXPECT_TRUE(Triples(instance, 1));
}

TEST_P(Hosting, WorksAloneUnderTheNameThatFlutterLoads) {
  const fs::path original = Client::PathOf(GetParam());
  const fs::path copy =
      folder / "blobs" /
      (original.extension() == ".dll" ? "libtensorflowlite_c-win.dll" : "libtensorflowlite_c-linux.so");
  fs::create_directories(copy.parent_path());
  fs::copy_file(original, copy);
  Unload();
  client = Client::Load(GetParam(), copy);
  ASSERT_TRUE(Start(tripling));
  EXPECT_TRUE(Triples(instance, 1));
}

TEST_P(Hosting, ExportsAllThatItsHeadersDeclare) {
  const SharedLibrary library(Client::PathOf(GetParam()));
  const bool lite = GetParam() == Client::Api::kTfLite;
  int found = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(fs::path(INCLUDE_FOLDER) / (lite ? "tensorflow/lite" : "tensorling"))) {
    std::ifstream header(entry.path());
    for (std::string line; entry.is_regular_file() && std::getline(header, line);) {
      if (!line.starts_with(lite ? "TFL_CAPI_EXPORT " : "TL_API ")) continue;
      const size_t end = line.find('(');
      const size_t begin = line.find_last_of(" *", end) + 1;
      EXPECT_NE(library.Find(line.substr(begin, end - begin).c_str()), nullptr) << line;
      ++found;
    }
  }
  EXPECT_GT(found, 30);
}

TEST_P(Hosting, RunsOnTheBaselineInstructionSet) {
#ifdef __aarch64__
  SetVariable("TENSORLING_MAX_ISA", "neon");
#else
  SetVariable("TENSORLING_MAX_ISA", "sse2");
#endif
  const bool started = Start(Dense(33, 3));
  SetVariable("TENSORLING_MAX_ISA", "");
  ASSERT_TRUE(started) << Client::Message();
  EXPECT_TRUE(Triples(instance, 5, 33));
}

TEST_P(Hosting, UnloadsAgainAndAgainAndLeavesNoThread) {
  const int threads = CountThreads();
  for (int i = 0; i < 30; ++i) {
    ASSERT_TRUE(Start(tripling, 3));
    ASSERT_EQ(CountThreads(), threads) << "threads start on demand";
    ASSERT_TRUE(Triples(instance, kManyRows));
    ASSERT_GT(CountThreads(), threads);
    ASSERT_EQ(client->ModelFromFile("absent"), nullptr);  // An exception is thrown and caught inside.
    Unload();
    ASSERT_FALSE(SharedLibrary::IsLoaded(Client::PathOf(GetParam())));
    ASSERT_TRUE(Eventually([&] { return CountThreads() == threads; }));
    client = Client::Load(GetParam(), Client::PathOf(GetParam()));
  }
}

TEST_P(Hosting, InstancesOutliveTheirModelAndShareItsWeights) {
  constexpr int kSize = 512;
  void* model = client->ModelFromMemory(Dense(kSize, 3));
  std::vector<void*> instances = {client->Instantiate(model, 1)};
  ASSERT_TRUE(Triples(instances[0], 4, kSize));
  const int64_t with_one = HeapBytesInUse();
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(Triples(instances.emplace_back(client->Instantiate(model, 1)), 4, kSize));
  EXPECT_LT(HeapBytesInUse() - with_one, kSize * kSize * int64_t{sizeof(float)});
  client->FreeModel(model);

  std::vector<std::thread> threads;
  for (void* each : instances) {
    threads.emplace_back([this, each] {
      for (int rows = 1; rows < 12; ++rows) EXPECT_TRUE(Triples(each, rows, kSize));
      client->FreeInstance(each);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(Hosting, OverlappingRunsAreRefused) {
  ASSERT_TRUE(Start(tripling));
  ASSERT_TRUE(client->Resize(instance, kManyRows * 8, 2));
  std::atomic<bool> refused = false;
  const auto contend = [&] {
    EXPECT_TRUE(Eventually([&] {
      if (client->Invoke(instance)) return refused.load();
      EXPECT_NE(Client::Message().find("give each thread its own"), std::string::npos) << Client::Message();
      return refused = true;
    }));
  };
  std::thread other(contend);
  contend();
  other.join();
  EXPECT_TRUE(Triples(instance, 3));
}

TEST_P(Hosting, MemoryStaysFlat) {
  const std::string dense = Dense(64, 3);
  const auto growth = [&](int warm_up, const std::function<bool(int)>& step) {
    int64_t before = 0;
    for (int i = 0; i < warm_up + 300; ++i) {
      if (i == warm_up) before = HeapBytesInUse();
      EXPECT_TRUE(step(i));
    }
    return HeapBytesInUse() - before;
  };
  ASSERT_TRUE(Start(dense));
  EXPECT_LT(growth(1, [&](int) { return Triples(instance, 8, 64); }), 1000);
  // Each shape is new. They shrink, so that no buffer has reason to grow.
  EXPECT_LT(growth(40, [&](int i) { return Triples(instance, 400 - i, 64); }), 30'000);
  EXPECT_LT(growth(40, [&](int) { return Start(dense) && Triples(instance, 8, 64); }), 9000);
}

TEST_P(Hosting, AnAllocationThatFailsGivesItsSize) {
  ASSERT_TRUE(Start(tripling));
  EXPECT_FALSE(client->Resize(instance, 1 << 20, 1 << 13));
  EXPECT_NE(Client::Message().find("34359738368 bytes"), std::string::npos) << Client::Message();
  EXPECT_TRUE(Triples(instance, 2));
}

// Traps on, where the processor has them, and rounding upwards.
class StrictFloats {
 public:
  StrictFloats() {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fegetenv(&saved_);
    std::fesetround(FE_UPWARD);
#ifndef __aarch64__
    _mm_setcsr(_mm_getcsr() & ~(_MM_MASK_INVALID | _MM_MASK_DIV_ZERO | _MM_MASK_OVERFLOW));
#endif
  }
  ~StrictFloats() { std::fesetenv(&saved_); }

  static uint64_t Mode() {
#ifdef __aarch64__
    return __builtin_aarch64_get_fpcr();
#else
    return _mm_getcsr() & ~_MM_EXCEPT_MASK;
#endif
  }

 private:
  std::fenv_t saved_;
};

TEST_P(Hosting, FlushesDenormalsMasksTrapsAndRestoresTheCallersMode) {
  using Limits = std::numeric_limits<float>;
  Floats input;
  for (int i = 0; i < kManyRows / 2; ++i)
    input.insert(input.end(), {Limits::denorm_min(), Limits::max(), Limits::signaling_NaN(), 0.3F});
  Floats output(input.size());
  volatile float factor = 3;
  const float nearest = 0.3F * factor;
  // The first has nothing to compute but a constant, which overflows when it is folded.
  writer::Graph folded = writer::Scaling(Limits::max());
  folded.operators[0].inputs = {1, 1};
  const std::string folding = Write(folded);
  {
    const StrictFloats strict;
    const uint64_t mode = StrictFloats::Mode();
    ASSERT_TRUE(Start(folding));
    ASSERT_TRUE(Start(tripling, 2));
    ASSERT_TRUE(client->Resize(instance, kManyRows, 2) && client->Run(instance, input, output));
    EXPECT_EQ(StrictFloats::Mode(), mode);
    ASSERT_TRUE(Start(Dense(4, 3)));
    EXPECT_FALSE(client->Resize(instance, 1, 3) && client->Invoke(instance));
    EXPECT_EQ(StrictFloats::Mode(), mode);
  }
  for (size_t i = 0; i < output.size(); i += 4) {
    ASSERT_TRUE(output[i] == 0 && output[i + 1] >= Limits::max() && output[i + 3] == nearest) << "at " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(, Hosting, testing::Values(Client::Api::kTensorling, Client::Api::kTfLite),
                         [](const auto& info) { return info.param == Client::Api::kTfLite ? "TfLite" : "Tensorling"; });

}  // namespace
