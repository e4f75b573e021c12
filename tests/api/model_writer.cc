#include "model_writer.h"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>

namespace writer {
namespace {

using Reference = flatbuffers::Offset<void>;

class Writer {
 public:
  std::string Run(const std::vector<Graph>& graphs) {
    buffers_.push_back(Table({}));
    std::vector<Reference> subgraphs;
    std::vector<Reference> signatures;
    for (const Graph& graph : graphs) {
      if (!graph.key.empty()) signatures.push_back(SignatureOf(graph, static_cast<int>(subgraphs.size())));
      subgraphs.push_back(SubgraphOf(graph));
    }
    const Reference note = Table({{0, Text("note")}}, {{1, AddBuffer("hello")}});
    const Reference model = Table({{1, List(codes_)},
                                   {2, List(subgraphs)},
                                   {4, List(buffers_)},
                                   {6, List(std::vector{note})},
                                   {7, List(signatures)}},
                                  {{0, 3}});
    builder_.Finish(model, "TFL3");
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  // Fields by their numbers in the schema. A narrower number is the first byte of its int32.
  Reference Table(const std::vector<std::pair<int, Reference>>& children,
                  const std::vector<std::pair<int, int32_t>>& numbers = {}) {
    const auto place = [](int field) { return static_cast<flatbuffers::voffset_t>(4 + 2 * field); };
    const auto start = builder_.StartTable();
    for (const auto& [field, child] : children) builder_.AddOffset(place(field), child);
    for (const auto& [field, number] : numbers) builder_.AddElement<int32_t>(place(field), number, 0);
    return builder_.EndTable(start);
  }

  template <class T>
  Reference List(const std::vector<T>& elements) {
    return builder_.CreateVector(elements).Union();
  }
  Reference Text(const std::string& text) { return builder_.CreateString(text).Union(); }

  int AddBuffer(const std::string& data) {
    if (data.empty()) return 0;
    builder_.ForceVectorAlignment(data.size(), 1, 16);
    buffers_.push_back(Table({{0, List(std::vector<uint8_t>(data.begin(), data.end()))}}));
    return static_cast<int>(buffers_.size() - 1);
  }

  Reference TensorOf(const Tensor& tensor) {
    std::vector<int> shape = tensor.shape;
    std::ranges::replace(shape, -1, 1);
    const Reference quantization =
        Table({{2, List(tensor.scales)}, {3, List(std::vector<int64_t>(tensor.scales.size(), tensor.zero_point))}});
    const Reference signature = shape != tensor.shape ? List(tensor.shape) : Reference();
    return Table({{0, List(shape)}, {3, Text(tensor.name)}, {4, quantization}, {7, signature}},
                 {{1, static_cast<int>(tensor.type)}, {2, AddBuffer(tensor.data)}, {5, tensor.is_variable}});
  }

  Reference OperatorOf(const Operator& op) {
    constexpr int kAddOptions = 11;
    codes_.push_back(
        Table({{1, op.custom_name.empty() ? Reference() : Text(op.custom_name)}}, {{2, op.version}, {3, op.code}}));
    const Reference options = op.activation != 0 ? Table({}, {{0, op.activation}}) : Reference();
    return Table({{1, List(op.inputs)}, {2, List(op.outputs)}, {4, options}, {5, Text(op.custom_options)}},
                 {{0, static_cast<int>(codes_.size() - 1)}, {3, op.activation != 0 ? kAddOptions : 0}});
  }

  Reference SubgraphOf(const Graph& graph) {
    std::vector<Reference> tensors;
    std::vector<Reference> operators;
    for (const Tensor& tensor : graph.tensors) tensors.push_back(TensorOf(tensor));
    for (const Operator& op : graph.operators) operators.push_back(OperatorOf(op));
    return Table({{0, List(tensors)}, {1, List(graph.inputs)}, {2, List(graph.outputs)}, {3, List(operators)}});
  }

  Reference SignatureOf(const Graph& graph, int index) {
    const auto ports = [&](const std::vector<int>& tensors) {
      std::vector<Reference> list;
      for (const int tensor : tensors) list.push_back(Table({{0, Text(graph.tensors[tensor].name)}}, {{1, tensor}}));
      return List(list);
    };
    return Table({{0, ports(graph.inputs)}, {1, ports(graph.outputs)}, {2, Text(graph.key)}}, {{4, index}});
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Reference> buffers_;
  std::vector<Reference> codes_;
};

}  // namespace

std::string Write(const std::vector<Graph>& graphs) { return Writer().Run(graphs); }

Graph Scaling(float factor) {
  return {{{"y", {-1, 2}}, {"factor", {1}, Type::kFloat32, BytesOf<float>({factor})}, {"x", {-1, 2}}},
          {2},
          {0},
          {{kTfLiteBuiltinMul, {2, 1}, {0}}}};
}

}  // namespace writer
