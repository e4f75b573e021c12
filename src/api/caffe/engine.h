// A Caffe net as it stood at one time, ready to run any range of its layers.
#pragma once

#include <array>
#include <memory>

#include "import/caffe/net.h"
#include "runtime/session.h"

namespace tl::caffe {

class Engine {
 public:
  Engine(const Net& net, const std::string& origin);

  // Whether it can serve `net` with the shapes that this has now.
  bool Fits(const Net& net) const;

  // The blobs that the range must be given to compute `fetches`.
  std::vector<int> FeedsOf(LayerRange range, std::span<const int> fetches) const;

  // The graph of `session` from `feeds` to `fetches`.
  int Open(Session& session, LayerRange range, std::span<const int> feeds, std::span<const int> fetches) const;

  // All ranges share a session, and so its threads and recurrent state.
  Session& session(bool gpu);

  // For a run whose plan is not worth keeping.
  std::unique_ptr<Session> NewSession(const SessionOptions& options) const;

 private:
  class Ranges;

  std::shared_ptr<const Ranges> ranges_;
  std::shared_ptr<const Model> model_;
  std::array<std::shared_ptr<Session>, 2> sessions_;  // For each of Caffe's modes. Without a GPU they are one.
};

}  // namespace tl::caffe
