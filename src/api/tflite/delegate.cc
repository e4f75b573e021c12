#include "api/tflite/delegate.h"

#include <cstring>
#include <new>

#include "api/tflite/reporter.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

struct TfLiteXNNPackDelegateWeightsCache {};

namespace tl::lite {
namespace {

struct Xnnpack : TfLiteDelegate {
  TfLiteXNNPackDelegateOptions options;
};

// Takes over no node. Its address is what marks a delegate as ours.
TfLiteStatus PrepareXnnpack(TfLiteContext* /*context*/, TfLiteDelegate* /*delegate*/) { return kTfLiteOk; }

const Xnnpack& XnnpackOf(const TfLiteDelegate* delegate) {
  if (NotNull(delegate, "delegate").Prepare != PrepareXnnpack) {
    throw StatusError(kTfLiteDelegateError,
                      "this library runs models on its own kernels, and accepts no delegate but XNNPACK's; "
                      "leave the delegate out");
  }
  return *static_cast<const Xnnpack*>(delegate);
}

}  // namespace

int ThreadsOfDelegate(const TfLiteDelegate* delegate) { return XnnpackOf(delegate).options.num_threads; }

}  // namespace tl::lite

using tl::lite::Reporter;
using tl::lite::XnnpackOf;

TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault() {
  return {.flags = TFLITE_XNNPACK_DELEGATE_FLAG_QS8 | TFLITE_XNNPACK_DELEGATE_FLAG_QU8};
}

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  return Reporter().Get<TfLiteDelegate*>(nullptr, [&] {
    auto* delegate =
        new tl::lite::Xnnpack{{.Prepare = tl::lite::PrepareXnnpack}, TfLiteXNNPackDelegateOptionsDefault()};
    delegate->data_ = delegate;
    if (options != nullptr)
      std::memcpy(&delegate->options.num_threads, static_cast<const void*>(options), sizeof(int32_t));
    return delegate;
  });
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) {
  if (delegate != nullptr) Reporter().Guard([&] { delete &XnnpackOf(delegate); });
}

const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(TfLiteDelegate* delegate) {
  return Reporter().Get<const TfLiteXNNPackDelegateOptions*>(nullptr, [&] { return &XnnpackOf(delegate).options; });
}

int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate* delegate) {
  return Reporter().Get(0, [&] { return static_cast<int>(XnnpackOf(delegate).options.flags); });
}

void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate* /*delegate*/) { return nullptr; }

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new (std::nothrow) TfLiteXNNPackDelegateWeightsCache;
}

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t /*bytes*/) {
  return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) { delete cache; }
void TfLiteXNNPackWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) { delete cache; }
bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider() { return true; }
const char* TfLiteXNNPackDelegateInMemoryFilePath() { return ":memory"; }
