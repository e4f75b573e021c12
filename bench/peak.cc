// One core's peak rate of multiplies and adds, which the race's floor divides by.
#include <algorithm>
#include <chrono>
#include <string_view>

#if defined(__x86_64__) && defined(__GNUC__)

namespace {

constexpr int kRounds = 500'000;
constexpr int kChains = 12;  // Independent sums, enough to hide the latency.

double Rate(double operations, void (*work)()) {
  double best = 1e9;
  for (int attempt = 0; attempt < 15; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return operations * kChains * kRounds / best;
}

}  // namespace

#define TL_RATE(instruction, v, operations)                                                                 \
  Rate(operations, [] {                                                                                     \
    asm volatile("vzeroall");                                                                               \
    for (int i = 0; i < kRounds; ++i) {                                                                     \
      asm volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction " %" v "14,%" v "15,%" v "\\r\n.endr"); \
    }                                                                                                       \
  })

// Operations a second, for "fp32" or "int8".
extern "C" __attribute__((visibility("default"))) double peak_rate(const char* kind) {
  const bool is_float = std::string_view(kind) == "fp32";
  if (!is_float && __builtin_cpu_supports("avx512vnni")) return TL_RATE("vpdpbusd", "zmm", 128);
  if (__builtin_cpu_supports("avx512f")) return TL_RATE("vfmadd231ps", "zmm", 32) * (is_float ? 1 : 2);
  return __builtin_cpu_supports("fma") ? TL_RATE("vfmadd231ps", "ymm", 16) * (is_float ? 1 : 2) : 0;
}

#else

extern "C" __attribute__((visibility("default"))) double peak_rate(const char* /*kind*/) { return 0; }

#endif
