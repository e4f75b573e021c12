#include <algorithm>
#include <utility>

#include "ops/regex.h"

namespace tl {
namespace {

using Code = Regex::Code;

bool IsWordByte(std::string_view text, size_t position) {
  if (position >= text.size()) return false;
  const char c = text[position];
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool Holds(Code assertion, std::string_view text, size_t position) {
  switch (assertion) {
    case Code::kTextBegin:
      return position == 0;
    case Code::kTextEnd:
      return position == text.size();
    case Code::kLineBegin:
      return position == 0 || text[position - 1] == '\n';
    case Code::kLineEnd:
      return position == text.size() || text[position] == '\n';
    default:
      return (IsWordByte(text, position - 1) != IsWordByte(text, position)) == (assertion == Code::kWordEdge);
  }
}

}  // namespace

bool Regex::Class::Contains(int32_t code) const {
  const auto listed = [&](int32_t wanted) {
    const auto range = std::ranges::lower_bound(ranges, wanted, {}, &CodeRange::last);
    return range != ranges.end() && range->first <= wanted;
  };
  if (code == kMalformed) return false;
  if (listed(code)) return !negated;
  const bool is_turkish_i = code == 0x130 || code == 0x131;
  if (!any_case || is_turkish_i) return negated;
  const int32_t lower = LowerOf(UpperOf(code));
  return (listed(lower) || listed(UpperOf(lower))) != negated;
}

RegexSearch::RegexSearch(const Regex& regex, int groups)
    : regex_(regex), slot_count_(2 * groups), visited_(regex.steps.size()) {}

bool RegexSearch::Run(std::string_view text, size_t from, bool whole) {
  bool matched = false;
  current_.steps.clear();
  current_.slots.clear();
  for (size_t position = from;;) {
    if (current_.steps.empty()) {
      if (matched || (whole && position > 0)) return matched;
      while (!whole && position < text.size() && !regex_.first_bytes[static_cast<uint8_t>(text[position])]) ++position;
      ++round_;
    }
    if (!matched && (!whole || position == 0)) {
      slots_.fill(0);
      Add(0, text, position, current_);
    }
    std::string_view rest = text.substr(position);
    const int32_t code = rest.empty() ? kMalformed : TakeCodePoint(rest);
    const size_t next_position = text.size() - rest.size();
    next_.steps.clear();
    next_.slots.clear();
    ++round_;
    for (size_t i = 0; i < current_.steps.size(); ++i) {
      const Regex::Step& step = regex_.steps[current_.steps[i]];
      const bool ends = step.code == Code::kMatch;
      if (ends ? whole && position < text.size() : !regex_.classes[step.x].Contains(code)) continue;
      std::copy_n(current_.slots.data() + i * slot_count_, slot_count_, (ends ? found_ : slots_).data());
      matched |= ends;
      if (ends) break;  // The threads that follow are less preferred.
      Add(current_.steps[i] + 1, text, next_position, next_);
    }
    if (position == text.size()) return matched;
    std::swap(current_, next_);
    position = next_position;
  }
}

void RegexSearch::Add(int32_t step, std::string_view text, size_t position, Threads& threads) {
  tasks_.push_back({step});
  while (!tasks_.empty()) {
    const Task task = tasks_.back();
    tasks_.pop_back();
    if (task.slot >= 0) {
      slots_[task.slot] = task.position;
      continue;
    }
    for (int32_t at = task.step; visited_[at] != round_;) {
      visited_[at] = round_;
      const auto [code, x, y] = regex_.steps[at];
      if (code == Code::kClass || code == Code::kMatch) {
        threads.steps.push_back(at);
        threads.slots.insert(threads.slots.end(), slots_.begin(), slots_.begin() + slot_count_);
      } else if (code == Code::kFork || code == Code::kJump) {
        if (code == Code::kFork) tasks_.push_back({at + y});
        at += x;
      } else if (code == Code::kSave) {
        if (x < slot_count_) tasks_.push_back({.slot = x, .position = std::exchange(slots_[x], position)});
        ++at;
      } else if (Holds(code, text, position)) {
        ++at;
      }
    }
  }
}

}  // namespace tl
