// Ops that read strings as characters: patterns, case and encodings.
#pragma once

#include <optional>

#include "graph/op.h"
#include "ops/regex.h"

namespace tl {

// Whether a pattern matches all of each string. Inputs: the strings, and the pattern.
struct RegexMatch {
  static constexpr std::string_view kName = "RegexMatch";

  std::optional<Regex> compiled;  // If the pattern is constant.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the strings, the pattern, and the replacement, in which \0 to \9 stand for groups.
struct RegexReplace {
  static constexpr std::string_view kName = "RegexReplace";

  std::optional<Regex> compiled;
  bool all = true;  // Or only the first match in each string.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

struct ChangeCase {
  static constexpr std::string_view kName = "ChangeCase";

  bool upper = false;
  bool utf8 = false;  // Or only the letters of ASCII.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// With the alphabet for URLs, which ends in "-_".
struct Base64 {
  static constexpr std::string_view kName = "Base64";

  bool decode = false;
  bool pad = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// What becomes of bytes or numbers that are no character.
struct BadCharacters {
  enum class Action { kReplace, kFail, kDrop };

  Action action = Action::kReplace;
  int64_t replacement = 0xFFFD;
  bool controls = false;  // Those below U+0020 are replaced or dropped too.
};

// Outputs: row splits with a row for each string, int32 code points, and optionally the int64 offset of each.
struct Utf8Decode {
  static constexpr std::string_view kName = "Utf8Decode";

  BadCharacters bad;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// A string for each row. Inputs: int32 code points, and their row splits.
struct UnicodeEncode {
  static constexpr std::string_view kName = "UnicodeEncode";
  enum class Encoding { kUtf8, kUtf16BigEndian, kUtf32BigEndian };

  BadCharacters bad;
  Encoding encoding = Encoding::kUtf8;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
