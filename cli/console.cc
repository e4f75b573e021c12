#include "cli/console.h"

#include <cstdio>

#include "base/error.h"
#include "cli/system.h"

namespace tl::cli {

void Print(std::string_view text) {
  if (!Write(stdout, text)) Fail(ErrorCode::kFile, "cannot write to standard output");
}

void Complain(std::string_view message) {
  std::string text = "tensorling: ";
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    text += Printable(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  Write(stderr, text + Printable(message) + '\n');
}

std::string Printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

ProgressBar::ProgressBar(size_t total) : total_(total), enabled_(total > 1 && StderrIsTerminal()) {}

void ProgressBar::Show(size_t done) {
  if (!enabled_) return;
  constexpr size_t kWidth = 30;
  std::string line = fmt::format("[{:<{}}] {}/{}", std::string(done * kWidth / total_, '#'), kWidth, done, total_);
  if (done > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    line += fmt::format(", {:.0f} s left", spent.count() / done * (total_ - done));
  }
  Write(stderr, fmt::format("\r{:<{}}", line, shown_width_));
  shown_width_ = line.size();
}

void ProgressBar::Hide() {
  if (shown_width_ > 0) Write(stderr, '\r' + std::string(shown_width_, ' ') + '\r');
  shown_width_ = 0;
}

}  // namespace tl::cli
