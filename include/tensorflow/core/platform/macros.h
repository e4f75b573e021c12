// Annotations that programs borrow from TensorFlow.
#ifndef TENSORFLOW_CORE_PLATFORM_MACROS_H_
#define TENSORFLOW_CORE_PLATFORM_MACROS_H_

#include "tensorling/compat/portability.h"

#define TF_MUST_USE_RESULT
#define TF_EXPORT
#define TF_ATTRIBUTE_NORETURN TL_NORETURN
#ifdef __GNUC__
#define TF_ATTRIBUTE_UNUSED __attribute__((unused))
#else
#define TF_ATTRIBUTE_UNUSED
#endif
#define TF_PREDICT_TRUE(condition) (condition)
#define TF_PREDICT_FALSE(condition) (condition)
#define TF_ARRAYSIZE(array) (sizeof(array) / sizeof(*(array)))
#define TF_DISALLOW_COPY_AND_ASSIGN(Class) \
  Class(const Class&) = delete;            \
  void operator=(const Class&) = delete

// Names of Abseil, Eigen and protobuf enter their namespaces through a using-directive. A real declaration of the same
// name hides them, whether it comes before or after, and none of them leaves a symbol in that namespace.
namespace tensorling {
namespace abseil_names {}
}  // namespace tensorling
namespace absl {
using namespace ::tensorling::abseil_names;
}

// What upstream defines in tsl it also offers in tensorflow.
namespace tensorflow {}
namespace tsl {
using namespace ::tensorflow;
}

#endif
