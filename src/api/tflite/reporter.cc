#include "api/tflite/reporter.h"

#include <array>
#include <cstdio>
#include <mutex>
#include <new>

#ifdef _WIN32
#include <windows.h>
#endif

namespace tl::lite {
namespace {

constexpr size_t kMaxMessage = 4096;

std::mutex list_mutex;
ListedReporter* first_listed = nullptr;

// Needs no memory, since it may have to say that there is none.
void ReportByDefault(const char* format, va_list args) {
  std::array<char, kMaxMessage> text{};
  std::vsnprintf(text.data(), text.size(), format, args);
  std::fprintf(stderr, "ERROR: %s\n", text.data());
#ifdef _WIN32
  // A program with windows has no console, but its debugger shows this.
  std::array<wchar_t, kMaxMessage> wide{};
  MultiByteToWideChar(CP_UTF8, 0, text.data(), -1, wide.data(), static_cast<int>(wide.size()));
  OutputDebugStringW(wide.data());
  OutputDebugStringW(L"\n");
#endif
}

void Print(const Reporter* reporter, const char* format, ...) {
  va_list args;
  va_start(args, format);
  reporter->Report(format, args);
  va_end(args);
}

TfLiteStatus Catch(FunctionRef<void()> body, FunctionRef<Reporter()> reporter) noexcept {
  try {
    body();
    return kTfLiteOk;
  } catch (const StatusError& error) {
    reporter().Say(error.what());
    return error.status();
  } catch (const Error& error) {
    reporter().Say(error.what());
    if (error.code() == ErrorCode::kCancelled) return kTfLiteCancelled;
  } catch (const std::bad_alloc&) {
    reporter().Say("out of memory");
  } catch (const std::exception& error) {
    reporter().Say(error.what());
  } catch (...) {
    reporter().Say("an unknown exception was thrown");
  }
  return kTfLiteError;
}

}  // namespace

void Reporter::Report(const char* format, va_list args) const {
  if (callback != nullptr) {
    callback(user_data, format, args);
  } else {
    ReportByDefault(format, args);
  }
}

// The text goes as the format, since some bindings lose the arguments.
void Reporter::Say(const char* text) const {
  std::array<char, 2 * kMaxMessage> format{};
  for (size_t length = 0; *text != '\0' && length + 2 < format.size(); ++text) {
    if (*text == '%') format[length++] = '%';
    format[length++] = *text;
  }
  Print(this, format.data());
}

TfLiteStatus Reporter::Guard(FunctionRef<void()> body) const noexcept {
  return Catch(body, [&] { return *this; });
}

ListedReporter::ListedReporter(const Reporter& reporter) : Reporter(reporter) {
  const std::lock_guard lock(list_mutex);
  next_ = first_listed;
  first_listed = this;
}

ListedReporter::~ListedReporter() {
  const std::lock_guard lock(list_mutex);
  ListedReporter** link = &first_listed;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

Reporter ListedReporter::Of(const TfLiteTensor* tensor) {
  const std::lock_guard lock(list_mutex);
  for (const ListedReporter* listed = first_listed; listed != nullptr && tensor != nullptr; listed = listed->next_) {
    if (listed == tensor->allocation) return *listed;
  }
  return {};
}

TfLiteStatus GuardTensor(const TfLiteTensor* tensor, FunctionRef<void()> body) noexcept {
  return Catch(body, [&] { return ListedReporter::Of(tensor); });
}

}  // namespace tl::lite
