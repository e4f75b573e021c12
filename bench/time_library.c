/* time_library MODEL THREADS SECONDS: prints the median time of TfLiteInterpreterInvoke, in milliseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/lite/c/c_api.h>

#ifdef _WIN32
#include <windows.h>

static double now(void) {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return (double)ticks.QuadPart / (double)frequency.QuadPart;
}
#else
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
#endif

enum { kLeastRuns = 3, kMostRuns = 100000 };

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
  static double times[kMostRuns];
  if (argc != 4) return 2;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetNumThreads(options, atoi(argv[2]));
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(TfLiteModelCreateFromFile(argv[1]), options);
  if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return 1;
  for (int i = 0; i < TfLiteInterpreterGetInputTensorCount(interpreter); ++i) {
    TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, i);
    memset(TfLiteTensorData(input), 0x3E, TfLiteTensorByteSize(input)); /* As floats, 0.19. */
  }
  if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return 1;

  size_t runs = 0;
  for (const double end = now() + atof(argv[3]); runs < kLeastRuns || (runs < kMostRuns && now() < end); ++runs) {
    const double start = now();
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return 1;
    times[runs] = now() - start;
  }
  qsort(times, runs, sizeof *times, compare);
  printf("%f\n", 1e3 * times[runs / 2]);
  return 0;
}
