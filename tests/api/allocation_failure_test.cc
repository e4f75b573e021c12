// Fails each allocation in turn, from loading a model to running it. On Linux, a library uses its host's operator new.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "clients.h"
#include "model_writer.h"

namespace {

std::atomic<int64_t> allocations_before_failure = -1;

void* Take(size_t bytes, size_t alignment = sizeof(void*) * 2) noexcept {
  void* block = nullptr;
  return allocations_before_failure-- != 0 && posix_memalign(&block, alignment, bytes + 1) == 0 ? block : nullptr;
}

void* OrThrow(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

void* operator new(size_t bytes) { return OrThrow(Take(bytes)); }
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return Take(bytes); }
void* operator new(size_t bytes, std::align_val_t to) { return OrThrow(Take(bytes, static_cast<size_t>(to))); }
void* operator new(size_t bytes, std::align_val_t to, const std::nothrow_t& /*tag*/) noexcept {
  return Take(bytes, static_cast<size_t>(to));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*to*/) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/, std::align_val_t /*to*/) noexcept { std::free(block); }

TEST(AllocationFailure, AnyCallCanBeTriedAgain) {
  constexpr int kRows = 1 << 16;
  const std::string file = Write(writer::Scaling(3));
  const std::vector<float> input(size_t{2} * kRows, 2);
  const std::vector<float> expected(input.size(), 6);
  for (const Client::Api api : {Client::Api::kTensorling, Client::Api::kTfLite}) {
    const auto client = Client::Load(api, Client::PathOf(api));
    int failures = 0;
    const auto twice = [&](const auto& call) { return call() || (++failures, call()); };
    for (int64_t n = 0, left = -1; left < 0; ++n) {
      std::vector<float> output(input.size());
      void* model = nullptr;
      void* instance = nullptr;
      allocations_before_failure = n;
      const bool done = twice([&] { return (model = client->ModelFromMemory(file)) != nullptr; }) &&
                        twice([&] { return (instance = client->Instantiate(model, 2)) != nullptr; }) &&
                        twice([&] { return client->Resize(instance, kRows, 2); }) &&
                        twice([&] { return client->Run(instance, input, output); });
      client->FreeInstance(instance);
      client->FreeModel(model);
      left = allocations_before_failure.exchange(-1);
      ASSERT_TRUE(done) << "after allocation " << n << " failed: " << Client::Message();
      ASSERT_TRUE(output == expected) << "after allocation " << n << " failed";
    }
    if (failures == 0) GTEST_SKIP() << "the library has its own C++ runtime";
    EXPECT_GT(failures, 50);
  }
}
