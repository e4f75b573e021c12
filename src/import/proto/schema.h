// Converts between the text and the binary form of messages whose fields are known.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "import/proto/text.h"

namespace tl::proto {

class Schema {
 public:
  // What becomes of a field that the schema lacks.
  enum class Unknown {
    kRefuse,  // In text it is an Error, and in binary it is left out.
    kKeep,    // Within a nested message it survives both ways: text travels in a field that nobody else uses.
  };

  // Each line is a message, "Name: NUMBER name type, ...", or an enum, "Name= NUMBER NAME, ...". A * marks the numbers
  // that repeat. A field of the type `skip` is accepted and left out.
  Schema(std::vector<std::string> lines, Unknown unknown);
  Schema(const Schema&) = delete;

  // An Error gives line and column.
  std::string Encode(std::string_view message, std::span<const TextNode> fields) const;

  // Fields named `without` are left out, at any depth.
  std::string Print(std::string_view message, std::string_view binary, std::string_view without = {}) const;

 private:
  // A field of a message, or a value of an enum.
  struct Member {
    uint32_t number = 0;
    std::string_view name;
    std::string_view type;
    bool packed = false;
  };

  struct Type {
    std::string_view name;
    bool is_enum = false;
    std::vector<Member> members;

    template <class Key>
    const Member* Find(Key Member::*key, const Key& wanted) const;
  };

  static Type ParseType(std::string_view line);
  const Type* FindType(std::string_view name) const;  // Null for the types that are built in.
  const Type& MessageNamed(std::string_view name) const;

  uint32_t AppendNumber(const Member& field, const TextNode& node, std::string& to) const;
  std::string Encode(const Type& message, std::span<const TextNode> nodes, bool nested) const;

  std::string WordFor(const Member& field, int64_t value) const;
  void Print(const Type& message, std::string_view binary, std::string_view without, int depth,
             std::string& text) const;

  std::vector<std::string> lines_;
  Unknown unknown_;
  std::map<std::string_view, Type> types_;
};

}  // namespace tl::proto
