// The class Caffe, and the names and macros that programs expect with any of Caffe's headers. See docs/caffe.md.
#ifndef CAFFE_COMMON_HPP_
#define CAFFE_COMMON_HPP_

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "caffe/detail/boost.hpp"
#include "caffe/detail/gflags.hpp"
#include "caffe/detail/library.hpp"

#define STRINGIFY(words) #words
#define AS_STRING(macro) STRINGIFY(macro)

#define DISABLE_COPY_AND_ASSIGN(Class) \
 private:                              \
  Class(const Class&) = delete;        \
  Class& operator=(const Class&) = delete

// Windows programs put `extern` before this, so it begins with a variable.
#define INSTANTIATE_CLASS(Class)   \
  char gInstantiationGuard##Class; \
  template class Class<float>;     \
  template class Class<double>

#define NOT_IMPLEMENTED TL_CAFFE_FAIL << "this is not implemented"
#define NO_GPU TL_CAFFE_FAIL << "this has no GPU code"
#define STUB_GPU(Class) struct Class##HasNoGpuCode

namespace cv {
class Mat;
}

namespace google {
template <class T>
struct InGoogle {
  operator T() const { return value; }
  T value;
};
}  // namespace google

namespace caffe {

using boost::shared_ptr;
using std::fstream;
using std::ios;
using std::isinf;
using std::isnan;
using std::make_pair;
using std::map;
using std::ostringstream;
using std::pair;
using std::set;
using std::string;
using std::stringstream;
using std::vector;

namespace detail {

// Where there is a real function of this name, even one declared later, a call with an InGoogle prefers it to these.
template <class = void>
void ParseCommandLineFlags(int* argc, char*** argv, bool remove) {
  ::gflags::ParseCommandLineFlags(argc, argv, remove);
}
template <class = void>
void InitGoogleLogging(const char* program) {
  ::google::InitGoogleLogging(program);
}

// For crops and mirroring. A thread's draws are in order only if no other draws meanwhile.
inline std::atomic<uint32_t>& RandomState() {
  static std::atomic<uint32_t> state(0);
  return state;
}

inline uint32_t Random() {
  uint32_t bits = RandomState() += 0x9E3779B9u;
  bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
  bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
  return bits ^ bits >> 16;
}

}  // namespace detail

template <class Int, class Char>
void GlobalInit(Int* argc, Char*** argv) {
  using namespace detail;
  ParseCommandLineFlags(::google::InGoogle<Int*>{argc}, argv, true);
  InitGoogleLogging(::google::InGoogle<const Char*>{(*argv)[0]});
}

class Caffe {
 public:
  enum Brew { CPU, GPU };

  static Caffe& Get() {
    static Caffe caffe;
    return caffe;
  }

  // As in Caffe, each thread has a mode of its own. Without a usable GPU, runs say so once and use the CPU.
  static void set_mode(Brew mode) { tl_caffe_set_gpu_mode(mode == GPU ? 1 : 0); }
  static Brew mode() { return tl_caffe_gpu_mode() ? GPU : CPU; }

  static void SetDevice(int device) {
    if (device <= 0) return;
    LOG_FIRST_N(WARNING, 1) << "Tensorling uses the first GPU; to choose number " << device
                            << ", set CUDA_VISIBLE_DEVICES";
  }
  static bool CheckDevice(int device) {
    const char* description = nullptr;
    tl_error* error = tl_cuda_description(&description);
    tl_error_free(error);
    return device == 0 && description != nullptr;
  }
  static int FindDevice(int first = 0) { return first <= 0 && CheckDevice(0) ? 0 : -1; }
  static void DeviceQuery() {
    const char* description = nullptr;
    tl_error* error = tl_cuda_description(&description);
    const string text = error ? detail::MessageOf(error) : description;
    LOG(INFO) << text;
  }

  static void set_random_seed(unsigned seed) { detail::RandomState() = seed; }

  static int solver_count() { return 1; }
  static int solver_rank() { return 0; }
  static bool root_solver() { return true; }
};

}  // namespace caffe

#endif  // CAFFE_COMMON_HPP_
