#include "api/tflite/custom_node.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "ops/callback.h"
#include "ops/variable.h"
#include "tensorflow/lite/builtin_ops.h"

namespace tl::lite {

// While it lives, the context's tensors show the node's inputs, and its outputs have no data unless they own it.
// A client may be holding those of them that are inputs and outputs of the graph, so all is put back.
class CustomNode::Lending {
 public:
  explicit Lending(CustomNode& node) : node_(node) {
    for (View& view : node.views_) Swap(view);
    for (size_t i = 0; i < node.held_outputs_.size(); ++i) {
      node.held_outputs_[i] = OwnsData(Output(i)) ? nullptr : std::exchange(Output(i).data.data, nullptr);
      node.held_bytes_[i] = Output(i).bytes;
    }
  }

  ~Lending() {
    for (size_t i = 0; i < node_.held_outputs_.size(); ++i) {
      TfLiteTensor& output = Output(i);
      if (OwnsData(output)) continue;
      output.data.data = output.bytes <= node_.held_bytes_[i] ? node_.held_outputs_[i] : nullptr;
    }
    std::for_each(node_.views_.rbegin(), node_.views_.rend(), [&](View& view) { Swap(view); });
  }

  Lending(const Lending&) = delete;
  Lending& operator=(const Lending&) = delete;

 private:
  TfLiteTensor& Output(size_t i) const { return node_.context_.tensor(node_.source_.outputs[i]); }

  void Swap(View& view) const {
    TfLiteTensor& tensor = node_.context_.tensor(view.index);
    std::swap(tensor.data, view.tensor.data);
    std::swap(tensor.dims, view.tensor.dims);
    std::swap(tensor.bytes, view.tensor.bytes);
    std::swap(tensor.allocation_type, view.tensor.allocation_type);
  }

  CustomNode& node_;
};

CustomNode::CustomNode(Context& context, const ModelFile::Operator& source, const TfLiteRegistration& registration)
    : context_(context),
      source_(source),
      registration_(registration),
      operands_{MakeIntArray(source.inputs), MakeIntArray(source.outputs), MakeIntArray(source.intermediates)},
      held_outputs_(source.outputs.size()),
      held_bytes_(source.outputs.size()) {
  Require(registration.invoke != nullptr, "its registration has no `invoke`");
  node_ = {operands_[0].get(), operands_[1].get(), operands_[2].get()};
  if (source.code->builtin == kTfLiteBuiltinCustom) {
    node_.custom_initial_data = source.custom_options.empty() ? nullptr : source.custom_options.data();
    node_.custom_initial_data_size = CheckedCast<int>(source.custom_options.size());
  } else {
    if (source.sets_builtin_options) Unsupported("it has options, which are not passed to a replaced builtin op");
    node_.builtin_data = default_options_.data();
  }
  for (int position = 0; position < std::ssize(source.inputs); ++position) {
    const int index = source.inputs[position];
    if (index == kTfLiteOptionalTensor || !context.subgraph().tensors[index].data.empty()) continue;
    if (std::ranges::count(source.outputs, index) > 0) Unsupported("tensor {} is both its input and its output", index);
    const TfLiteTensor& tensor = context.tensor(index);
    views_.push_back(
        {position, index, {.type = tensor.type, .allocation_type = tensor.allocation_type, .name = tensor.name}});
  }
  node_.temporaries = MakeIntArray(Shape()).release();
}

CustomNode::~CustomNode() {
  if (registration_.free != nullptr && node_.user_data != nullptr)
    registration_.free(context_.For(state_), node_.user_data);
  TfLiteIntArrayFree(node_.temporaries);
  for (View& view : views_) TfLiteTensorFree(&view.tensor);
}

Op CustomNode::AsOp() {
  return Callback{[this](InferContext& engine) { Infer(engine); }, [this](RunContext& engine) { Run(engine); }};
}

void CustomNode::Init() {
  if (registration_.init == nullptr) return;
  const void* options = node_.builtin_data != nullptr ? node_.builtin_data : node_.custom_initial_data;
  node_.user_data =
      registration_.init(context_.For(state_), static_cast<const char*>(options), node_.custom_initial_data_size);
}

void CustomNode::Call(TfLiteStatus (*function)(TfLiteContext*, TfLiteNode*), bool invoking) {
  if (function == nullptr) return;
  state_.invoking = invoking;
  state_.for_eval.clear();
  const TfLiteStatus status = function(context_.For(state_), &node_);
  if (status == kTfLiteOk) return;
  Fail(status == kTfLiteCancelled ? ErrorCode::kCancelled : ErrorCode::kInvalid, "its `{}` has failed",
       invoking ? "invoke" : "prepare");
}

void CustomNode::Prepare(FunctionRef<const Shape&(int)> shape_of_input) {
  for (View& view : views_) {
    const Shape& shape = shape_of_input(view.position);
    if (!HasShape(view.tensor, shape)) prepared_ = false;
    Reshape(view.tensor, shape);
  }
  if (prepared_) return;
  for (View& view : views_) TfLiteTensorDataFree(&view.tensor);
  state_.scratch.clear();
  {
    const Lending lending(*this);
    Call(registration_.prepare, false);
  }
  for (const int index : ValuesOf(node_.temporaries)) {
    if (!OwnsData(context_.tensor(index))) context_.Provide(index);
  }
  prepared_ = true;
}

void CustomNode::Infer(InferContext& engine) {
  Prepare([&](int i) -> const Shape& { return engine.input(i).shape; });
  int output = 0;
  for (const int index : source_.outputs) {
    const TfLiteTensor& tensor = context_.tensor(index);
    const DType dtype = InfoOf(tensor.type).dtype;
    if (dtype == DType{}) Invalid("its `prepare` has left {} without a type", Describe(tensor));
    if (OwnsData(tensor)) {
      engine.SetDynamicOutput(output++, dtype);
    } else {
      Require(dtype != DType::kString, "its output of strings must stay dynamic");
      engine.SetOutput(output++, dtype, ShapeOf(ValuesOf(tensor.dims)));
    }
  }
  for (const View& view : views_) {
    const TensorType& input = engine.input(view.position);
    if (context_.subgraph().tensors[view.index].is_variable) engine.SetOutput(output++, input.dtype, input.shape);
  }
}

void CustomNode::PointViewsAt(RunContext& engine) {
  auto update = static_cast<int>(source_.outputs.size());
  for (View& view : views_) {
    const Tensor* input = &engine.input(view.position);
    if (context_.subgraph().tensors[view.index].is_variable) {
      // The client changes a variable in place.
      const Tensor& next = engine.output(update++);
      CopyBytes(next.data, input->data, input->bytes());
      input = &next;
    }
    if (input->dtype == DType::kString) {
      PackStrings(*input, view.tensor);
    } else {
      view.tensor.data.data = input->data;
    }
  }
}

void CustomNode::Run(RunContext& engine) {
  Prepare([&](int i) -> const Shape& { return engine.input(i).shape; });
  PointViewsAt(engine);
  const Lending lending(*this);
  for (int i = 0; i < std::ssize(source_.outputs); ++i) {
    TfLiteTensor& tensor = context_.tensor(source_.outputs[i]);
    if (OwnsData(tensor)) {
      context_.Provide(source_.outputs[i]);  // `prepare` may have sized it before making it dynamic.
      continue;
    }
    if (!HasShape(tensor, engine.output(i).shape)) {
      Invalid("its `prepare` gives {}, and gave {} for the same inputs", Describe(tensor), engine.output(i).shape);
    }
    tensor.data.data = engine.output(i).data;
  }
  Call(registration_.invoke, true);
  for (int i = 0; i < std::ssize(source_.outputs); ++i) {
    const TfLiteTensor& tensor = context_.tensor(source_.outputs[i]);
    if (OwnsData(tensor)) Collect(source_.outputs[i], engine, i);
  }
}

// Copies a dynamic output to the engine.
void CustomNode::Collect(int index, RunContext& engine, int output) {
  const TfLiteTensor& tensor = context_.tensor(index);
  const Shape shape = ShapeOf(ValuesOf(tensor.dims));
  const Tensor& result =
      shape == engine.output(output).shape ? engine.output(output) : engine.AllocateOutput(output, shape);
  if (result.dtype == DType::kString) {
    UnpackStrings(tensor, strings_);
    std::ranges::copy(strings_, result.as<StringRef>());
    InternStrings(result, engine.environment());
  } else {
    context_.CheckMemory(index, result.bytes());
    CopyBytes(result.data, tensor.data.data, result.bytes());
  }
}

}  // namespace tl::lite
