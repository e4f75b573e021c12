#ifdef _WIN32

#include "base/windows_text.h"

#include <windows.h>

namespace tl {
namespace {

std::wstring Decode(std::string_view text, UINT code_page, DWORD flags) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(code_page, flags, text.data(), size, wide.data(), size));
  return wide;
}

}  // namespace

std::wstring Widen(std::string_view text) {
  std::wstring wide = Decode(text, CP_UTF8, MB_ERR_INVALID_CHARS);
  return wide.empty() ? WidenAnsi(text) : wide;
}

std::wstring WidenAnsi(std::string_view text) { return Decode(text, CP_ACP, 0); }

std::string ToUtf8(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  const int room = static_cast<int>(bytes.size());
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), room / 3, bytes.data(), room, nullptr, nullptr));
  return bytes;
}

}  // namespace tl

#endif
