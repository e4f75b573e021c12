#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"
#include "ops/regex.h"

namespace tl {
namespace {

using Code = Regex::Code;
using Steps = std::vector<Regex::Step>;  // Jumps are relative, so pieces can be moved and repeated.
using Ranges = std::vector<CodeRange>;

constexpr size_t kMaxSteps = 100'000;
constexpr size_t kMaxRanges = 1'000'000;
constexpr int kMaxNesting = 200;
constexpr int kMaxRepeat = 1000;

// Each with the first and last character of its ranges.
constexpr std::pair<std::string_view, std::string_view> kAsciiClasses[] = {{"alnum", "09AZaz"},
                                                                           {"alpha", "AZaz"},
                                                                           {"ascii", {"\0\x7F", 2}},
                                                                           {"blank", "\t\t  "},
                                                                           {"cntrl", {"\0\x1F\x7F\x7F", 4}},
                                                                           {"digit", "09"},
                                                                           {"graph", "!~"},
                                                                           {"lower", "az"},
                                                                           {"print", " ~"},
                                                                           {"punct", "!/:@[`{~"},
                                                                           {"space", "\t\r  "},
                                                                           {"upper", "AZ"},
                                                                           {"word", "09AZ__az"},
                                                                           {"xdigit", "09AFaf"}};

Ranges RangesOf(std::string_view pairs) {
  Ranges ranges;
  for (size_t i = 0; i < pairs.size(); i += 2) ranges.push_back({pairs[i], pairs[i + 1]});
  return ranges;
}

Ranges Complement(const Ranges& ranges) {
  Ranges others;
  int32_t next = 0;
  for (const CodeRange& range : ranges) {
    if (range.first > next) others.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next <= kMaxCodePoint) others.push_back({next, kMaxCodePoint});
  return others;
}

Ranges Merged(Ranges ranges) {
  std::ranges::sort(ranges, {}, &CodeRange::first);
  Ranges merged;
  for (const CodeRange& range : ranges) {
    if (merged.empty() || range.first > merged.back().last + 1) merged.push_back(range);
    merged.back().last = std::max(merged.back().last, range.last);
  }
  return merged;
}

int32_t Length(const Steps& steps) { return static_cast<int32_t>(steps.size()); }

void Append(const Steps& tail, Steps& steps) {
  Require(steps.size() + tail.size() <= kMaxSteps, "it is too large");
  steps.insert(steps.end(), tail.begin(), tail.end());
}

Regex::Step Fork(int32_t more, int32_t fewer, bool greedy) {
  return {Code::kFork, greedy ? more : fewer, greedy ? fewer : more};
}

struct Repeat {
  int least = 0;
  int most = -1;  // Or no limit.
};

Steps Repeated(const Steps& body, Repeat repeat, bool greedy) {
  Steps steps;
  for (int i = 0; i < repeat.least; ++i) Append(body, steps);
  if (repeat.most < 0) {
    if (repeat.least == 0) {
      steps.push_back(Fork(1, Length(body) + 2, greedy));
      Append(body, steps);
    }
    steps.push_back(Fork(-Length(body), 1, greedy));
  }
  for (int left = repeat.most - repeat.least; left > 0; --left) {
    steps.push_back(Fork(1, left * (Length(body) + 1), greedy));
    Append(body, steps);
  }
  return steps;
}

class Compiler {
 public:
  Compiler(std::string_view pattern, Regex& regex) : rest_(pattern), regex_(regex) {}

  Steps Pattern() {
    Steps steps = Saved(0, Alternatives(0));
    Require(rest_.empty(), "it has a ) that closes nothing");
    steps.push_back({Code::kMatch});
    return steps;
  }

 private:
  struct Flags {
    bool any_case = false;
    bool many_lines = false;
    bool dot_takes_newline = false;
    bool lazy = false;
  };

  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  int32_t TakeCode() {
    Require(!rest_.empty(), "it ends too soon");
    const int32_t code = TakeCodePoint(rest_);
    Require(code != kMalformed, "it is not UTF-8");
    return code;
  }

  std::string_view TakeUntil(std::string_view end) {
    const std::string_view text = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(text.size());
    Require(Take(end), "a {} is missing", end);
    return text;
  }

  // Nothing if it has no digit, or is out of range.
  std::optional<int32_t> TakeNumber(int base, size_t most_digits) {
    uint32_t number = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (error != std::errc() || number > kMaxCodePoint) return std::nullopt;
    rest_.remove_prefix(end - digits.data());
    return static_cast<int32_t>(number);
  }

  static Steps Saved(int group, const Steps& body) {
    Steps steps = {{Code::kSave, 2 * group}};
    Append(body, steps);
    steps.push_back({Code::kSave, 2 * group + 1});
    return steps;
  }

  Steps Alternatives(int depth) {
    Require(depth <= kMaxNesting, "it nests more than {} deep", kMaxNesting);
    Steps steps;
    std::vector<int32_t> jumps;
    Steps choice = Sequence(depth);
    for (; Take("|"); choice = Sequence(depth)) {
      steps.push_back(Fork(1, Length(choice) + 2, true));
      Append(choice, steps);
      jumps.push_back(Length(steps));
      steps.push_back({Code::kJump});
    }
    Append(choice, steps);
    for (const int32_t jump : jumps) steps[jump].x = Length(steps) - jump;
    return steps;
  }

  Steps Sequence(int depth) {
    Steps steps;
    std::optional<Steps> last;  // What a repeat would apply to.
    const auto add = [&](std::optional<Steps> next) {
      Append(std::exchange(last, std::move(next)).value_or(Steps{}), steps);
    };
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      if (const std::optional<Repeat> repeat = TakeRepeat()) {
        Require(last.has_value(), "it repeats nothing, or a repeat");
        last = Repeated(*last, *repeat, Take("?") == flags_.lazy);
        add(std::nullopt);
      } else if (Take("\\Q")) {
        while (!rest_.empty() && !Take("\\E")) add(Literal(TakeCode()));
      } else {
        add(Take("(") ? Group(depth) : Atom());
      }
    }
    add(std::nullopt);
    return steps;
  }

  // A brace that begins no count is a literal.
  std::optional<Repeat> TakeRepeat() {
    if (Take("*")) return Repeat{0, -1};
    if (Take("+")) return Repeat{1, -1};
    if (Take("?")) return Repeat{0, 1};
    const std::string_view start = rest_;
    if (const std::optional<int32_t> least = Take("{") ? TakeNumber(10, 8) : std::nullopt) {
      const Repeat repeat{*least, Take(",") ? TakeNumber(10, 8).value_or(-1) : *least};
      if (Take("}")) {
        Require(std::max(repeat.least, repeat.most) <= kMaxRepeat && (repeat.most < 0 || repeat.most >= repeat.least),
                "the counts of a repeat must be in order, and at most {}", kMaxRepeat);
        return repeat;
      }
    }
    rest_ = start;
    return std::nullopt;
  }

  // Nothing if it only sets flags.
  std::optional<Steps> Group(int depth) {
    const Flags outer = flags_;
    bool captures = true;
    if (!rest_.starts_with("?<=") && !rest_.starts_with("?<!") && (Take("?P<") || Take("?<"))) {
      Require(!TakeUntil(">").empty(), "a group has an empty name");
    } else if (Take("?")) {
      captures = false;
      for (bool on = true; !Take(":");) {
        if (Take(")")) return std::nullopt;
        const int32_t letter = TakeCode();
        bool* flag = letter == 'i'   ? &flags_.any_case
                     : letter == 'm' ? &flags_.many_lines
                     : letter == 's' ? &flags_.dot_takes_newline
                     : letter == 'U' ? &flags_.lazy
                                     : nullptr;
        Require(flag != nullptr || (letter == '-' && on), "there is no group that begins (?{}", Utf8Of(letter));
        (flag != nullptr ? *flag : on) = flag != nullptr && on;
      }
    }
    const int group = captures ? regex_.groups++ : 0;
    const Steps body = Alternatives(depth + 1);
    Require(Take(")"), "a ) is missing");
    flags_ = outer;
    return captures ? Saved(group, body) : body;
  }

  Steps Atom() {
    if (Take("^")) return {{flags_.many_lines ? Code::kLineBegin : Code::kTextBegin}};
    if (Take("$")) return {{flags_.many_lines ? Code::kLineEnd : Code::kTextEnd}};
    if (Take("\\A")) return {{Code::kTextBegin}};
    if (Take("\\z")) return {{Code::kTextEnd}};
    if (Take("\\b")) return {{Code::kWordEdge}};
    if (Take("\\B")) return {{Code::kNoWordEdge}};
    if (Take(".")) return OneOf(RangesOf(flags_.dot_takes_newline ? "" : "\n\n"), true);
    if (Take("[")) return Bracket();
    if (bool negated = false; const std::optional<Ranges> ranges = TakeNamedClass(negated))
      return OneOf(*ranges, negated);
    return Literal(TakeCharacter());
  }

  Steps Literal(int32_t code) { return OneOf({{code, code}}, false); }

  Steps OneOf(Ranges ranges, bool negated) {
    // A letter with two lower cases, such as sigma, is looked up by the usual one.
    for (size_t i = 0, count = ranges.size(); flags_.any_case && i < count; ++i) {
      const auto [code, last] = ranges[i];
      if (code == last && code != 0x130 && code != 0x131)
        ranges.push_back({LowerOf(UpperOf(code)), LowerOf(UpperOf(code))});
    }
    Count(ranges);
    regex_.classes.push_back({Merged(std::move(ranges)), flags_.any_case, negated});
    return {{Code::kClass, static_cast<int32_t>(regex_.classes.size() - 1)}};
  }

  void Count(const Ranges& ranges) { Require((range_count_ += ranges.size() + 1) <= kMaxRanges, "it is too large"); }

  Steps Bracket() {
    const bool negated = Take("^");
    Ranges ranges;
    for (bool first = true; first || !Take("]"); first = false) {
      bool excluded = false;
      std::optional<Ranges> named = TakeAsciiClass(excluded);
      if (!named) named = TakeNamedClass(excluded);
      if (named) {
        Count(*named);
        for (const CodeRange& range : excluded ? Complement(*named) : *named) ranges.push_back(range);
        continue;
      }
      const int32_t low = TakeCharacter();
      const int32_t high = !rest_.starts_with("-]") && Take("-") ? TakeCharacter() : low;
      Require(low <= high, "a range of characters runs backwards");
      ranges.push_back({low, high});
    }
    return OneOf(std::move(ranges), negated);
  }

  std::optional<Ranges> TakeAsciiClass(bool& negated) {
    constexpr size_t kLongest = 16;
    if (rest_.substr(0, kLongest).find(":]", 2) == std::string_view::npos || !Take("[:")) return std::nullopt;
    negated = Take("^");
    const std::string_view name = TakeUntil(":]");
    for (const auto& [known, pairs] : kAsciiClasses) {
      if (known == name) return RangesOf(pairs);
    }
    Invalid("there is no class [:{}:]", name);
  }

  std::optional<Ranges> TakeNamedClass(bool& negated) {
    if (rest_.size() < 2 || rest_[0] != '\\') return std::nullopt;
    const size_t found = std::string_view("dswpDSWP").find(rest_[1]);
    if (found == std::string_view::npos) return std::nullopt;
    rest_.remove_prefix(2);
    negated = found >= 4;
    constexpr std::string_view kPerlClasses[] = {"09", "\t\n\f\r  ", "09AZ__az"};
    if (found % 4 < 3) return RangesOf(kPerlClasses[found % 4]);
    const bool braced = Take("{");
    if (braced && Take("^")) negated = !negated;
    const std::string name = braced ? std::string(TakeUntil("}")) : Utf8Of(TakeCode());
    Ranges ranges = name == "Any" ? Complement({}) : CodePointsNamed(name);
    Require(!ranges.empty(), "there is no Unicode class \"{}\"", name);
    return ranges;
  }

  int32_t TakeCharacter() {
    if (!Take("\\")) return TakeCode();
    const auto is_octal = [&](size_t i) { return i < rest_.size() && rest_[i] >= '0' && rest_[i] <= '7'; };
    if (is_octal(0) && (rest_[0] == '0' || is_octal(1))) return TakeNumber(8, 3).value_or(0);
    if (Take("x")) {
      const bool braced = Take("{");
      const size_t before = rest_.size();
      const std::optional<int32_t> code = TakeNumber(16, braced ? before : 2);
      Require(code && (braced ? Take("}") : before - rest_.size() == 2), "an escape \\x lacks its digits");
      return *code;
    }
    const int32_t code = TakeCode();
    const bool is_alphanumeric = (code >= '0' && code <= '9') || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
    if (code < 0x80 && !is_alphanumeric) return code;
    const size_t found =
        code < 0x80 ? std::string_view("afnrtv").find(static_cast<char>(code)) : std::string_view::npos;
    if (code == 'C') Unsupported("the escape \\C is not implemented");
    Require(found != std::string_view::npos, "there is no escape \\{}", Utf8Of(code));
    return "\a\f\n\r\t\v"[found];
  }

  std::string_view rest_;
  Regex& regex_;
  Flags flags_;
  size_t range_count_ = 0;
};

std::bitset<256> FirstBytes(const Regex& regex) {
  std::bitset<256> bytes;
  bytes.set() <<= 0xC0;  // Any that begins a longer code point.
  std::vector<bool> seen(regex.steps.size());
  for (std::vector<int32_t> pending = {0}; !pending.empty();) {
    const int32_t at = pending.back();
    pending.pop_back();
    if (seen[at]) continue;
    seen[at] = true;
    const auto [code, x, y] = regex.steps[at];
    if (code == Code::kMatch) return bytes.set();
    if (code == Code::kClass) {
      for (int32_t byte = 0; byte < 0x80; ++byte) bytes[byte] = bytes[byte] || regex.classes[x].Contains(byte);
      continue;
    }
    if (code == Code::kFork) pending.push_back(at + y);
    pending.push_back(at + (code == Code::kFork || code == Code::kJump ? x : 1));
  }
  return bytes;
}

}  // namespace

Regex Regex::Compile(std::string_view pattern) {
  constexpr size_t kShown = 200;
  Regex regex;
  regex.steps = WithContext(fmt::format("the pattern \"{}\"", pattern.substr(0, kShown)),
                            [&] { return Compiler(pattern, regex).Pattern(); });
  regex.first_bytes = FirstBytes(regex);
  return regex;
}

}  // namespace tl
