// Streaming LOG and CHECK, for the stand-ins of TensorFlow's logging and of glog.
//
// A failed CHECK or LOG(FATAL) aborts, or throws FatalError if TL_LOG_THROWS is defined before this header is first
// included. Macros that the program already has, from the real glog or Abseil, are left as they are.
#ifndef TENSORLING_COMPAT_LOGGING_H_
#define TENSORLING_COMPAT_LOGGING_H_

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "tensorling/compat/portability.h"

#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4018 4389 4996)  // Signed against unsigned, and getenv.
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#endif

namespace tensorling {
namespace compat {

class FatalError : public std::runtime_error {
 public:
  explicit FatalError(const std::string& message) : std::runtime_error(message) {}
};

inline int LevelFromEnvironment(const char* name, const char* other_name) {
  const char* text = std::getenv(name);
  if (!text) text = std::getenv(other_name);
  return text ? std::atoi(text) : 0;
}

// Lines less severe than this are dropped: 0 is INFO, 1 WARNING, 2 ERROR and 3 FATAL.
inline int& MinLogLevel() {
  static int level = LevelFromEnvironment("TF_CPP_MIN_LOG_LEVEL", "GLOG_minloglevel");
  return level;
}

inline int& MaxVerboseLevel() {
  static int level = LevelFromEnvironment("TF_CPP_MAX_VLOG_LEVEL", "GLOG_v");
  return level;
}

// Collects one line, which the `&` of one of the three structs below then ends.
class LogLine : public std::ostringstream {
 public:
  LogLine(const char* file, int line, int severity) : file_(file), line_(line), severity_(severity) {}
  std::ostream& stream() { return *this; }

  void Print() const {
    if (severity_ < MinLogLevel() && severity_ < 3) return;
    const std::string path = file_;
    std::string text = str();
    if (text.empty() || text.back() != '\n') text += '\n';
    text = "IWEF"[severity_] + (" " + path.substr(path.find_last_of("/\\") + 1)) + ":" + std::to_string(line_) + "] " +
           text;
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

 private:
  const char* file_;
  int line_;
  int severity_;
};

struct PrintLine {
  void operator&(std::ostream& line) const { static_cast<LogLine&>(line).Print(); }
};

struct PrintAndAbort {
  TL_NORETURN void operator&(std::ostream& line) const {
    static_cast<LogLine&>(line).Print();
    std::abort();
  }
};

struct PrintAndThrow {
  TL_NORETURN void operator&(std::ostream& line) const {
    static_cast<LogLine&>(line).Print();
#if defined(__EXCEPTIONS) || defined(_CPPUNWIND)
    throw FatalError(static_cast<LogLine&>(line).str());
#else
    std::abort();
#endif
  }
};

// Numbers go by value, so that a static constant needs no definition.
template <class T>
typename std::enable_if<std::is_arithmetic<T>::value, T>::type CheckOperand(T value) {
  return value;
}
template <class T>
typename std::enable_if<!std::is_arithmetic<T>::value, const T&>::type CheckOperand(const T& value) {
  return value;
}

template <class T>
void PrintOperand(std::ostream& out, const T& value) {
  out << value;
}
inline void PrintOperand(std::ostream& out, std::nullptr_t) { out << "nullptr"; }
inline void PrintOperand(std::ostream& out, unsigned char value) { out << static_cast<int>(value); }
inline void PrintOperand(std::ostream& out, signed char value) { out << static_cast<int>(value); }

typedef std::unique_ptr<std::string> CheckFailure;

template <class A, class B>
CheckFailure DescribeFailure(const A& a, const B& b, const char* condition) {
  std::ostringstream out;
  out << "Check failed: " << condition << " (";
  PrintOperand(out, a);
  out << " vs. ";
  PrintOperand(out, b);
  out << ") ";
  return CheckFailure(new std::string(out.str()));
}

#define TL_DEFINE_COMPARISON(name, op)                               \
  template <class A, class B>                                        \
  CheckFailure name(const A& a, const B& b, const char* condition) { \
    if (a op b) return CheckFailure();                               \
    return DescribeFailure(a, b, condition);                         \
  }
TL_DEFINE_COMPARISON(CheckEq, ==)
TL_DEFINE_COMPARISON(CheckNe, !=)
TL_DEFINE_COMPARISON(CheckLt, <)
TL_DEFINE_COMPARISON(CheckLe, <=)
TL_DEFINE_COMPARISON(CheckGt, >)
TL_DEFINE_COMPARISON(CheckGe, >=)
#undef TL_DEFINE_COMPARISON

template <class End, class T>
T&& CheckNotNull(T&& pointer, const char* file, int line, const char* name) {
  if (pointer == nullptr) End() & LogLine(file, line, 3).stream() << "Check failed: '" << name << "' must be non NULL";
  return std::forward<T>(pointer);
}

}  // namespace compat
}  // namespace tensorling

#ifdef _MSC_VER
#pragma warning(pop)
#else
#pragma GCC diagnostic pop
#endif

#ifdef TL_LOG_THROWS
#define TL_LOG_END_FATAL ::tensorling::compat::PrintAndThrow
#else
#define TL_LOG_END_FATAL ::tensorling::compat::PrintAndAbort
#endif

// Severities are pasted and never expanded, since <windows.h> defines ERROR.
#define TL_LOG_LINE(end, severity) end() & ::tensorling::compat::LogLine(__FILE__, __LINE__, severity).stream()
#define TL_LOG_INFO TL_LOG_LINE(::tensorling::compat::PrintLine, 0)
#define TL_LOG_WARNING TL_LOG_LINE(::tensorling::compat::PrintLine, 1)
#define TL_LOG_ERROR TL_LOG_LINE(::tensorling::compat::PrintLine, 2)
#define TL_LOG_FATAL TL_LOG_LINE(TL_LOG_END_FATAL, 3)
#define TL_LOG_QFATAL TL_LOG_FATAL
#ifdef NDEBUG
#define TL_LOG_DEBUGGING false
#define TL_LOG_DFATAL TL_LOG_ERROR
#else
#define TL_LOG_DEBUGGING true
#define TL_LOG_DFATAL TL_LOG_FATAL
#endif

#define TL_LOG_WHEN(condition) !(condition) ? (void)0:

// `condition` sees in tl_count how often this place has been passed before.
#define TL_LOG_COUNTED(condition)                                              \
  for (bool tl_once = true; tl_once; tl_once = false)                          \
    for (static std::atomic<unsigned> tl_counter(0); tl_once; tl_once = false) \
      for (const unsigned tl_count = tl_counter++; tl_once && (condition); tl_once = false)

#define TL_CHECK(condition) \
  while (!(condition)) TL_LOG_FATAL << "Check failed: " #condition " "
#define TL_CHECK_OP(name, op, a, b)                                                                            \
  while (::tensorling::compat::CheckFailure tl_failure = ::tensorling::compat::name(                           \
             ::tensorling::compat::CheckOperand(a), ::tensorling::compat::CheckOperand(b), #a " " #op " " #b)) \
  TL_LOG_FATAL << *tl_failure
#define TL_WHEN_DEBUGGING for (bool tl_debugging = TL_LOG_DEBUGGING; tl_debugging; tl_debugging = false)

#ifndef LOG
#define LOG(severity) TL_LOG_##severity
#endif
#ifndef LOG_IF
#define LOG_IF(severity, condition) TL_LOG_WHEN(condition) TL_LOG_##severity
#endif
#ifndef LOG_EVERY_N
#define LOG_EVERY_N(severity, n) TL_LOG_COUNTED((n) > 0 && tl_count % static_cast<unsigned>(n) == 0) TL_LOG_##severity
#define LOG_FIRST_N(severity, n) TL_LOG_COUNTED(tl_count < static_cast<unsigned>(n)) TL_LOG_##severity
#endif
#ifndef DLOG
#define DLOG(severity) TL_LOG_WHEN(TL_LOG_DEBUGGING) TL_LOG_##severity
#define DLOG_IF(severity, condition) TL_LOG_WHEN(TL_LOG_DEBUGGING && (condition)) TL_LOG_##severity
#endif
#ifndef VLOG_IS_ON
#define VLOG_IS_ON(level) ((level) <= ::tensorling::compat::MaxVerboseLevel())
#endif
#ifndef VLOG
#define VLOG(level) TL_LOG_WHEN(VLOG_IS_ON(level)) TL_LOG_INFO
#define DVLOG(level) TL_LOG_WHEN(TL_LOG_DEBUGGING&& VLOG_IS_ON(level)) TL_LOG_INFO
#endif

// Test frameworks have a CHECK of their own, and none of the rest.
#ifndef CHECK
#define CHECK(condition) TL_CHECK(condition)
#endif
#ifndef CHECK_EQ
#define CHECK_EQ(a, b) TL_CHECK_OP(CheckEq, ==, a, b)
#define CHECK_NE(a, b) TL_CHECK_OP(CheckNe, !=, a, b)
#define CHECK_LT(a, b) TL_CHECK_OP(CheckLt, <, a, b)
#define CHECK_LE(a, b) TL_CHECK_OP(CheckLe, <=, a, b)
#define CHECK_GT(a, b) TL_CHECK_OP(CheckGt, >, a, b)
#define CHECK_GE(a, b) TL_CHECK_OP(CheckGe, >=, a, b)
#endif
#ifndef CHECK_NOTNULL
#define CHECK_NOTNULL(pointer) \
  ::tensorling::compat::CheckNotNull<TL_LOG_END_FATAL>((pointer), __FILE__, __LINE__, #pointer)
#endif
#ifndef DCHECK
#define DCHECK(condition) TL_WHEN_DEBUGGING TL_CHECK(condition)
#define DCHECK_EQ(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckEq, ==, a, b)
#define DCHECK_NE(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckNe, !=, a, b)
#define DCHECK_LT(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckLt, <, a, b)
#define DCHECK_LE(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckLe, <=, a, b)
#define DCHECK_GT(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckGt, >, a, b)
#define DCHECK_GE(a, b) TL_WHEN_DEBUGGING TL_CHECK_OP(CheckGe, >=, a, b)
#endif

#endif
