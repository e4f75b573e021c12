#include "ops/unicode.h"

#include <algorithm>
#include <array>
#include <span>

namespace tl {
namespace {

// Every `step`th code point from `first` to `last` has its other case at a distance of `shift`.
struct CaseRun {
  int32_t first;
  int32_t last;
  int32_t step;
  int32_t shift;
};

// A run of a property is its first code point times 256, plus the index of its name. A long capital is a code point
// and the two or three of its upper case.
#include "ops/unicode_tables.inc"

constexpr int32_t kReplacement = 0xFFFD;

int32_t Mapped(std::span<const CaseRun> runs, int32_t code) {
  const auto run = std::ranges::lower_bound(runs, code, {}, &CaseRun::last);
  return run != runs.end() && code >= run->first && (code - run->first) % run->step == 0 ? code + run->shift : code;
}

std::string_view CategoryOf(int32_t code) {
  return kCategoryNames[std::ranges::upper_bound(kCategoryRuns, static_cast<uint32_t>(code) << 8 | 0xFF)[-1] & 0xFF];
}

int32_t TakeOrReplace(std::string_view& text) {
  const int32_t code = TakeCodePoint(text);
  return code == kMalformed ? kReplacement : code;
}

bool IsCased(int32_t code) {
  const std::string_view category = CategoryOf(code);
  return category == "Lu" || category == "Ll" || category == "Lt";
}

bool IsCaseIgnorable(int32_t code) {
  constexpr std::u32string_view kInsideWords = U"'.:\u00B7\u2018\u2019";
  const std::string_view category = CategoryOf(code);
  return category == "Mn" || category == "Me" || category == "Cf" || category == "Lm" || category == "Sk" ||
         kInsideWords.find(static_cast<char32_t>(code)) != std::u32string_view::npos;
}

bool BeginsCased(std::string_view text) {
  while (!text.empty()) {
    if (const int32_t code = TakeOrReplace(text); !IsCaseIgnorable(code)) return IsCased(code);
  }
  return false;
}

}  // namespace

int32_t TakeCodePoint(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kMalformed;
  const int tail = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  int32_t code = lead & (0x3F >> tail);
  // The bounds on the second byte leave out surrogates, and forms that are too long or too high.
  int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 0; i < tail; ++i, low = 0x80, high = 0xBF) {
    const int byte = text.empty() ? 0 : static_cast<uint8_t>(text[0]);
    if (byte < low || byte > high) return kMalformed;
    code = code << 6 | (byte & 0x3F);
    text.remove_prefix(1);
  }
  return code;
}

std::string Utf8Of(int32_t scalar_value) {
  if (scalar_value < 0x80) return {static_cast<char>(scalar_value)};
  int tail = scalar_value < 0x800 ? 1 : scalar_value < 0x10000 ? 2 : 3;
  std::string bytes = {static_cast<char>(0xFF80 >> tail | scalar_value >> 6 * tail)};
  while (tail-- > 0) bytes += static_cast<char>(0x80 | (scalar_value >> 6 * tail & 0x3F));
  return bytes;
}

std::vector<CodeRange> CodePointsNamed(std::string_view name) {
  std::vector<CodeRange> ranges;
  if (name.empty()) return ranges;
  const bool is_script = std::ranges::count(kScriptNames, name) > 0;
  const auto runs = is_script ? std::span<const uint32_t>(kScriptRuns) : std::span<const uint32_t>(kCategoryRuns);
  for (size_t i = 0; i < runs.size(); ++i) {
    const uint32_t index = runs[i] & 0xFF;
    if (is_script ? kScriptNames[index] != name : !kCategoryNames[index].starts_with(name)) continue;
    const int32_t last = i + 1 < runs.size() ? static_cast<int32_t>(runs[i + 1] >> 8) - 1 : kMaxCodePoint;
    ranges.push_back({static_cast<int32_t>(runs[i] >> 8), last});
  }
  return ranges;
}

int32_t LowerOf(int32_t code) { return Mapped(kLowerRuns, code); }
int32_t UpperOf(int32_t code) { return Mapped(kUpperRuns, code); }

std::string LowerOf(std::string_view text) {
  constexpr int32_t kDottedI = 0x130;
  constexpr int32_t kDotAbove = 0x307;
  constexpr int32_t kSigma = 0x3A3;
  constexpr int32_t kFinalSigma = 0x3C2;
  std::string lower;
  for (bool after_cased = false; !text.empty();) {
    const int32_t code = TakeOrReplace(text);
    lower += Utf8Of(code == kSigma && after_cased && !BeginsCased(text) ? kFinalSigma : LowerOf(code));
    if (code == kDottedI) lower += Utf8Of(kDotAbove);
    if (!IsCaseIgnorable(code)) after_cased = IsCased(code);
  }
  return lower;
}

std::string UpperOf(std::string_view text) {
  std::string upper;
  while (!text.empty()) {
    const int32_t code = TakeOrReplace(text);
    const auto* found =
        std::ranges::lower_bound(kLongCapitals, code, {}, [](const auto& row) { return int32_t{row[0]}; });
    if (found == std::end(kLongCapitals) || (*found)[0] != code) {
      upper += Utf8Of(UpperOf(code));
      continue;
    }
    for (size_t i = 1; i < found->size() && (*found)[i] != 0; ++i) upper += Utf8Of((*found)[i]);
  }
  return upper;
}

}  // namespace tl
