// Layers without bottoms, and those that only pass blobs on.
#include "import/caffe/layer.h"

namespace tl::caffe {
namespace {

constexpr int kMany = LayerType::kMany;

// A setting that is given once for all tops, or once for each.
template <class T>
T ForTop(const std::vector<T>& list, size_t top, const Layer& layer, std::string_view name) {
  Require(list.size() == 1 || list.size() == layer.tops.size(), "it has {} tops, and gives {} {} times",
          layer.tops.size(), name, list.size());
  return list[list.size() == 1 ? 0 : top];
}

void ShapeAsDeclared(Shaping& s) {
  const std::vector<Fields> shapes = s.settings.Messages("shape");
  for (size_t top = 0; top < s.layer.tops.size(); ++top) {
    s.tops.emplace_back(ForTop(shapes, top, s.layer, "shape").Integers("dim"));
  }
}

// Images, and then labels.
void ShapeOpen(Shaping& s) {
  s.SetTops({0});
  s.tops[0] = Shape::Filled(4, 0);
  s.tops_follow_data = true;
}

void ShapeInput(Shaping& s) { s.settings.Has("shape") ? ShapeAsDeclared(s) : ShapeOpen(s); }

void ShapeMemoryData(Shaping& s) {
  const int64_t batch = s.Positive("batch_size");
  s.tops = {{batch, s.Positive("channels"), s.Positive("height"), s.Positive("width")}, {batch}};
}

Filler DummyFiller(const Fields& settings, size_t top, const Layer& layer) {
  if (!settings.Has("data_filler")) return {};
  return {ForTop(settings.Messages("data_filler"), top, layer, "data_filler")};
}

void ShapeDummyData(Shaping& s) {
  for (size_t top = 0; top < s.layer.tops.size(); ++top) {
    DummyFiller(s.settings, top, s.layer).Check();
    if (s.settings.Has("shape")) continue;
    Shape& shape = s.tops.emplace_back();
    for (const char* name : {"num", "channels", "height", "width"}) {
      shape.Append(ForTop(s.settings.Integers(name), top, s.layer, name));
    }
  }
  if (s.settings.Has("shape")) ShapeAsDeclared(s);
}

void LowerDummyData(Lowering& l) {
  for (const Shape& shape : ShapeLayer(*l.layer, {}, true).tops) {
    const auto seed = static_cast<uint32_t>(l.layer->tops[l.tops.size()]);
    const Tensor values = DummyFiller(l.settings, l.tops.size(), *l.layer).Fill(shape, ~seed);
    l.AddTop(l.builder.Constant(values), CaffeOrder(shape.rank()));
  }
}

void ShapeParameter(Shaping& s) {
  s.SetTops(Shape(s.settings.Message("shape").Integers("dim")));
  s.AddParameter(s.tops[0]);
}

void LowerParameter(Lowering& l) { l.AddTop(l.Weights(0), CaffeOrder(l.parameters[0].rank())); }

void LowerCopies(Lowering& l) { l.tops.assign(l.layer->tops.size(), l.bottoms[0]); }

void LowerDropout(Lowering& l) {
  const float kept = l.settings.Bool("scale_train", true) ? 1 : 1 - l.settings.Real("dropout_ratio", 0.5F);
  l.AddTopLikeBottom(l.builder.Affine(l.bottoms[0].id, kept, 0));
}

constexpr LayerType kDataLayers[] = {
    {"Input", "input_param", {0, 0}, {1, kMany}, ShapeInput, nullptr},
    {"MemoryData", "memory_data_param", {0, 0}, {2, 2}, ShapeMemoryData, nullptr},
    {"Data", "", {0, 0}, {1, kMany}, ShapeOpen, nullptr},
    {"AnnotatedData", "", {0, 0}, {1, kMany}, ShapeOpen, nullptr},
    {"HDF5Data", "", {0, 0}, {1, kMany}, ShapeOpen, nullptr},
    {"ImageData", "", {0, 0}, {1, kMany}, ShapeOpen, nullptr},
    {"WindowData", "", {0, 0}, {1, kMany}, ShapeOpen, nullptr},
    {"DummyData", "dummy_data_param", {0, 0}, {1, kMany}, ShapeDummyData, LowerDummyData},
    {"Parameter", "parameter_param", {0, 0}, {1, 1}, ShapeParameter, LowerParameter},
    {"Split", "", {1, 1}, {1, kMany}, SameShape, LowerCopies},
    {"Silence", "", {1, kMany}, {0, 0}, SameShape, LowerCopies},
    {"Dropout", "dropout_param", {1, 1}, {1, 1}, SameShape, LowerDropout},
};

}  // namespace

std::span<const LayerType> DataLayers() { return kDataLayers; }

}  // namespace tl::caffe
