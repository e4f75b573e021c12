#include "api/tflite/model_file.h"

#include <algorithm>

#include "api/tflite/tensors.h"
#include "import/identify.h"
#include "import/proto/wire.h"
#include "import/tflite/converters.h"
#include "import/tflite/import.h"
#include "import/tflite/schema.h"
#include "import/tflite/tensors.h"
#include "tensorflow/lite/builtin_ops.h"

namespace tl::lite {
namespace {

namespace field = tflite::field;
using tflite::Table;

class Reader {
 public:
  explicit Reader(ModelFile& result) : result_(result), file_(result.bytes) {}

  void Run() {
    const Table model = file_.Root();
    buffers_ = model.Children(field::model::kBuffers);
    const std::vector<tflite::Converter> converters = tflite::AllConverters();
    for (const Table& table : model.Children(field::model::kOperatorCodes)) {
      ModelFile::OpCode code{tflite::BuiltinCodeOf(table), std::string(table.String(field::operator_code::kCustomName)),
                             table.Get<int32_t>(field::operator_code::kVersion, 1)};
      code.is_unresolved = code.builtin == kTfLiteBuiltinCustom && !tflite::IsKnownFlexOp(code.name) &&
                           std::ranges::count(converters, code.name, &tflite::Converter::name) == 0;
      result_.codes.push_back(std::move(code));
    }
    for (const Table& table : model.Children(field::model::kSubgraphs))
      result_.subgraphs.push_back(ReadSubgraph(table));
  }

 private:
  ModelFile::Subgraph ReadSubgraph(const Table& table) {
    ModelFile::Subgraph graph;
    for (const Table& tensor : table.Children(field::subgraph::kTensors)) {
      graph.tensors.push_back(ReadTensor(tensor));
      if (graph.tensors.back().is_variable) graph.variables.push_back(static_cast<int>(graph.tensors.size() - 1));
    }
    const auto indices = [&](const Table& owner, int field, int least) {
      std::vector<int> list = owner.List<int>(field);
      for (const int index : list) {
        Require(index >= least && index < std::ssize(graph.tensors), "there is no tensor {} among {}", index,
                graph.tensors.size());
      }
      return list;
    };
    graph.inputs = indices(table, field::subgraph::kInputs, 0);
    graph.outputs = indices(table, field::subgraph::kOutputs, 0);
    for (const auto* ports : {&graph.inputs, &graph.outputs}) {
      for (const int index : *ports) graph.tensors[index].data = {};
    }
    for (const Table& op : table.Children(field::subgraph::kOperators)) {
      const auto is_set = [&](int options) { return op.Child(options).FirstSetFrom(0) >= 0; };
      graph.operators.push_back(
          {&result_.codes.at(op.Get<uint32_t>(field::op::kCodeIndex)),
           indices(op, field::op::kInputs, kTfLiteOptionalTensor),
           indices(op, field::op::kOutputs, kTfLiteOptionalTensor),
           indices(op, field::op::kIntermediates, kTfLiteOptionalTensor),
           file_.Payload(op, field::op::kCustomOptions, field::op::kCustomOptionsOffset, field::op::kCustomOptionsSize),
           is_set(field::op::kOptions) || is_set(field::op::kOptions2)});
    }
    return graph;
  }

  ModelFile::Tensor ReadTensor(const Table& table) {
    const Table quantization = table.Child(field::tensor::kQuantization);
    ModelFile::Tensor tensor{.name = std::string(table.String(field::tensor::kName)),
                             .type = TypeOfFileCode(table.Get<int8_t>(field::tensor::kType)),
                             .dims = table.List<int>(field::tensor::kShape),
                             .signature = table.List<int>(field::tensor::kSignature),
                             .scales = quantization.List<float>(field::quantization::kScales),
                             .axis = quantization.Get<int32_t>(field::quantization::kAxis),
                             .is_variable = table.Get<bool>(field::tensor::kIsVariable)};
    std::ranges::replace(tensor.dims, -1, 1);
    for (const int64_t zero_point : quantization.List<int64_t>(field::quantization::kZeroPoints)) {
      tensor.zero_points.push_back(static_cast<int>(zero_point));
    }
    tensor.zero_points.resize(tensor.scales.size(), tensor.zero_points.empty() ? 0 : int{tensor.zero_points[0]});
    if (!table.Has(field::tensor::kSparsity)) {
      tensor.data = tflite::ReadBuffer(file_, buffers_, table.Get<uint32_t>(field::tensor::kBuffer));
    }
    return tensor;
  }

  ModelFile& result_;
  tflite::FlatFile file_;
  std::vector<Table> buffers_;
};

}  // namespace

std::shared_ptr<const ModelFile> ModelFile::Load(const std::string& origin, FunctionRef<Bytes()> read) {
  auto file = std::make_shared<ModelFile>();
  WithContext(origin, [&] {
    file->bytes = read();
    if (!tflite::Recognizes(file->bytes.view)) {
      Invalid("{}", DescribeWrongFile(proto::View(file->bytes), "a TensorFlow Lite model, with \"TFL3\" at byte 4"));
    }
    file->model = std::make_shared<const Model>(tflite::Import(file->bytes), origin);
    Reader(*file).Run();
  });
  return file;
}

}  // namespace tl::lite
