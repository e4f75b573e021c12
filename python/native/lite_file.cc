#include "lite_file.h"

#include <flatbuffers/flatbuffers.h>

#include <set>

#include "api/tflite/tensors.h"
#include "import/tflite/flat.h"
#include "import/tflite/schema.h"
#include "import/tflite/sparse.h"

namespace tl::python {
namespace {

namespace field = tflite::field;
using tflite::Table;

// Its size if it is dense, or else (segments, indices).
Ref Level(const Table& level) {
  if (level.Get<int8_t>(field::level::kFormat) == 0) {
    return Own(PyLong_FromLong(level.Get<int32_t>(field::level::kDenseSize)));
  }
  return Tuple(2, [&](size_t i) {
    return Integers(
        tflite::ReadSparseIndices(level, i == 0 ? field::level::kSegmentsKind : field::level::kIndicesKind));
  });
}

Ref Sparsity(const Table& sparsity) {
  if (!sparsity) return None();
  const std::vector<Table> levels = sparsity.Children(field::sparsity::kLevels);
  const Ref order = Integers(sparsity.List<int32_t>(field::sparsity::kTraversalOrder));
  const Ref blocks = Integers(sparsity.List<int32_t>(field::sparsity::kBlockMap));
  const Ref described = Tuple(levels.size(), [&](size_t i) { return Level(levels[i]); });
  return Own(PyTuple_Pack(3, order.get(), blocks.get(), described.get()));
}

// Where the file has the offset of the main subgraph's list of outputs. Loading has checked the way there.
size_t PlaceOfOutputs(std::span<const std::byte> file) {
  using Tables = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>;
  const auto* model = flatbuffers::GetRoot<flatbuffers::Table>(file.data());
  const auto* graph =
      model->GetPointer<const Tables*>(flatbuffers::FieldIndexToOffset(field::model::kSubgraphs))->Get(0);
  const uint8_t* place = graph->GetAddressOf(flatbuffers::FieldIndexToOffset(field::subgraph::kOutputs));
  Require(place != nullptr, "the model has no outputs");
  return reinterpret_cast<const std::byte*>(place) - file.data();
}

}  // namespace

Ref StorageDetails(const lite::ModelFile& file, int subgraph) {
  constexpr uint8_t kBlockwise = 2;
  tflite::FlatFile flat(file.bytes);
  const std::vector<Table> tensors =
      flat.Root().Children(field::model::kSubgraphs).at(subgraph).Children(field::subgraph::kTensors);
  Ref details = Own(PyDict_New());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Table quantization = tensors[i].Child(field::tensor::kQuantization);
    const Table sparsity = tensors[i].Child(field::tensor::kSparsity);
    int block_size = 0;
    if (quantization.Get<uint8_t>(field::quantization::kDetailsKind) == kBlockwise) {
      block_size = quantization.Child(field::quantization::kDetails).Get<int32_t>(field::blockwise::kBlockSize);
    }
    if (block_size == 0 && !sparsity) continue;
    const Ref entry = Own(Py_BuildValue("iN", block_size, Sparsity(sparsity).release()));
    Ok(PyDict_SetItem(details.get(), Own(PyLong_FromSize_t(i)).get(), entry.get()) == 0);
  }
  return details;
}

Ref Operators(const lite::ModelFile& file) {
  const auto& operators = file.subgraphs[0].operators;
  return Tuple(operators.size(), [&](size_t i) {
    const lite::ModelFile::OpCode& code = *operators[i].code;
    const std::span<const char* const> names = tflite::BuiltinOps();
    const bool named = code.name.empty() && code.builtin >= 0 && code.builtin < std::ssize(names);
    return Own(PyTuple_Pack(3, Text(named ? names[code.builtin] : code.name).get(), Integers(operators[i].inputs).get(),
                            Integers(operators[i].outputs).get()));
  });
}

Bytes WithAllTensorsAsOutputs(const lite::ModelFile& file) {
  const lite::ModelFile::Subgraph& graph = file.subgraphs[0];
  std::vector<int32_t> list = graph.outputs;
  std::set<int> listed(list.begin(), list.end());
  for (const lite::ModelFile::Operator& op : graph.operators) {
    for (const int index : op.outputs) {
      if (index < 0 || graph.tensors[index].is_variable) continue;
      const DType dtype = lite::InfoOf(graph.tensors[index].type).dtype;
      if (dtype != DType{} && dtype != DType::kResource && listed.insert(index).second) list.push_back(index);
    }
  }
  list.insert(list.begin(), static_cast<int32_t>(list.size()));

  // Offsets point forwards, so the new list can go at the end.
  const size_t place = PlaceOfOutputs(file.bytes.view);
  const size_t end = (file.bytes.view.size() + 3) / 4 * 4;
  const std::span<const std::byte> added = std::as_bytes(std::span(list));
  if (end + added.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) Unsupported("a model over 2 GB cannot preserve all tensors");
  std::vector<std::byte> copy(end + added.size());
  std::ranges::copy(file.bytes.view, copy.begin());
  std::ranges::copy(added, copy.data() + end);
  const auto offset = static_cast<uint32_t>(end - place);
  std::memcpy(copy.data() + place, &offset, sizeof offset);
  return Bytes::CopyOf(copy);
}

}  // namespace tl::python
