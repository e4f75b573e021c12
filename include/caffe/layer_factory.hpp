// Makes layers by the name of their type. The built-in ones need no registering, and it does them no harm.
#ifndef CAFFE_LAYER_FACTORY_H_
#define CAFFE_LAYER_FACTORY_H_

#include "caffe/net.hpp"

namespace caffe {

template <class Dtype>
class LayerRegistry {
 public:
  typedef shared_ptr<Layer<Dtype>> (*Creator)(const LayerParameter&);
  typedef map<string, Creator> CreatorRegistry;

  static CreatorRegistry& Registry() {
    static CreatorRegistry creators;
    return creators;
  }

  static void AddCreator(const string& type, Creator creator) { Registry()[type] = creator; }

  // A type that nobody implements fails when the layer is set up.
  static shared_ptr<Layer<Dtype>> CreateLayer(const LayerParameter& param) {
    const auto found = Registry().find(param.type());
    if (found != Registry().end()) return found->second(param);
    return shared_ptr<Layer<Dtype>>(detail::NewLayer<Dtype>(param.type(), param));
  }
};

template <class Dtype>
class LayerRegisterer {
 public:
  LayerRegisterer(const string& type, typename LayerRegistry<Dtype>::Creator creator) {
    LayerRegistry<Dtype>::AddCreator(type, creator);
  }
};

namespace detail {

template <class Class, class Dtype>
shared_ptr<Layer<Dtype>> Create(const LayerParameter& param) {
  return shared_ptr<Layer<Dtype>>(new Class(param));
}

}  // namespace detail
}  // namespace caffe

#define TL_CAFFE_REGISTER(type, for_floats, for_doubles)                             \
  static ::caffe::LayerRegisterer<float> tl_float_##type##_layer(#type, for_floats); \
  static ::caffe::LayerRegisterer<double> tl_double_##type##_layer(#type, for_doubles)
#define REGISTER_LAYER_CREATOR(type, creator) TL_CAFFE_REGISTER(type, creator<float>, creator<double>)
#define REGISTER_LAYER_CLASS(type)                                              \
  TL_CAFFE_REGISTER(type, (::caffe::detail::Create<type##Layer<float>, float>), \
                    (::caffe::detail::Create<type##Layer<double>, double>))

#endif  // CAFFE_LAYER_FACTORY_H_
