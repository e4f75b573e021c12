// Runs a graph. Any number of threads may call Run at once. docs/tensorflow.md says how this API differs from
// TensorFlow's; like all of it, this is inline code on top of the C API.
#ifndef TENSORFLOW_CORE_PUBLIC_SESSION_H_
#define TENSORFLOW_CORE_PUBLIC_SESSION_H_

// Programs count on getting these from here.
#include <atomic>
#include <cassert>
#include <cfloat>
#include <climits>
#include <deque>
#include <fstream>
#include <iomanip>
#include <list>
#include <numeric>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "tensorflow/core/graph/graph.h"
#include "tensorflow/core/protobuf/meta_graph.pb.h"
#include "tensorflow/core/public/session_options.h"

namespace tensorflow {

class Session {
 public:
  typedef int64 CallableHandle;

  virtual ~Session() {}

  virtual Status Create(const GraphDef& graph) = 0;
  virtual Status Extend(const GraphDef& graph) = 0;
  virtual Status Close() = 0;
  virtual Status ListDevices(std::vector<DeviceAttributes>* devices) = 0;

  // `outputs` may be null if nothing is fetched.
  virtual Status Run(const std::vector<std::pair<string, Tensor>>& feeds, const std::vector<string>& fetches,
                     const std::vector<string>& targets, std::vector<Tensor>* outputs) = 0;
  virtual Status Run(const RunOptions&, const std::vector<std::pair<string, Tensor>>& feeds,
                     const std::vector<string>& fetches, const std::vector<string>& targets,
                     std::vector<Tensor>* outputs, RunMetadata*) {
    return Run(feeds, fetches, targets, outputs);
  }

  // A callable holds the names of a run.
  virtual Status MakeCallable(const CallableOptions&, CallableHandle*) { return NoCallables(); }
  virtual Status RunCallable(CallableHandle, const std::vector<Tensor>&, std::vector<Tensor>*, RunMetadata*) {
    return NoCallables();
  }
  virtual Status ReleaseCallable(CallableHandle) { return NoCallables(); }

  Status Create(const RunOptions&, const GraphDef& graph) { return Create(graph); }
  Status Extend(const RunOptions&, const GraphDef& graph) { return Extend(graph); }
  Status Close(const RunOptions&) { return Close(); }
  virtual Status Finalize() { return Status(); }

 private:
  static Status NoCallables() { return errors::Unimplemented("This kind of session has no callables"); }
};

}  // namespace tensorflow

namespace tensorling {
namespace compat {

class LibrarySession : public tensorflow::Session {
 public:
  typedef tensorflow::Status Status;
  typedef tensorflow::Tensor Tensor;
  typedef std::vector<std::string> Names;
  typedef std::vector<std::pair<std::string, Tensor>> Feeds;

  explicit LibrarySession(const std::shared_ptr<tensorflow::Graph>& graph, bool created)
      : graph_(graph), session_(nullptr), created_(created), locked_(false), last_callable_(0) {}
  ~LibrarySession() override {
    if (session_) TF_DeleteSession(session_, CallStatus());
  }

  // `make` takes the C API's options and a status, and gives the session.
  template <class Make>
  Status Open(const tensorflow::SessionOptions& options, Make make) {
    const std::unique_ptr<TF_SessionOptions, void (*)(TF_SessionOptions*)> handle(TF_NewSessionOptions(),
                                                                                  TF_DeleteSessionOptions);
    const Encoded config = options.config.Encode();
    const CallStatus status;
    TF_SetTarget(handle.get(), options.target.c_str());
    TF_SetConfig(handle.get(), config.data, config.size, status);
    if (status.ok()) session_ = make(handle.get(), status);
    return status.Get();
  }
  Status Open(const tensorflow::SessionOptions& options) {
    return Open(options, [this](TF_SessionOptions* handle, TF_Status* status) {
      return TF_NewSession(graph_->handle(), handle, status);
    });
  }

  Status Create(const tensorflow::GraphDef& graph) override {
    if (created_) return tensorflow::errors::AlreadyExists("The session has a graph already. Extend adds to it.");
    return Extend(graph);
  }
  Status Extend(const tensorflow::GraphDef& graph) override {
    TF_RETURN_IF_ERROR(graph_->Import(graph));
    if (graph.ByteSizeLong() != 0) created_ = true;
    return Status();
  }
  Status Close() override {
    const CallStatus status;
    TF_CloseSession(session_, status);
    return status.Get();
  }

  Status ListDevices(std::vector<tensorflow::DeviceAttributes>* devices) override {
    const CallStatus status;
    const std::unique_ptr<TF_DeviceList, void (*)(TF_DeviceList*)> list(TF_SessionListDevices(session_, status),
                                                                        TF_DeleteDeviceList);
    devices->assign(status.ok() ? static_cast<size_t>(TF_DeviceListCount(list.get())) : 0,
                    tensorflow::DeviceAttributes());
    int i = 0;
    for (tensorflow::DeviceAttributes& device : *devices) {
      device.set_name(TF_DeviceListName(list.get(), i, status));
      device.set_device_type(TF_DeviceListType(list.get(), i, status));
      device.set_memory_limit(TF_DeviceListMemoryBytes(list.get(), i++, status));
    }
    return status.Get();
  }

  Status Run(const Feeds& feeds, const Names& fetches, const Names& targets, std::vector<Tensor>* outputs) override {
    return RunWith(nullptr, feeds, fetches, targets, outputs);
  }
  Status Run(const tensorflow::RunOptions& options, const Feeds& feeds, const Names& fetches, const Names& targets,
             std::vector<Tensor>* outputs, tensorflow::RunMetadata*) override {
    const Encoded bytes = options.Encode();
    const TF_Buffer buffer = BufferOver(bytes);
    return RunWith(&buffer, feeds, fetches, targets, outputs);
  }

  Status MakeCallable(const tensorflow::CallableOptions& options, CallableHandle* handle) override {
    const auto callable = std::make_shared<Callable>();
    callable->feeds.assign(options.feed().begin(), options.feed().end());
    callable->fetches.assign(options.fetch().begin(), options.fetch().end());
    callable->targets.assign(options.target().begin(), options.target().end());
    callable->options = options.run_options();
    for (const Names* names : {&callable->feeds, &callable->fetches, &callable->targets}) {
      for (const std::string& name : *names) {
        if (TF_GraphOperationByName(graph_->handle(), name.substr(0, name.rfind(':')).c_str())) continue;
        TF_RETURN_IF_ERROR(Run({}, {}, {name}, nullptr));  // For the error with the near names.
      }
    }
    const Lock lock(&locked_);
    callables_[*handle = ++last_callable_] = callable;
    return Status();
  }
  Status RunCallable(CallableHandle handle, const std::vector<Tensor>& values, std::vector<Tensor>* outputs,
                     tensorflow::RunMetadata* metadata) override {
    const std::shared_ptr<const Callable> callable = FindCallable(handle);
    if (!callable) return UnknownCallable(handle);
    if (values.size() != callable->feeds.size()) {
      return tensorflow::errors::InvalidArgument("The callable has ", callable->feeds.size(), " feeds, and got ",
                                                 values.size(), " tensors");
    }
    Feeds feeds;
    for (size_t i = 0; i < values.size(); ++i) feeds.emplace_back(callable->feeds[i], values[i]);
    return Run(callable->options, feeds, callable->fetches, callable->targets, outputs, metadata);
  }
  Status ReleaseCallable(CallableHandle handle) override {
    const Lock lock(&locked_);
    return callables_.erase(handle) != 0 ? Status() : UnknownCallable(handle);
  }

 private:
  struct Callable {
    Names feeds, fetches, targets;
    tensorflow::RunOptions options;
  };

  // It guards one step in a map. Some MinGW builds have no std::mutex.
  struct Lock {
    explicit Lock(std::atomic<bool>* flag) : locked(flag) {
      while (locked->exchange(true)) continue;
    }
    ~Lock() { *locked = false; }
    std::atomic<bool>* locked;
  };

  static Status UnknownCallable(CallableHandle handle) {
    return tensorflow::errors::InvalidArgument("There is no callable ", handle);
  }

  std::shared_ptr<const Callable> FindCallable(CallableHandle handle) {
    const Lock lock(&locked_);
    const auto found = callables_.find(handle);
    return found == callables_.end() ? nullptr : found->second;
  }

  Status RunWith(const TF_Buffer* options, const Feeds& feeds, const Names& fetches, const Names& targets,
                 std::vector<Tensor>* outputs) {
    if (!created_) return tensorflow::errors::FailedPrecondition("The session has no graph: call Create before Run");
    // Both of these list the feeds, and then the fetches. The names of the targets come last.
    std::vector<const char*> names;
    std::vector<TF_Tensor*> values(feeds.size() + fetches.size());
    std::vector<Tensor::Handle> handles(values.size());
    names.reserve(values.size() + targets.size());
    for (size_t i = 0; i < feeds.size(); ++i) {
      handles[i] = feeds[i].second.ToHandle();
      if (!handles[i])
        return tensorflow::errors::InvalidArgument("Cannot feed '", feeds[i].first, "' with ",
                                                   feeds[i].second.DeviceSafeDebugString());
      values[i] = handles[i].get();
      names.push_back(feeds[i].first.c_str());
    }
    for (const std::string& name : fetches) names.push_back(name.c_str());
    for (const std::string& name : targets) names.push_back(name.c_str());

    const CallStatus status;
    Tensorling_SessionRun(session_, options, names.data(), values.data(), static_cast<int>(feeds.size()),
                          names.data() + feeds.size(), values.data() + feeds.size(), static_cast<int>(fetches.size()),
                          names.data() + values.size(), static_cast<int>(targets.size()), status);
    if (!status.ok()) return status.Get();
    for (size_t i = feeds.size(); i < values.size(); ++i) handles[i].reset(values[i], TF_DeleteTensor);
    if (!outputs) return Status();
    outputs->clear();
    outputs->reserve(fetches.size());
    for (size_t i = feeds.size(); i < values.size(); ++i) outputs->emplace_back(std::move(handles[i]));
    return Status();
  }

  std::shared_ptr<tensorflow::Graph> graph_;
  TF_Session* session_;
  std::atomic<bool> created_;
  std::atomic<bool> locked_;
  CallableHandle last_callable_;
  std::map<CallableHandle, std::shared_ptr<const Callable>> callables_;
};

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

// The caller deletes the session.
inline Status NewSession(const SessionOptions& options, Session** session) {
  std::unique_ptr<::tensorling::compat::LibrarySession> made(
      new ::tensorling::compat::LibrarySession(std::make_shared<Graph>(), false));
  const Status status = made->Open(options);
  *session = status.ok() ? made.release() : nullptr;
  return status;
}

// Logs a failure, and gives null.
inline Session* NewSession(const SessionOptions& options) {
  Session* session = nullptr;
  const Status status = NewSession(options, &session);
  if (!status.ok()) TL_LOG_ERROR << status;
  return session;
}

}  // namespace tensorflow

#endif
