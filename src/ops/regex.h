// Regular expressions with the syntax and meaning of RE2, on UTF-8. A search takes time linear in the text.
#pragma once

#include <array>
#include <bitset>
#include <string_view>
#include <vector>

#include "ops/unicode.h"

namespace tl {

// A pattern, as a program for a Pike machine.
struct Regex {
  static constexpr int kMaxGroups = 10;  // Those whose places can be asked for. The first is the whole match.

  struct Class {
    std::vector<CodeRange> ranges;  // In order and apart.
    bool any_case = false;
    bool negated = false;

    bool Contains(int32_t code) const;
  };

  enum class Code : uint8_t {
    kClass,  // Takes a code point of class `x`.
    kFork,   // Goes on `x` steps further or, failing that, `y`.
    kJump,
    kSave,  // Notes the position in slot `x`.
    kTextBegin,
    kTextEnd,
    kLineBegin,
    kLineEnd,
    kWordEdge,
    kNoWordEdge,
    kMatch,
  };

  struct Step {
    Code code = Code::kMatch;
    int32_t x = 0;
    int32_t y = 0;
  };

  // A pattern that is wrong or too large is an Error.
  static Regex Compile(std::string_view pattern);

  std::vector<Step> steps;
  std::vector<Class> classes;
  int groups = 1;
  std::bitset<256> first_bytes;  // All of them if a match can be empty.
};

// The working memory of searches with one pattern.
class RegexSearch {
 public:
  RegexSearch(const Regex& regex, int groups);

  // Finds the leftmost match at `from` or later.
  bool Find(std::string_view text, size_t from) { return Run(text, from, false); }
  bool MatchesAll(std::string_view text) { return Run(text, 0, true); }

  // Of the last match. A group that took no part in it is empty.
  size_t begin(int group = 0) const { return found_[2 * group]; }
  size_t end(int group = 0) const { return found_[2 * group + 1]; }

 private:
  using Slots = std::array<size_t, 2 * Regex::kMaxGroups>;

  struct Threads {
    std::vector<int32_t> steps;  // The most preferred first.
    std::vector<size_t> slots;
  };

  // A step to visit or, if `slot` is not negative, a position to put back.
  struct Task {
    int32_t step = 0;
    int32_t slot = -1;
    size_t position = 0;
  };

  bool Run(std::string_view text, size_t from, bool whole);
  void Add(int32_t step, std::string_view text, size_t position, Threads& threads);

  const Regex& regex_;
  int slot_count_;
  Slots slots_{};
  Slots found_{};
  Threads current_;
  Threads next_;
  std::vector<Task> tasks_;
  std::vector<uint64_t> visited_;  // For each step, the last round that reached it.
  uint64_t round_ = 0;
};

}  // namespace tl
