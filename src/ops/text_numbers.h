// Between numbers and strings. The locale plays no part.
#pragma once

#include <string>
#include <vector>

#include "graph/op.h"

namespace tl {

// For float32, float64, and integers of 32 or 64 bits. White space may surround it. False if the text is no such
// number.
bool ParseNumber(std::string_view text, DType dtype, void* to);

// To the output's element type.
struct TextToNumber {
  static constexpr std::string_view kName = "TextToNumber";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// As printf writes it. A bool is "true" or "false", and a complex number "(real,imaginary)".
struct NumberToText {
  static constexpr std::string_view kName = "NumberToText";

  char flag = 0;  // One of "+- 0#", or none.
  int64_t width = 0;
  int64_t precision = 6;
  char notation = 'f';  // Or 'e' or 'g'.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// One string, with each input printed in nested brackets between two of the `parts`.
struct PrintTensors {
  static constexpr std::string_view kName = "PrintTensors";

  std::vector<std::string> parts;
  int64_t edge = 3;  // The elements shown at each end of an axis. If negative, all are.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Reads the bytes of each string as numbers of the output's type, along a new last axis. Inputs: the strings, and
// optionally the length that they are cut or padded to; else they must have one length.
struct BytesToNumbers {
  static constexpr std::string_view kName = "BytesToNumbers";

  bool big_endian = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Reads each string as a line of comma-separated values, with an output for each column. Inputs: the strings, and for
// each column the value of an empty field; if that tensor is empty, the field is required.
struct ParseCsv {
  static constexpr std::string_view kName = "ParseCsv";

  char delimiter = ',';
  bool quotes = true;
  std::string missing;           // A field that counts as empty.
  std::vector<int64_t> columns;  // Those to read, in rising order. If empty, all.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
