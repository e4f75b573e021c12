#include "ops/text_numbers.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "ops/integer_list.h"
#include "ops/numbers.h"
#include "ops/strided_copy.h"
#include "ops/text_tensor.h"

namespace tl {
namespace {

template <class T>
bool ParseInteger(std::string_view text, void* to) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *static_cast<T*>(to));
  return error == std::errc() && end == text.data() + text.size();
}

// Of a number that is out of range.
bool IsHuge(std::string_view text, bool hex) {
  const size_t mark = std::min(text.size(), text.find_first_of(hex ? "pP" : "eE"));
  const std::string_view digits = text.substr(0, mark);
  const auto point = static_cast<int64_t>(std::min(mark, digits.find('.')));
  const int64_t order = (point - static_cast<int64_t>(digits.find_first_not_of("0."))) * (hex ? 4 : 1);
  int32_t exponent = 0;
  if (mark < text.size() && !ParseNumber(text.substr(mark + 1), DType::kI32, &exponent)) return text[mark + 1] != '-';
  return order + exponent > 0;
}

template <class T>
bool ParseReal(std::string_view text, void* to) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(hex ? 2 : 0);
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number,
                                            hex ? std::chars_format::hex : std::chars_format::general);
  if (text.starts_with('-') || error == std::errc::invalid_argument || end != text.data() + text.size()) return false;
  if (error != std::errc()) number = IsHuge(text, hex) ? std::numeric_limits<T>::infinity() : 0;
  *static_cast<T*>(to) = negative ? -number : number;
  return true;
}

void StoreNumber(std::string_view text, const Tensor& output, int64_t index) {
  Require(ParseNumber(text, output.dtype, ElementAddress(output, index)), "\"{}\" is no {}", text, output.dtype);
}

Complex ComplexAt(const Tensor& tensor, int64_t index) {
  Complex number;
  NumberFormat(tensor.dtype).Load(ElementAddress(tensor, index), 1, &number);
  return number;
}

std::string IntegerText(const Tensor& tensor, int64_t index) {
  if (tensor.dtype == DType::kU64) return fmt::format("{}", tensor.as<uint64_t>()[index]);
  return fmt::format("{}", tensor.IntegerAt(index));
}

std::string RealText(double number, char notation, int64_t precision, bool keep_point = false) {
  std::string text =
      fmt::format(fmt::runtime(fmt::format("{{:{}.{}{}}}", keep_point ? "#" : "", precision, notation)), number);
  // Where the digits end at the point, fmt adds a zero that printf does not.
  if (notation == 'g' && text.ends_with(".0") && std::ssize(text) - (number < 0 ? 3 : 2) >= precision) text.pop_back();
  return text;
}

void AppendPadded(const NumberToText& format, std::string_view text, bool is_number, TextWriter& writer) {
  std::string_view sign;
  if (is_number && text.starts_with('-')) {
    sign = "-";
    text.remove_prefix(1);
  } else if (is_number && (format.flag == '+' || format.flag == ' ')) {
    sign = {&format.flag, 1};
  }
  const int64_t padding = format.width - std::ssize(sign) - std::ssize(text);
  const bool zeros = is_number && format.flag == '0' && text[0] <= '9';
  if (!zeros && format.flag != '-') writer.Append(' ', padding);
  writer.Append(sign);
  if (zeros) writer.Append('0', padding);
  writer.Append(text);
  if (format.flag == '-') writer.Append(' ', padding);
}

// With the usual number of digits if they give the number back, and else with all that it takes.
template <class T>
std::string RoundTripText(T number) {
  const std::string text = RealText(number, 'g', std::numeric_limits<T>::digits10);
  T parsed = 0;
  ParseReal<T>(text, &parsed);
  return parsed == number ? text : RealText(number, 'g', std::numeric_limits<T>::max_digits10);
}

void AppendQuoted(std::string_view text, TextWriter& writer) {
  constexpr std::string_view kEscaped = "\n\r\t\"'\\";
  writer.Append('"');
  for (const char byte : text) {
    if (const size_t found = kEscaped.find(byte); found != std::string_view::npos) {
      writer.Append('\\');
      writer.Append("nrt\"'\\"[found]);
    } else if (static_cast<uint8_t>(byte) < ' ' || byte == '\x7F') {
      writer.Append(fmt::format("\\{:03o}", static_cast<int>(byte)));
    } else {
      writer.Append(byte);
    }
  }
  writer.Append('"');
}

void PrintElement(const Tensor& tensor, int64_t index, TextWriter& writer) {
  if (tensor.dtype == DType::kString) return AppendQuoted(TextAt(tensor, index), writer);
  if (IsInteger(tensor.dtype)) return writer.Append(IntegerText(tensor, index));
  if (!IsFloat(tensor.dtype) && tensor.dtype != DType::kBool) return writer.Append('?');
  const double number = ComplexAt(tensor, index).real();
  writer.Append(tensor.dtype == DType::kF64 ? RoundTripText(number) : RoundTripText(static_cast<float>(number)));
}

void PrintAxis(const Tensor& tensor, int axis, int64_t index, int64_t edge, TextWriter& writer) {
  if (axis == tensor.rank()) return PrintElement(tensor, index, writer);
  const int64_t size = tensor.shape[axis];
  const int inner_axes = tensor.rank() - axis - 1;
  writer.Append('[');
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0) {
      writer.Append('\n', inner_axes);
      writer.Append(' ', inner_axes > 0 ? axis + 1 : 1);
    }
    if (i == edge && size - edge > edge) {
      writer.Append("...");
      i = size - edge - 1;
    } else {
      PrintAxis(tensor, axis + 1, index * size + i, edge, writer);
    }
  }
  writer.Append(']');
}

// Takes a field from the front of the line, and leaves the delimiter after it.
std::string TakeField(const ParseCsv& format, std::string_view& line) {
  if (!format.quotes || !line.starts_with('"')) {
    const std::string_view field = line.substr(0, line.find(format.delimiter));
    Require(field.find_first_of(format.quotes ? "\"\r\n" : "\r\n") == std::string_view::npos,
            "a field without quotes holds a quote or a line break");
    line.remove_prefix(field.size());
    return std::string(field);
  }
  std::string field;
  while (line.starts_with('"')) {
    const size_t end = line.find('"', 1);
    Require(end != std::string_view::npos, "a quoted field has no end");
    field.append(line.substr(1, end - 1));
    line.remove_prefix(end + 1);
    if (line.starts_with('"')) field += '"';
  }
  Require(line.empty() || line[0] == format.delimiter, "a quote inside a field must be doubled");
  return field;
}

std::vector<std::string> FieldsOf(const ParseCsv& format, std::string_view line) {
  std::vector<std::string> fields;
  if (line.empty()) return fields;
  for (int64_t column = 0; format.columns.empty() || fields.size() < format.columns.size(); ++column) {
    line.remove_prefix(std::min(line.size(), line.find_first_not_of("\r\n")));
    std::string field = TakeField(format, line);
    if (format.columns.empty() || format.columns[fields.size()] == column) fields.push_back(std::move(field));
    if (line.empty()) break;
    line.remove_prefix(1);
  }
  return fields;
}

}  // namespace

bool ParseNumber(std::string_view text, DType dtype, void* to) {
  text = Stripped(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  switch (dtype) {
    case DType::kF32:
      return ParseReal<float>(text, to);
    case DType::kF64:
      return ParseReal<double>(text, to);
    case DType::kI32:
      return ParseInteger<int32_t>(text, to);
    case DType::kI64:
      return ParseInteger<int64_t>(text, to);
    case DType::kU32:
      return ParseInteger<uint32_t>(text, to);
    case DType::kU64:
      return ParseInteger<uint64_t>(text, to);
    default:
      Unsupported("text cannot be read as {}", dtype);
  }
}

void TextToNumber::Infer(InferContext& context) const { InferForEachString(context, context.output().dtype); }

void TextToNumber::Run(RunContext& context) const {
  for (int64_t i = 0; i < context.output().count(); ++i) StoreNumber(TextAt(context.input(0), i), context.output(), i);
}

void NumberToText::Infer(InferContext& context) const {
  constexpr int64_t kMaxDigits = 4096;
  if (context.input(0).dtype == DType::kResource) Unsupported("a handle cannot be written as text");
  Require(width >= 0 && precision >= 0 && std::max(width, precision) <= kMaxDigits,
          "the width is {} and the precision {}, expected at most {}", width, precision, kMaxDigits);
  context.SetOutput(0, DType::kString, context.input(0).shape);
}

void NumberToText::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  NumberToText integer_format = *this;
  const bool is_unsigned =
      x.dtype == DType::kU8 || x.dtype == DType::kU16 || x.dtype == DType::kU32 || x.dtype == DType::kU64;
  if (is_unsigned && (flag == '+' || flag == ' ')) integer_format.flag = 0;
  WriteStrings(context, [&](int64_t i, TextWriter& writer) {
    const auto append = [&](double number) {
      AppendPadded(*this, RealText(number, notation, precision, flag == '#'), true, writer);
    };
    if (x.dtype == DType::kString) return AppendPadded(*this, TextAt(x, i), false, writer);
    if (x.dtype == DType::kBool) return writer.Append(x.as<uint8_t>()[i] != 0 ? "true" : "false");
    if (IsInteger(x.dtype)) return AppendPadded(integer_format, IntegerText(x, i), true, writer);
    const Complex number = ComplexAt(x, i);
    if (IsFloat(x.dtype)) return append(number.real());
    writer.Append('(');
    append(number.real());
    writer.Append(',');
    append(number.imag());
    writer.Append(')');
  });
}

void PrintTensors::Infer(InferContext& context) const {
  Require(std::ssize(parts) == context.input_count() + 1, "it has {} inputs for {} placeholders", context.input_count(),
          std::ssize(parts) - 1);
  context.SetOutput(0, DType::kString, {});
}

void PrintTensors::Run(RunContext& context) const {
  WriteStrings(context, [&](int64_t /*index*/, TextWriter& writer) {
    for (int i = 0; i < context.input_count(); ++i) {
      writer.Append(parts[i]);
      if (context.input(i).count() == 0) {
        writer.Append("[]");
      } else {
        PrintAxis(context.input(i), 0, 0, edge, writer);
      }
    }
    writer.Append(parts.back());
  });
}

void BytesToNumbers::Infer(InferContext& context) const {
  context.ExpectType(0, DType::kString);
  const DType dtype = context.output().dtype;
  Require(dtype != DType::kString && dtype != DType::kResource, "bytes cannot be read as {}", dtype);
  if (!context.has_input(1)) return context.SetDynamicOutput(0, dtype);
  const int64_t bytes = ScalarOf(context.input_value(1));
  Require(bytes > 0 && bytes % SizeOf(dtype) == 0, "{} bytes are no whole number of {}", bytes, dtype);
  context.SetOutput(0, dtype, WithAxis(context.input(0).shape, -1, bytes / SizeOf(dtype)));
}

void BytesToNumbers::Run(RunContext& context) const {
  const Tensor& strings = context.input(0);
  const Tensor& output = context.output();
  const int64_t size = SizeOf(output.dtype);
  if (!context.has_input(1)) {
    const int64_t bytes = strings.count() > 0 ? std::ssize(TextAt(strings, 0)) : 0;
    Require(bytes % size == 0, "{} bytes are no whole number of {}", bytes, output.dtype);
    context.AllocateOutput(0, WithAxis(strings.shape, -1, bytes / size));
  }
  const int64_t row_bytes = output.shape.back() * size;
  for (int64_t i = 0; i < strings.count(); ++i) {
    const std::string_view text = TextAt(strings, i);
    Require(context.has_input(1) || std::ssize(text) == row_bytes, "string {} has {} bytes, and the first {}", i,
            text.size(), row_bytes);
    char* row = output.as<char>() + i * row_bytes;
    std::fill(row + text.copy(row, static_cast<size_t>(row_bytes)), row + row_bytes, 0);
  }
  if (!big_endian) return;
  const int64_t word = IsComplex(output.dtype) ? size / 2 : size;
  for (int64_t at = 0; at < output.bytes(); at += word)
    std::reverse(output.as<char>() + at, output.as<char>() + at + word);
}

void ParseCsv::Infer(InferContext& context) const {
  context.ExpectInputs(context.output_count() + 1);
  context.ExpectType(0, DType::kString);
  Require(columns.empty() || (std::ssize(columns) == context.output_count() && columns[0] >= 0 &&
                              std::ranges::adjacent_find(columns, std::greater_equal<>()) == columns.end()),
          "the columns must rise from 0 or more, with one for each output");
  for (int i = 0; i < context.output_count(); ++i) {
    const TensorType& fallback = context.input(i + 1);
    Require(fallback.count() <= 1, "column {} has {} defaults", i, fallback.count());
    context.SetOutput(i, fallback.dtype, context.input(0).shape);
  }
}

void ParseCsv::Run(RunContext& context) const {
  for (int64_t row = 0; row < context.input(0).count(); ++row) {
    const std::vector<std::string> fields = FieldsOf(*this, TextAt(context.input(0), row));
    Require(std::ssize(fields) == context.output_count(), "record {} has {} fields, expected {}", row, fields.size(),
            context.output_count());
    for (int i = 0; i < context.output_count(); ++i) {
      const Tensor& output = context.output(i);
      if (fields[i].empty() || fields[i] == missing) {
        Require(context.input(i + 1).count() == 1, "field {} of record {} is empty, and has no default", i, row);
        CopyElements(output, row, context.input(i + 1), 0);
      } else if (output.dtype == DType::kString) {
        output.as<StringRef>()[row] = context.environment().Intern(fields[i]);
      } else {
        StoreNumber(fields[i], output, row);
      }
    }
  }
}

}  // namespace tl
