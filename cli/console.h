// Results go to standard output. Messages and progress go to standard error.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace tl::cli {

// Throws if the text cannot be written.
void Print(std::string_view text);

void Complain(std::string_view message);

// `text` with control characters escaped, so that a name can neither break a table nor command the terminal.
std::string Printable(std::string_view text);

// Shown only on a terminal, and only for more than one item.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ~ProgressBar() { Hide(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void Show(size_t done);
  // Call before printing anything else.
  void Hide();

 private:
  size_t total_;
  bool enabled_;
  size_t shown_width_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tl::cli
