// Tables from keys (integers or strings) to values, which a session keeps. Input 0 of each op is a table's handle.
#pragma once

#include "graph/op.h"

namespace tl {

struct TableOp {
  static constexpr OpTraits kTraits = {.stateful = true};
};

// Says what a table holds. One that is not declared takes its types from the first import, ignores later ones, and of
// equal keys keeps the first. Further inputs are keys that mark unused rows in what is imported.
struct TableDeclare : TableOp {
  static constexpr std::string_view kName = "TableDeclare";

  DType key_type = DType::kString;
  DType value_type = DType::kI64;
  Shape value_shape;
  bool is_mutable = false;
  bool temporary = false;  // Each declaration starts it afresh: a mutable one is emptied, and another may be refilled.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the handle, keys, and a value for each. They replace the contents of a mutable table. Another is filled once.
struct TableImport : TableOp {
  static constexpr std::string_view kName = "TableImport";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Fills a declared table with an entry for each line of a text file. Inputs: the handle and the path.
struct TableLoad : TableOp {
  static constexpr std::string_view kName = "TableLoad";
  static constexpr int64_t kLineNumber = -1;
  static constexpr int64_t kWholeLine = -2;

  int64_t key_column = kWholeLine;
  int64_t value_column = kLineNumber;
  char delimiter = '\t';
  int64_t lines = -1;  // How many to read, or -1 for all.
  int64_t first_number = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the handle of a mutable table, keys, and a value for each. Without values it removes the keys.
struct TableUpdate : TableOp {
  static constexpr std::string_view kName = "TableUpdate";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the handle, keys, and the value of a key that is absent. The output has the shape of the keys.
struct TableFind {
  static constexpr std::string_view kName = "TableFind";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  // If so, a default that is no scalar is one whole value or one for each key, and the output has the values' axes too.
  bool shaped_values = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Outputs: the keys, and their values.
struct TableExport : TableOp {
  static constexpr std::string_view kName = "TableExport";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The number of keys, as an int64.
struct TableSize {
  static constexpr std::string_view kName = "TableSize";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  Shape shape;  // Of one element.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
