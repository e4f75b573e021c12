// LOG, VLOG and CHECK. Lines go to the standard error, and a failed CHECK of the program's own aborts it.
#ifndef TENSORFLOW_CORE_PLATFORM_LOGGING_H_
#define TENSORFLOW_CORE_PLATFORM_LOGGING_H_

#include <iostream>

#include "tensorflow/core/platform/strcat.h"
#include "tensorling/compat/logging.h"

#ifndef QCHECK
#define QCHECK(condition) TL_CHECK(condition)
#define QCHECK_EQ(a, b) TL_CHECK_OP(CheckEq, ==, a, b)
#define QCHECK_NE(a, b) TL_CHECK_OP(CheckNe, !=, a, b)
#define QCHECK_LT(a, b) TL_CHECK_OP(CheckLt, <, a, b)
#define QCHECK_LE(a, b) TL_CHECK_OP(CheckLe, <=, a, b)
#define QCHECK_GT(a, b) TL_CHECK_OP(CheckGt, >, a, b)
#define QCHECK_GE(a, b) TL_CHECK_OP(CheckGe, >=, a, b)
#endif

namespace tensorling {
namespace compat {

// For a wrong call that has no Status to return. TensorFlow aborts there; this throws FatalError.
TL_NORETURN inline void Misuse(const std::string& message) {
  PrintAndThrow() & LogLine("tensorflow", 0, 3).stream() << message;
}

}  // namespace compat
}  // namespace tensorling

#endif
