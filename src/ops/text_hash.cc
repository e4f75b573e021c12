#include "ops/text_hash.h"

#include <farmhash.h>

#include <bit>
#include <limits>

#include "base/checked.h"
#include "ops/integer_list.h"
#include "ops/ragged.h"
#include "ops/text_tensor.h"

namespace tl {
namespace {

constexpr uint64_t kMurmurFactor = 0xC6A4A7935BD1E995;

uint64_t Farm(std::string_view bytes) { return util::Fingerprint64(bytes.data(), bytes.size()); }
uint64_t Mixed(uint64_t x) { return x ^ (x >> 47); }

// Up to eight bytes from the front, as a little-endian number.
uint64_t TakeWord(std::string_view& bytes) {
  uint64_t word = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&word), sizeof word));
  return word;
}

uint64_t MurmurStep(uint64_t hash, uint64_t word) {
  return (hash ^ Mixed(word * kMurmurFactor) * kMurmurFactor) * kMurmurFactor;
}
uint64_t MurmurEnd(uint64_t hash) { return Mixed(Mixed(hash) * kMurmurFactor); }

// MurmurHash64A.
uint64_t Murmur(std::string_view bytes, uint64_t seed) {
  uint64_t hash = seed ^ (bytes.size() * kMurmurFactor);
  while (bytes.size() >= 8) hash = MurmurStep(hash, TakeWord(bytes));
  return MurmurEnd(bytes.empty() ? hash : (hash ^ TakeWord(bytes)) * kMurmurFactor);
}

uint64_t Combined(uint64_t hash, uint64_t next) { return MurmurEnd(MurmurStep(hash ^ kMurmurFactor, next)); }

// SipHash-2-4.
uint64_t Sip(std::string_view bytes, const std::array<uint64_t, 2>& key) {
  uint64_t a = key[0] ^ 0x736F6D6570736575;
  uint64_t b = key[1] ^ 0x646F72616E646F6D;
  uint64_t c = key[0] ^ 0x6C7967656E657261;
  uint64_t d = key[1] ^ 0x7465646279746573;
  const auto mix = [&](int rounds) {
    for (int i = 0; i < 2 * rounds; ++i) {
      a += b;
      c += d;
      b = std::rotl(b, i % 2 == 0 ? 13 : 17) ^ a;
      d = std::rotl(d, i % 2 == 0 ? 16 : 21) ^ c;
      a = std::exchange(c, std::rotl(a, 32));
    }
  };
  const auto absorb = [&](uint64_t word) {
    d ^= word;
    mix(2);
    a ^= word;
  };
  const uint64_t length = bytes.size();
  while (bytes.size() >= 8) absorb(TakeWord(bytes));
  absorb(TakeWord(bytes) | length << 56);
  c ^= 0xFF;
  mix(4);
  return a ^ b ^ c ^ d;
}

int ColumnCount(const FeatureCross& op, const Operands& operands) {
  return (operands.input_count() - (op.kind == FeatureCross::Kind::kKeyed ? 3 : 1)) / 2;
}

struct Column {
  const Tensor* values = nullptr;
  bool dense = false;
  std::vector<int64_t> splits;
  int64_t chosen = 0;  // The feature that the current cross takes.
};

std::vector<Column> ColumnsOf(const FeatureCross& op, const RunContext& context) {
  std::vector<Column> columns;
  for (int i = 0; i < ColumnCount(op, context); ++i) {
    const Tensor& values = context.input(2 * i + 1);
    Column& column = columns.emplace_back(Column{&values, !context.has_input(2 * i)});
    if (!column.dense) column.splits = RowSplitsOf(context.input(2 * i), values.count());
    for (int64_t row = 0; column.dense && row <= values.shape[0]; ++row) column.splits.push_back(row * values.shape[1]);
  }
  return columns;
}

// Calls visit(index of the cross) with each choice of features, the last column's changing fastest.
template <class Visit>
void ForEachCross(std::vector<Column>& columns, const Tensor& splits, const Visit& visit) {
  const auto* ends = splits.as<int64_t>();
  for (int64_t row = 0; row + 1 < splits.count(); ++row) {
    for (Column& column : columns) column.chosen = column.splits[row];
    for (int64_t index = ends[row]; index < ends[row + 1]; ++index) {
      visit(index);
      for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
        if (++column->chosen < column->splits[row + 1]) break;
        column->chosen = column->splits[row];
      }
    }
  }
}

// Without a key, it is FarmHash. A keyed cross hashes the low four bytes of an integer in a ragged column.
uint64_t FeatureHash(const Column& column, bool keyed, const std::array<uint64_t, 2>* key) {
  std::string_view bytes;
  if (column.values->dtype == DType::kString) {
    bytes = TextAt(*column.values, column.chosen);
  } else if (keyed && (!column.dense || key != nullptr)) {
    bytes = {column.values->as<char>() + 8 * column.chosen, 4};
  } else {
    return column.values->as<uint64_t>()[column.chosen];
  }
  return key != nullptr ? Sip(bytes, *key) : Farm(bytes);
}

}  // namespace

void HashToBucket::Infer(InferContext& context) const {
  Require(buckets > 0, "it has {} buckets", buckets);
  InferForEachString(context, DType::kI64);
}

void HashToBucket::Run(RunContext& context) const {
  for (int64_t i = 0, count = context.output().count(); i < count; ++i) {
    const std::string_view text = TextAt(context.input(0), i);
    const uint64_t hash = kind == Kind::kFarm ? Farm(text) : kind == Kind::kSip ? Sip(text, key) : Murmur(text, key[0]);
    context.output().as<uint64_t>()[i] = hash % static_cast<uint64_t>(buckets);
  }
}

void Fingerprint::Infer(InferContext& context) const {
  Require(context.input(0).rank() > 0, "a scalar has no rows");
  context.SetOutput(0, DType::kU8, {context.input(0).shape[0], 8});
}

void Fingerprint::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const int64_t width = x.shape.Count(1, x.rank());
  const bool strings = x.dtype == DType::kString;
  std::vector<uint64_t> hashes;
  for (int64_t i = 0; strings && i < x.count(); ++i) hashes.push_back(Farm(TextAt(x, i)));
  const char* bytes = strings ? reinterpret_cast<const char*>(hashes.data()) : x.as<char>();
  const int64_t size = width * (strings ? 8 : SizeOf(x.dtype));
  for (int64_t row = 0; row < x.shape[0]; ++row) {
    const uint64_t hash = strings && width == 1 ? hashes[row] : Farm({bytes + row * size, static_cast<size_t>(size)});
    CopyBytes(context.output().as<char>() + 8 * row, &hash, 8);
  }
}

void FeatureCross::Infer(InferContext& context) const {
  const int columns = ColumnCount(*this, context);
  Require(columns > 0, "it has no column");
  int64_t rows = 0;
  for (int i = 0; i < columns; ++i) {
    const bool dense = !context.has_input(2 * i);
    const TensorType& values = context.input(2 * i + 1, dense ? 2 : 1);
    if (values.dtype != DType::kString) context.ExpectType(2 * i + 1, DType::kI64);
    const int64_t own_rows = dense ? values.shape[0] : context.input(2 * i, 1).count() - 1;
    Require(i == 0 || own_rows == rows, "column {} has {} rows, expected {}", i, own_rows, rows);
    rows = own_rows;
  }
  if (kind == Kind::kText) ExpectOneString(context, 2 * columns);
  if (kind == Kind::kKeyed) {
    context.ExpectType(2 * columns + 1, DType::kBool);
    context.ExpectType(2 * columns + 2, DType::kI64);
    Require(context.input(2 * columns + 1).count() == 1 && context.input(2 * columns + 2).count() == 2,
            "it needs one flag and a key of two numbers");
  }
  context.SetDynamicOutput(0, kind == Kind::kText ? DType::kString : DType::kI64);
  context.SetOutput(1, DType::kI64, {rows + 1});
}

void FeatureCross::Run(RunContext& context) const {
  std::vector<Column> columns = ColumnsOf(*this, context);
  const int last = 2 * static_cast<int>(columns.size());
  const Tensor& splits = context.output(1);
  int64_t total = splits.as<int64_t>()[0] = 0;
  for (int64_t row = 1; row < splits.count(); ++row) {
    int64_t count = 1;
    for (const Column& column : columns) count = CheckedMul(count, column.splits[row] - column.splits[row - 1]);
    total = splits.as<int64_t>()[row] = CheckedAdd(total, count);
  }
  const Tensor& crosses = context.AllocateOutput(0, {total});
  if (kind == Kind::kText) {
    TextWriter writer;
    ForEachCross(columns, splits, [&](int64_t /*index*/) {
      for (const Column& column : columns) {
        if (&column != columns.data()) writer.Append(TextAt(context.input(last), 0));
        const Tensor& values = *column.values;
        writer.Append(values.dtype == DType::kString ? TextAt(values, column.chosen)
                                                     : std::to_string(values.IntegerAt(column.chosen)));
      }
      writer.EndString();
    });
    return writer.Finish(crosses, context.environment());
  }
  const int64_t buckets = ScalarOf(context.input(last));
  const bool keyed = kind == Kind::kKeyed;
  const bool strong = keyed && *context.input(last + 1).as<uint8_t>() != 0;
  std::array<uint64_t, 2> key{};
  if (strong) std::copy_n(context.input(last + 2).as<uint64_t>(), 2, key.begin());
  ForEachCross(columns, splits, [&](int64_t index) {
    uint64_t hash = seed;
    for (const Column& column : columns) {
      const uint64_t feature = FeatureHash(column, keyed, strong ? &key : nullptr);
      hash = keyed && &column == columns.data() ? feature : Combined(hash, feature);
    }
    crosses.as<uint64_t>()[index] =
        hash % static_cast<uint64_t>(buckets > 0 ? buckets : std::numeric_limits<int64_t>::max());
  });
}

}  // namespace tl
