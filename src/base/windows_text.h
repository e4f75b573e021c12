// Between our text and that of the wide Windows API. Only Windows builds define these.
#pragma once

#include <string>
#include <string_view>

namespace tl {

// Reads UTF-8, and text that is not valid UTF-8 in the ANSI code page.
std::wstring Widen(std::string_view text);
std::wstring WidenAnsi(std::string_view text);

std::string ToUtf8(std::wstring_view text);

}  // namespace tl
