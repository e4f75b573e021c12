#include "cli/metadata.h"

#include <cmath>

#include "base/error.h"
#include "base/function_ref.h"
#include "import/tflite/flat.h"

namespace tl::cli {
namespace {

using tflite::Table;

// Field numbers and values in TensorFlow Lite's metadata schema.
constexpr int kModelSubgraphs = 3;
constexpr int kSubgraphInputs = 2;
constexpr int kSubgraphOutputs = 3;
constexpr int kTensorProcessUnits = 4;
constexpr int kTensorFiles = 6;
constexpr int kUnitType = 0;
constexpr int kUnitOptions = 1;
constexpr int kNormalizationMean = 0;
constexpr int kNormalizationDeviation = 1;
constexpr int kFileName = 0;
constexpr int kFileType = 2;
constexpr uint8_t kUnitIsNormalization = 1;
constexpr int8_t kFileIsAxisLabels = 2;

// Calls `read` on the description of one of the main graph's inputs or outputs, if there is one.
void ReadTensor(const tensorling::Model& model, int side, size_t index, FunctionRef<void(const Table&)> read) {
  const std::string block = model.metadata("TFLITE_METADATA");
  if (block.empty()) return;
  WithContext("its metadata", [&] {
    Require(block.size() >= 8 && block.compare(4, 4, "M001") == 0, "it is in an unknown format");
    tflite::FlatFile file(Bytes::CopyOf(std::as_bytes(std::span(block))));
    const std::vector<Table> subgraphs = file.Root().Children(kModelSubgraphs);
    if (subgraphs.empty()) return;
    const std::vector<Table> tensors = subgraphs[0].Children(side);
    if (index < tensors.size()) read(tensors[index]);
  });
}

}  // namespace

Normalization InputNormalization(const tensorling::Model& model, size_t input) {
  Normalization found;
  ReadTensor(model, kSubgraphInputs, input, [&](const Table& tensor) {
    for (const Table& unit : tensor.Children(kTensorProcessUnits)) {
      if (unit.Get<uint8_t>(kUnitType) != kUnitIsNormalization) continue;
      const Table options = unit.Child(kUnitOptions);
      found = {options.List<float>(kNormalizationMean), options.List<float>(kNormalizationDeviation)};
    }
    for (const float mean : found.mean) Require(std::isfinite(mean), "the mean is {}", mean);
    for (const float deviation : found.deviation) Require(std::isnormal(deviation), "the std is {}", deviation);
  });
  return found;
}

std::string LabelFileName(const tensorling::Model& model, size_t output) {
  std::string name;
  ReadTensor(model, kSubgraphOutputs, output, [&](const Table& tensor) {
    // Later label files are translations.
    for (const Table& file : tensor.Children(kTensorFiles)) {
      if (name.empty() && file.Get<int8_t>(kFileType) == kFileIsAxisLabels) name = file.String(kFileName);
    }
  });
  return name;
}

}  // namespace tl::cli
