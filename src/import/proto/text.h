// The text form of protocol buffers, as a tree that needs no schema.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tl::proto {

// One occurrence of a field. `name: [a, b]` gives two.
struct TextNode {
  enum class Kind { kMessage, kString, kWord };  // A word is a number, a bool or an enum's name.

  std::string name;
  Kind kind = Kind::kMessage;
  std::string text;  // A string without its quotes and escapes, or a word.
  std::vector<TextNode> fields;
  int line = 1;
  int column = 1;

  std::string Where() const;  // "line 3, column 7"

  // Another kind of value is an Error that gives the place and the name. The locale plays no part.
  int64_t Integer() const;
  double Real() const;
  bool Bool() const;
  const std::string& String() const;
  const std::vector<TextNode>& Message() const;
};

// A byte order mark, any line ends and any comments are accepted. An Error gives the line and column.
TextNode ParseText(std::string_view text);

}  // namespace tl::proto
