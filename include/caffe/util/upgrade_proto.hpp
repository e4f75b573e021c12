// Rewrites a NetParameter of an older form in the current one. Net accepts either.
#ifndef CAFFE_UTIL_UPGRADE_PROTO_H_
#define CAFFE_UTIL_UPGRADE_PROTO_H_

#include "caffe/util/io.hpp"

namespace caffe {

inline bool NetNeedsV1ToV2Upgrade(const NetParameter& net) { return net.layers_size() > 0; }
inline bool NetNeedsInputUpgrade(const NetParameter& net) { return net.input_size() > 0; }
inline bool NetNeedsUpgrade(const NetParameter& net) { return NetNeedsV1ToV2Upgrade(net) || NetNeedsInputUpgrade(net); }

namespace detail {

// The result has no `layers`, and no `input`.
inline void Upgrade(const string& origin, NetParameter* net) {
  const Encoded old_bytes = net->Encode();
  const tl_caffe_bytes lent = Lend(old_bytes);
  tl_caffe_bytes* bytes = nullptr;
  Check(tl_caffe_upgrade(origin.c_str(), &lent, &bytes));
  net->Clear();
  net->Merge(Adopt(bytes));
}

}  // namespace detail

inline bool UpgradeNetAsNeeded(const string& origin, NetParameter* net) {
  if (NetNeedsUpgrade(*net)) detail::Upgrade(origin, net);
  return true;
}

inline void ReadNetParamsFromTextFileOrDie(const string& path, NetParameter* net) {
  ReadProtoFromTextFileOrDie(path, net);
  UpgradeNetAsNeeded(path, net);
}

inline void ReadNetParamsFromBinaryFileOrDie(const string& path, NetParameter* net) {
  ReadProtoFromBinaryFileOrDie(path, net);
  UpgradeNetAsNeeded(path, net);
}

}  // namespace caffe

#endif  // CAFFE_UTIL_UPGRADE_PROTO_H_
