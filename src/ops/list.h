// Lists of tensors. A list is a handle that lasts one run, and input 0 of every op but ListMake. An op that edits a
// list gives a new handle, and the old one still shows the old contents.
//
// A pattern is an input that says what is known of a shape: a list in which -1 is any size, or the scalar -1 for any
// rank. An element that was never written is zeros, in the shape that the patterns and the other elements agree on.
#pragma once

#include "graph/op.h"

namespace tl {

struct ListOp {
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};
};

// An edit of a list that is made `in_place`, which counts even if its output is unused.
template <class Edit>
struct InPlace : Edit {
  static constexpr OpTraits kTraits = {.stateful = true};
};

// Inputs: the pattern of the elements, the length, and optionally the length at which appending fails (-1 for none).
struct ListMake : ListOp {
  static constexpr std::string_view kName = "ListMake";

  DType dtype = DType::kF32;
  bool in_place = false;  // Edits change the list itself, and give the same handle.
  bool grows = false;     // Every write beyond its end lengthens it.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// As int32.
struct ListLength : ListOp {
  static constexpr std::string_view kName = "ListLength";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The pattern that the list was made with.
struct ListPattern : ListOp {
  static constexpr std::string_view kName = "ListPattern";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the list and its new length.
struct ListResize : ListOp {
  static constexpr std::string_view kName = "ListResize";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the list, an index, and a pattern. If that is constant and complete, so is the output's shape.
struct ListGet : ListOp {
  static constexpr std::string_view kName = "ListGet";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the list, the element, and its index. Without an index it is appended.
struct ListSet : ListOp {
  static constexpr std::string_view kName = "ListSet";

  bool grows = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: N lists, and a tensor with a row to append to each.
struct ListAppendEach : ListOp {
  static constexpr std::string_view kName = "ListAppendEach";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: two lists, or two tensors of lists of one shape. Appends the elements of the second to the first.
struct ListExtend : ListOp {
  static constexpr std::string_view kName = "ListExtend";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Stacks elements. Inputs: the list, a pattern, and their indices. Without indices it takes them all.
struct ListGather : ListOp {
  static constexpr std::string_view kName = "ListGather";

  int64_t length = -1;  // Of the list, if that is sure.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the list, a tensor whose rows become elements, and their indices. Without indices they count from 0.
struct ListScatter : ListOp {
  static constexpr std::string_view kName = "ListScatter";

  bool grows = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Joins the elements along their first axis. Inputs: the list, a pattern, and optionally the first size of each
// element, for those that are unwritten. Outputs: the tensor, and each element's first size as int64.
struct ListConcat : ListOp {
  static constexpr std::string_view kName = "ListConcat";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the list, a tensor, and how many of its rows go to each element from the first on.
struct ListSplit : ListOp {
  static constexpr std::string_view kName = "ListSplit";

  bool grows = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Turns a handle into two strings, or those back into the handle.
struct ListAlias : ListOp {
  static constexpr std::string_view kName = "ListAlias";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
