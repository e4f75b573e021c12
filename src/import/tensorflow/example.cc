#include "import/tensorflow/example.h"

#include <optional>
#include <unordered_map>

#include "import/proto/wire.h"
#include "ops/integer_list.h"
#include "ops/strided_copy.h"
#include "ops/text_tensor.h"

namespace tl::tf {
namespace {

using Feature = ParseExamples::Feature;
using Layout = Feature::Layout;
using Splits = std::vector<int64_t>;

constexpr int kFirstDefault = 3;
constexpr DType kListTypes[] = {DType::kString, DType::kF32, DType::kI64};  // By their field in a Feature, from 1.

Shape Chained(Shape a, const Shape& b) {
  for (const int64_t size : b) a.Append(size);
  return a;
}

Shape StepShape(const Feature& feature) {
  return feature.shape.Part(feature.is_padded() ? 1 : 0, feature.shape.rank());
}

int64_t Longest(const Splits& splits) {
  int64_t longest = 0;
  for (size_t i = 1; i < splits.size(); ++i) longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

// The values of one feature in all the messages. Each message has steps: one if it has the feature, or those of a
// sequence.
class FeatureColumn {
 public:
  explicit FeatureColumn(DType dtype) : dtype_(dtype) {}

  // False if the Feature message has no list at all.
  bool AddValues(std::string_view message) {
    bool has_list = false;
    for (proto::Reader list(message); list.Next();) {
      if (list.number() > std::size(kListTypes)) continue;
      Require(kListTypes[list.number() - 1] == dtype_, "it holds {}, expected {}", kListTypes[list.number() - 1],
              dtype_);
      has_list = true;
      for (proto::Reader field(list.Text()); field.Next();) {
        if (field.number() != 1) continue;
        if (dtype_ == DType::kString) strings_.push_back(RefTo(field.Text()));
        if (dtype_ == DType::kF32) field.AppendTo(floats_);
        if (dtype_ == DType::kI64) field.AppendTo(integers_);
      }
    }
    return has_list;
  }

  void EndStep() { steps.push_back(count()); }
  void EndMessage() { messages.push_back(std::ssize(steps) - 1); }
  int64_t count() const { return std::ssize(strings_) + std::ssize(floats_) + std::ssize(integers_); }

  Tensor Values() {
    Tensor values{{dtype_, {count()}}, strings_.data()};
    if (dtype_ == DType::kF32) values.data = floats_.data();
    if (dtype_ == DType::kI64) values.data = integers_.data();
    return values;
  }

  // Where the values of each message begin.
  Splits ValueSplits() const {
    Splits splits = messages;
    for (int64_t& split : splits) split = steps[split];
    return splits;
  }

  Splits messages = {0};  // Row splits of the steps.
  Splits steps = {0};     // Row splits of the values.

 private:
  DType dtype_;
  std::vector<StringRef> strings_;
  std::vector<float> floats_;
  std::vector<int64_t> integers_;
};

// Fields 1 and 2 of a message hold maps, of features and of sequences. Of equal keys the last counts.
using Entries = std::unordered_map<std::string_view, std::optional<std::string_view>>;

void FindEntries(std::string_view message, std::span<Entries, 2> wanted) {
  for (Entries& entries : wanted) {
    for (auto& entry : entries) entry.second.reset();
  }
  for (proto::Reader map(message); map.Next();) {
    if (map.number() > 2 || wanted[map.number() - 1].empty()) continue;
    Entries& entries = wanted[map.number() - 1];
    for (proto::Reader field(map.Text()); field.Next();) {
      if (field.number() != 1) continue;
      const std::string_view entry = field.Text();
      const auto found = entries.find(proto::TextField(entry, 1));
      if (found != entries.end()) found->second = proto::TextField(entry, 2);
    }
  }
}

void Read(const Feature& feature, std::optional<std::string_view> entry, bool required, FeatureColumn& column) {
  const auto end_step = [&] {
    const int64_t count = column.count() - column.steps.back();
    const int64_t size = StepShape(feature).count();
    Require(feature.layout != Layout::kDense || count == size || (feature.is_padded() && size > 0 && count % size == 0),
            "it has {} values, expected shape {}", count, feature.shape);
    column.EndStep();
  };
  if (entry && feature.sequence) {
    for (const std::string_view step : proto::TextFields(*entry, 1)) {
      column.AddValues(step);
      end_step();
    }
  } else if (entry && column.AddValues(*entry)) {
    end_step();
  } else {
    Require(!required, "it is missing, and has no default");
  }
  column.EndMessage();
}

// Writes the outputs of each feature in turn.
class Writer {
 public:
  explicit Writer(RunContext& context) : context_(context), batch_(context.input(0).shape) {}

  void Sparse(const Feature& feature, FeatureColumn& column) {
    Shape shape = batch_;
    if (feature.sequence) shape.Append(Longest(column.messages));
    shape.Append(Longest(column.steps));
    auto* index = Next({column.count(), shape.rank()}).as<int64_t>();
    for (int64_t message = 0; message < batch_.count(); ++message) {
      for (int64_t step = column.messages[message]; step < column.messages[message + 1]; ++step) {
        for (int64_t i = 0; i < column.steps[step + 1] - column.steps[step]; ++i) {
          if (batch_.rank() > 0) *index++ = message;
          if (feature.sequence) *index++ = step - column.messages[message];
          *index++ = i;
        }
      }
    }
    Values(column);
    Integers({shape.begin(), shape.end()});
  }

  void Ragged(const Feature& feature, FeatureColumn& column) {
    Values(column);
    Integers(feature.sequence ? column.messages : column.ValueSplits());
    if (feature.sequence) Integers(column.steps);
  }

  void Dense(const Feature& feature, FeatureColumn& column, const Tensor* fallback) {
    const Splits splits = column.ValueSplits();
    Shape shape = feature.shape;
    if (feature.sequence) shape.Insert(0, Longest(column.messages));
    if (feature.is_padded()) shape[0] = Longest(splits) / std::max<int64_t>(StepShape(feature).count(), 1);
    const Tensor& output =
        feature.sequence || feature.is_padded() ? Next(Chained(batch_, shape)) : context_.output(next_++);
    if (feature.sequence) std::fill_n(output.as<std::byte>(), output.bytes(), std::byte{0});
    const Tensor values = column.Values();
    const int64_t size = shape.count();
    for (int64_t message = 0; message < batch_.count(); ++message) {
      const int64_t count = splits[message + 1] - splits[message];
      CopyElements(output, message * size, values, splits[message], count);
      for (int64_t i = count; i < size && !feature.sequence; ++i) {
        CopyElements(output, message * size + i, *fallback, feature.is_padded() ? 0 : i);
      }
    }
    if (!feature.sequence) return;
    auto* lengths = Next(batch_).as<int64_t>();
    for (int64_t i = 0; i < batch_.count(); ++i) lengths[i] = column.messages[i + 1] - column.messages[i];
  }

 private:
  const Tensor& Next(const Shape& shape) { return context_.AllocateOutput(next_++, shape); }
  void Values(FeatureColumn& column) { CopyElements(Next({column.count()}), 0, column.Values(), 0, column.count()); }

  void Integers(const Splits& list) {
    const Tensor& output = Next({std::ssize(list)});
    for (int64_t i = 0; i < std::ssize(list); ++i) StoreIndex(output, i, list[i]);
  }

  RunContext& context_;
  Shape batch_;
  int next_ = 0;
};

bool MayBeMissing(const Tensor& optional, int64_t sequence, std::string_view key) {
  if (optional.dtype == DType::kBool) return sequence < optional.count() && optional.as<uint8_t>()[sequence] != 0;
  return std::ranges::count(optional.as<StringRef>(), optional.as<StringRef>() + optional.count(), key,
                            &StringRef::view) > 0;
}

}  // namespace

void ParseExamples::Infer(InferContext& context) const {
  for (const int i : {0, 1}) context.ExpectType(i, DType::kString);
  if (context.input(2).dtype != DType::kBool) context.ExpectType(2, DType::kString);
  const Shape& batch = context.input(0).shape;
  Require(batch.rank() <= 1, "the examples have shape {}, expected a scalar or a list", batch);
  Require(context.input(1).count() == std::ssize(features), "it has {} keys for {} features", context.input(1).count(),
          features.size());
  int output = 0;
  int input = kFirstDefault;
  for (const Feature& feature : features) {
    Require(std::ranges::count(kListTypes, feature.dtype) > 0, "a feature cannot be {}", feature.dtype);
    StepShape(feature).CheckSize();
    if (feature.has_default()) {
      context.ExpectType(input, feature.dtype);
      const TensorType& fallback = context.input(input++);
      Require(feature.is_padded() ? fallback.count() == 1
                                  : fallback.count() == 0 || fallback.count() == feature.shape.count(),
              "a feature of shape {} has a default of shape {}", feature.shape, fallback.shape);
    }
    if (feature.has_default() && !feature.is_padded()) {
      context.SetOutput(output++, feature.dtype, Chained(batch, feature.shape));
      continue;
    }
    for (int i = 0; i < feature.output_count(); ++i, ++output) {
      const bool is_values = i == (feature.layout == Layout::kSparse ? 1 : 0);
      const DType index = feature.layout == Layout::kRagged && i > 0 ? IndexType(context.output(output)) : DType::kI64;
      context.SetDynamicOutput(output, is_values ? feature.dtype : index);
    }
  }
}

void ParseExamples::Run(RunContext& context) const {
  const Tensor& keys = context.input(1);
  std::array<Entries, 2> wanted;
  std::vector<FeatureColumn> columns;
  std::vector<const Tensor*> defaults;
  std::vector<bool> required;
  for (int i = 0, input = kFirstDefault, sequence = 0; i < std::ssize(features); ++i) {
    const Feature& feature = features[i];
    wanted[feature.sequence ? 1 : 0].emplace(TextAt(keys, i), std::nullopt);
    columns.emplace_back(feature.dtype);
    defaults.push_back(feature.has_default() ? &context.input(input++) : nullptr);
    required.push_back(feature.layout == Layout::kDense &&
                       (feature.sequence ? !MayBeMissing(context.input(2), sequence++, TextAt(keys, i))
                                         : defaults.back()->count() == 0 && feature.shape.count() > 0));
  }
  for (int64_t message = 0; message < context.input(0).count(); ++message) {
    int i = -1;
    try {
      FindEntries(TextAt(context.input(0), message), wanted);
      for (i = 0; i < std::ssize(features); ++i) {
        Read(features[i], wanted[features[i].sequence ? 1 : 0][TextAt(keys, i)], required[i], columns[i]);
      }
    } catch (const Error& error) {
      if (i < 0) Fail(error.code(), "example {} is no serialised tf.train.Example: {}", message, error.what());
      Fail(error.code(), "feature \"{}\" of example {}: {}", TextAt(keys, i), message, error.what());
    }
  }
  Writer writer(context);
  for (size_t i = 0; i < features.size(); ++i) {
    if (features[i].layout == Layout::kSparse) writer.Sparse(features[i], columns[i]);
    if (features[i].layout == Layout::kDense) writer.Dense(features[i], columns[i], defaults[i]);
    if (features[i].layout == Layout::kRagged) writer.Ragged(features[i], columns[i]);
  }
}

}  // namespace tl::tf
