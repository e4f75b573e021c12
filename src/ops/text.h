// Ops that cut and join strings. Where one has `utf8`, it counts code points and not bytes.
#pragma once

#include <string>
#include <vector>

#include "graph/op.h"

namespace tl {

// As int32.
struct TextLength {
  static constexpr std::string_view kName = "TextLength";

  bool utf8 = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Drops ASCII white space at both ends.
struct TextStrip {
  static constexpr std::string_view kName = "TextStrip";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs, of one shape: strings, positions (from the end if negative) and greatest lengths.
struct Substring {
  static constexpr std::string_view kName = "Substring";

  bool utf8 = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Joins the strings at one place of its inputs, which have one shape or are scalars.
struct TextJoin {
  static constexpr std::string_view kName = "TextJoin";

  std::string separator;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: strings, and the axes to join them along, the innermost first.
struct TextReduce {
  static constexpr std::string_view kName = "TextReduce";

  std::string separator;
  bool keep_dims = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Joins the slices that share an id, but for empty strings at the front. Inputs: strings; ids, shaped as their leading
// dimensions; and the number of segments.
struct TextSegmentJoin {
  static constexpr std::string_view kName = "TextSegmentJoin";

  std::string separator;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a list of strings, and a delimiter. Outputs: the int64 indices, the values and the shape of a sparse tensor
// that has a row of parts for each string.
struct TextSplit {
  static constexpr std::string_view kName = "TextSplit";
  enum class Kind {
    kAtAnyByte,  // Of the delimiter. If that is empty, each byte is a part.
    kAtWhole,    // As Python's split: an empty delimiter is any run of white space.
  };

  Kind kind = Kind::kAtWhole;
  bool skip_empty = false;
  int64_t max_splits = -1;  // Of kAtWhole. If negative, there is no limit.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Joins each run of neighbouring words. Inputs and outputs: a list of strings, and its row splits (see ragged.h).
struct NGrams {
  static constexpr std::string_view kName = "NGrams";

  std::vector<int64_t> widths;
  std::string separator;
  std::string left_pad;
  std::string right_pad;
  int64_t pad_width = 0;    // At most one less than the width, which is what a negative number means.
  bool keep_short = false;  // A row that is too short for every width gives all its words as one.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
