// Searching, splitting and joining of text.
#ifndef TENSORFLOW_CORE_PLATFORM_STR_UTIL_H_
#define TENSORFLOW_CORE_PLATFORM_STR_UTIL_H_

#include <vector>

#include "tensorflow/core/platform/strcat.h"

namespace tensorflow {
namespace str_util {

inline bool StartsWith(StringPiece text, StringPiece start) { return text.starts_with(start); }
inline bool EndsWith(StringPiece text, StringPiece tail) { return text.ends_with(tail); }
inline bool StrContains(StringPiece text, StringPiece part) { return text.contains(part); }

template <class View>
bool ConsumePrefix(View* text, StringPiece start) {
  if (!StringPiece(*text).starts_with(start)) return false;
  text->remove_prefix(start.size());
  return true;
}
template <class View>
bool ConsumeSuffix(View* text, StringPiece tail) {
  if (!StringPiece(*text).ends_with(tail)) return false;
  text->remove_suffix(tail.size());
  return true;
}
inline StringPiece StripPrefix(StringPiece text, StringPiece start) { return ConsumePrefix(&text, start), text; }
inline StringPiece StripSuffix(StringPiece text, StringPiece tail) { return ConsumeSuffix(&text, tail), text; }

inline void StripTrailingWhitespace(string* text) { text->erase(text->find_last_not_of(" \t\n\v\f\r") + 1); }

inline string Lowercase(StringPiece text) {
  string result = text.ToString();
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
  return result;
}
inline string Uppercase(StringPiece text) {
  string result = text.ToString();
  for (char& letter : result) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 32) : letter;
  return result;
}

inline string StringReplace(StringPiece text, StringPiece before, StringPiece after, bool all) {
  string result;
  for (size_t at = text.find(before); at != StringPiece::npos; at = text.find(before)) {
    result.append(text.data(), at).append(after.data(), after.size());
    text.remove_prefix(at + before.size());
    if (!all || before.empty()) break;
  }
  return result.append(text.data(), text.size());
}

inline string CEscape(StringPiece text) {
  string result;
  for (const char letter : text) {
    const size_t named = StringPiece("\n\r\t\"'\\").find(letter);
    if (named != StringPiece::npos) {
      result.append(1, '\\').append(1, "nrt\"'\\"[named]);
    } else if (letter < ' ' || letter > '~') {
      strings::Appendf(&result, "\\%03o", static_cast<unsigned char>(letter));
    } else {
      result += letter;
    }
  }
  return result;
}

template <class Items, class Append>
string Join(const Items& items, StringPiece separator, Append append) {
  string text;
  StringPiece before;
  for (const auto& item : items) {
    append(&text.append(before.data(), before.size()), item);
    before = separator;
  }
  return text;
}
template <class Items>
string Join(const Items& items, StringPiece separator) {
  typedef decltype(*std::begin(items)) Item;
  return ::tensorflow::str_util::Join(items, separator,
                                      [](string* text, Item item) { strings::StrAppend(text, item); });
}

struct AllowEmpty {
  bool operator()(StringPiece) const { return true; }
};
struct SkipEmpty {
  bool operator()(StringPiece part) const { return !part.empty(); }
};
struct SkipWhitespace {
  bool operator()(StringPiece part) const { return part.ToString().find_first_not_of(" \t\n\v\f\r") != string::npos; }
};

// Cuts at each of the `separators`. An empty text has no parts.
template <class Keep>
std::vector<string> Split(StringPiece text, StringPiece separators, Keep keep) {
  std::vector<string> parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const StringPiece part = text.substr(start, text.find_first_of(separators, start) - start);
    if (keep(part)) parts.push_back(part.ToString());
    start += part.size() + 1;
  }
  return parts;
}
template <class Keep>
std::vector<string> Split(StringPiece text, char separator, Keep keep) {
  return Split(text, StringPiece(&separator, 1), keep);
}
inline std::vector<string> Split(StringPiece text, StringPiece separators) {
  return Split(text, separators, AllowEmpty());
}
inline std::vector<string> Split(StringPiece text, char separator) { return Split(text, separator, AllowEmpty()); }

template <class Number>
bool SplitAndParseAsInts(StringPiece text, char separator, std::vector<Number>* numbers) {
  numbers->clear();
  for (const string& part : Split(text, separator)) {
    Number number = 0;
    if (!::tensorling::compat::ParseNumber(part, &number)) return false;
    numbers->push_back(number);
  }
  return true;
}
inline bool SplitAndParseAsFloats(StringPiece text, char separator, std::vector<float>* numbers) {
  return SplitAndParseAsInts(text, separator, numbers);
}

}  // namespace str_util
}  // namespace tensorflow

namespace tensorling {
namespace abseil_names {

using ::tensorflow::str_util::CEscape;
using ::tensorflow::str_util::ConsumePrefix;
using ::tensorflow::str_util::ConsumeSuffix;
using ::tensorflow::str_util::EndsWith;
using ::tensorflow::str_util::SkipEmpty;
using ::tensorflow::str_util::SkipWhitespace;
using ::tensorflow::str_util::StartsWith;
using ::tensorflow::str_util::StrContains;
using ::tensorflow::str_util::StripPrefix;
using ::tensorflow::str_util::StripSuffix;

inline std::string AsciiStrToLower(string_view text) { return ::tensorflow::str_util::Lowercase(text); }
inline std::string AsciiStrToUpper(string_view text) { return ::tensorflow::str_util::Uppercase(text); }

template <class Items, class... Append>
std::string StrJoin(const Items& items, string_view separator, Append... append) {
  return ::tensorflow::str_util::Join(items, separator, append...);
}

// Unlike Split, it cuts at the whole separator, and an empty text has one part.
template <class Keep = ::tensorflow::str_util::AllowEmpty>
std::vector<std::string> StrSplit(string_view text, string_view separator, Keep keep = Keep()) {
  std::vector<std::string> parts;
  for (bool more = true; more;) {
    const string_view part = text.substr(0, separator.empty() ? 1 : text.find(separator));
    if (keep(part)) parts.push_back(part.ToString());
    more = part.size() < text.size();
    text.remove_prefix(part.size() + separator.size());
  }
  return parts;
}
template <class Keep = ::tensorflow::str_util::AllowEmpty>
std::vector<std::string> StrSplit(string_view text, char separator, Keep keep = Keep()) {
  return StrSplit(text, string_view(&separator, 1), keep);
}

}  // namespace abseil_names
}  // namespace tensorling

#endif
