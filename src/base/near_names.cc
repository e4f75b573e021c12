#include "base/near_names.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/error.h"

namespace tl {
namespace {

constexpr size_t kShown = 5;
constexpr size_t kCompared = 96;  // Characters, from the end.

char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// The fewest edits that turn `wanted` into some part of `name`: people leave out scopes and suffixes.
size_t Edits(std::string_view wanted, std::string_view name) {
  std::vector<size_t> row(name.size() + 1);
  for (const char letter : wanted) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (Lower(letter) == Lower(name[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return *std::ranges::min_element(row);
}

std::string_view Tail(std::string_view text) { return text.substr(text.size() - std::min(text.size(), kCompared)); }

}  // namespace

std::string NearNames(std::string_view wanted, std::span<const std::string_view> names) {
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranked;
  for (const std::string_view name : names) ranked.emplace_back(Edits(Tail(wanted), Tail(name)), name.size(), name);
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kShown));
  std::string list;
  for (const auto& [edits, size, name] : ranked) list += fmt::format("{}\"{}\"", list.empty() ? "" : ", ", name);
  return list.empty() ? "there are none at all" : "the nearest are " + list;
}

}  // namespace tl
