/* Includes HEADER after the macros of <windows.h> and Qt that most often break other people's headers. */
#ifndef FOR_C
/* These come first, since libstdc++ would undefine min and max. */
#include <algorithm>
#include <chrono>
#include <complex>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <limits>
#include <list>
#include <locale>
#include <map>
#include <memory>
#include <numeric>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>
#endif

#define min(a, b) !broken
#define max(a, b) !broken
#define ERROR !broken
#define UNICODE
#define IN
#define OUT
#define OPTIONAL
#define DELETE !broken
#define interface !broken
#define STRICT 1
#define near
#define far
#define small !broken
#define slots
#define signals !broken
#define emit
#define foreach !broken
#define forever !broken

#define TL_USE_BOOST 0
#include HEADER

typedef int not_empty; /* C forbids a file that holds only macros. */

#ifdef CAFFE_CAFFE_HPP_
namespace caffe {
INSTANTIATE_CLASS(Net);
INSTANTIATE_CLASS(Blob);
INSTANTIATE_CLASS(MemoryDataLayer);
}  // namespace caffe
#endif

#ifdef TENSORFLOW_LITE_INTERPRETER_H_
inline TfLiteStatus UseTemplates(tflite::Interpreter& interpreter, tflite::Interpreter::TfLiteDelegatePtr delegate) {
  *interpreter.typed_input_tensor<float>(0) = *interpreter.typed_output_tensor<const float>(0);
  return interpreter.ModifyGraphWithDelegate(std::move(delegate));
}
#endif

#ifdef TENSORFLOW_LITE_C_COMMON_H_
TfLiteStatus UseChecks(TfLiteContext* context, const TfLiteTensor* tensor) {
  TF_LITE_ENSURE(context, !tensor->is_variable);
  TF_LITE_ENSURE_MSG(context, tensor->bytes > 0, "it is empty");
  TF_LITE_ENSURE_EQ(context, tensor->dims->data[1], 2);
  TF_LITE_ENSURE_TYPES_EQ(context, tensor->type, kTfLiteFloat32);
  TF_LITE_ENSURE_OK(context, context->AddTensors(context, 1, NULL));
  return kTfLiteOk;
}
#endif

#ifdef TENSORLING_TENSORLING_HPP_
template class tensorling::View<const float>;
inline void UseTemplates(tensorling::Session& session) {
  session.set_input("x", tensorling::Tensor({2}, std::vector<float>(2)));
  session.input<int8_t>(0)[0] = session.output<int8_t>(std::string("y"))[0];
}
#endif
