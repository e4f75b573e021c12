// Runs the graph of a Scope, which may still grow.
#ifndef TENSORFLOW_CC_CLIENT_CLIENT_SESSION_H_
#define TENSORFLOW_CC_CLIENT_CLIENT_SESSION_H_

#include "tensorflow/cc/framework/scope.h"
#include "tensorflow/core/public/session.h"

namespace tensorflow {

class ClientSession {
 public:
  typedef std::unordered_map<Output, Input::Initializer, OutputHash> FeedType;
  typedef Session::CallableHandle CallableHandle;

  explicit ClientSession(const Scope& scope, const SessionOptions& options = SessionOptions())
      : scope_(scope),
        session_(new ::tensorling::compat::LibrarySession(scope.graph_as_shared_ptr(), true)),
        opened_(session_->Open(options)) {}
  ClientSession(const Scope& scope, const string& target) : ClientSession(scope, OptionsFor(target)) {}

  Status Run(const std::vector<Output>& fetches, std::vector<Tensor>* outputs) const {
    return Run(FeedType(), fetches, outputs);
  }
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches, std::vector<Tensor>* outputs) const {
    return Run(feeds, fetches, std::vector<Operation>(), outputs);
  }
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches, const std::vector<Operation>& targets,
             std::vector<Tensor>* outputs) const {
    return Run(RunOptions(), feeds, fetches, targets, outputs, nullptr);
  }
  Status Run(const RunOptions& options, const FeedType& feeds, const std::vector<Output>& fetches,
             const std::vector<Operation>& targets, std::vector<Tensor>* outputs, RunMetadata* metadata) const {
    TF_RETURN_IF_ERROR(opened_);
    std::vector<std::pair<string, Tensor>> values;
    std::vector<string> fetch_names, target_names;
    for (const FeedType::value_type& feed : feeds) {
      TF_RETURN_IF_ERROR(Check(feed.first.node()));
      TF_RETURN_IF_ERROR(feed.second.status);
      values.emplace_back(feed.first.name(), feed.second.tensor);
    }
    for (const Output& fetch : fetches) {
      TF_RETURN_IF_ERROR(Check(fetch.node()));
      fetch_names.push_back(fetch.name());
    }
    for (const Operation& target : targets) {
      TF_RETURN_IF_ERROR(Check(target.node()));
      target_names.push_back(target.node()->name());
    }
    return session_->Run(options, values, fetch_names, target_names, outputs, metadata);
  }

  Status MakeCallable(const CallableOptions& options, CallableHandle* handle) {
    return opened_.ok() ? session_->MakeCallable(options, handle) : opened_;
  }
  Status RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds, std::vector<Tensor>* outputs,
                     RunMetadata* metadata) {
    return session_->RunCallable(handle, feeds, outputs, metadata);
  }
  Status ReleaseCallable(CallableHandle handle) { return session_->ReleaseCallable(handle); }

 private:
  static SessionOptions OptionsFor(const string& target) {
    SessionOptions options;
    options.target = target;
    return options;
  }

  Status Check(const Node* node) const {
    if (node) return Status();
    return scope_.ok() ? errors::InvalidArgument("An Output or Operation of the run was never set") : scope_.status();
  }

  Scope scope_;
  std::unique_ptr<::tensorling::compat::LibrarySession> session_;
  Status opened_;
};

}  // namespace tensorflow

#endif
