// A layer computes any band of rows of its output from a band of its input. A Region chains layers.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cpu/context.h"
#include "cpu/encoding.h"
#include "cpu/product.h"
#include "ops/window.h"

namespace tl::cpu {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  Range Within(int64_t limit) const {
    return {std::clamp<int64_t>(begin, 0, limit), std::clamp<int64_t>(end, 0, limit)};
  }
};

// A tensor as a batch of images. One of another rank is one image, one pixel wide.
struct ImageShape {
  int64_t batch = 1;
  int64_t height = 1;
  int64_t width = 1;
  int64_t channels = 1;

  static ImageShape Of(const Shape& shape);
  int64_t row_size() const { return width * channels; }
  bool operator==(const ImageShape&) const = default;
};

// Which inputs a range of outputs reads along one axis. Those outside the image are padding.
struct Reach {
  int64_t stride = 1;
  int64_t upsampling = 1;
  int64_t offset = 0;
  int64_t back = 0;
  int64_t ahead = 1;

  static Reach Of(const WindowAxis& axis) {
    return {axis.stride, 1, 0, axis.pad_before, axis.extent() - axis.pad_before};
  }

  static Reach OfTransposed(const WindowAxis& axis) {
    return {1, axis.stride, axis.pad_before, (axis.kernel - 1) / axis.stride, 1};
  }

  Range operator()(Range outputs) const {
    return {(outputs.begin * stride + offset) / upsampling - back,
            ((outputs.end - 1) * stride + offset) / upsampling + ahead};
  }
  int64_t MostInputs(int64_t outputs) const {
    return ((outputs - 1) * stride + upsampling - 1) / upsampling + back + ahead;
  }
};

// Rows of one image in memory, with any padding around them.
struct Plane {
  std::byte* data = nullptr;  // Column 0 of row `first_row`.
  int64_t first_row = 0;
  ptrdiff_t row_stride = 0;
  Encoding encoding = Encoding::kFloat;

  std::byte* Row(int64_t row) const { return data + (row - first_row) * row_stride; }
};

struct LayerCall {
  Plane input;
  Plane output;
  int64_t image = 0;
  Range rows;                            // Of the output.
  Share share;                           // Of the work on those rows. The layer decides how to part it.
  const DynamicScale* scales = nullptr;  // Of the image, or of each of its rows.
  std::byte* scratch = nullptr;          // The thread's own.
};

// Computes a whole output from a whole input, neither with any padding. Only one thread at a time may call it.
using WholeLayer = std::function<void(std::byte* x, std::byte* y, const DynamicScale* scales)>;

class Layer {
 public:
  virtual ~Layer() = default;

  // Threads may call it at once.
  virtual void Run(const LayerCall& call) const = 0;

  // For a layer so small that working out a call costs as much as making it. May be empty.
  virtual WholeLayer Whole(Encoding /*output*/) const { return {}; }

  // Takes over the node that alone reads this layer's output, if it can do that for free.
  virtual bool Absorb(const PlanNode& /*node*/) { return false; }

  // Whether the layer reads outside its input.
  bool needs_padding() const;

  // Whether the input is float, and is to be quantised at run time.
  bool is_dynamic() const { return input->dtype == DType::kF32 && encoding != Encoding::kFloat; }

  std::string name;
  std::vector<const PlanNode*> nodes;  // While planning.
  PlanValue* input = nullptr;
  PlanValue* output = nullptr;
  ImageShape input_shape;
  ImageShape output_shape;
  Reach rows;
  Reach columns;
  Encoding encoding = Encoding::kFloat;  // That it reads.
  bool reads_past_end = false;           // By less than a vector.
  bool scale_per_row = false;            // If it is dynamic.
  bool writes_any_encoding = false;      // Otherwise only the output's own.
  bool in_place = false;                 // The output plane may be the input plane.
  double row_cycles = 0;                 // Roughly, for one row of the output.
  int64_t weight_bytes = 0;
  int64_t scratch_bytes = 0;  // A multiple of the alignment.
  int64_t operations = 0;

 protected:
  void Connect(const PlanNode& node, int operand = 0);
};

using LayerPtr = std::shared_ptr<Layer>;

// Each gives null for a node that it has no kernel for.
LayerPtr MakeDepthwiseLayer(const PlanNode& node, const Context& context);
LayerPtr MakeProductLayer(const PlanNode& node, const Context& context);
LayerPtr MakePointwiseLayer(const PlanNode& node, int operand, const Context& context);

// Copies the input of `reader` into the encoding that it wants.
LayerPtr MakeRecodeLayer(const Layer& reader, Isa isa);

// The input, weights and bias of a convolution or product, if a kernel can pack those now.
std::optional<ProductOperands> ConstantOperands(const PlanNode& node);

// Whether the padding is small enough to be laid out in memory.
bool HasModestPadding(const WindowAxis& axis);

// "3x3/2"
std::string Describe(const WindowAxis& rows, const WindowAxis& columns);

}  // namespace tl::cpu
