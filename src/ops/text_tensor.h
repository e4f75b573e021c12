// What the ops on strings share.
#pragma once

#include <string>
#include <vector>

#include "graph/op.h"

namespace tl {

inline constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

inline std::string_view TextAt(const Tensor& strings, int64_t index) { return strings.as<StringRef>()[index].view(); }
inline StringRef RefTo(std::string_view text) { return {text.data(), text.size()}; }

std::string_view Stripped(std::string_view text);  // Of ASCII white space, at both ends.

// An Error unless input `i` is one string.
void ExpectOneString(const InferContext& context, int i);

// For an op that gives an element of this type for each string of input 0.
void InferForEachString(InferContext& context, DType dtype);

// Writes strings one after another, so that the session keeps them in one piece. Too much text is an Error.
class TextWriter {
 public:
  void Append(std::string_view text);
  void Append(char character, int64_t count = 1);
  void EndString();
  int64_t count() const { return std::ssize(ends_); }

  // The tensor has an element for each string.
  void Finish(const Tensor& output, Environment& environment) const;

 private:
  void CheckRoom(int64_t bytes) const;

  std::string text_;
  std::vector<size_t> ends_;
};

// Gives each string of output 0 what write(index, writer) appends.
template <class Write>
void WriteStrings(const RunContext& context, const Write& write) {
  TextWriter writer;
  for (int64_t i = 0, count = context.output().count(); i < count; ++i) {
    write(i, writer);
    writer.EndString();
  }
  writer.Finish(context.output(), context.environment());
}

}  // namespace tl
