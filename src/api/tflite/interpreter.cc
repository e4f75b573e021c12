#include "api/tflite/interpreter.h"

#include <algorithm>
#include <set>

#include "import/tflite/import.h"

namespace {

using tl::lite::ModelFile;

// The one that was added last.
const TfLiteRegistration* FindOp(const TfLiteInterpreterOptions& options, const ModelFile::OpCode& code) {
  const TfLiteRegistration* found = nullptr;
  for (const TfLiteInterpreterOptions::Op& op : options.ops) {
    if (op.builtin == code.builtin && (code.builtin != kTfLiteBuiltinCustom || op.name == code.name) &&
        op.min_version <= code.version && code.version <= op.max_version) {
      found = &op.registration;
    }
  }
  return found;
}

// Upstream takes -1 to leave it open, which gives one thread, and 0 as 1.
tl::SessionOptions OptionsFor(int threads) {
  tl::Require(threads >= -1, "{} threads are asked for, expected -1 or more", threads);
  return tl::SessionOptions::Resolve(threads < 0 ? 0 : std::clamp(threads, 1, tl::ThreadPool::kMaxThreads), "", "", 1);
}

}  // namespace

TfLiteInterpreter::TfLiteInterpreter(std::shared_ptr<const ModelFile> file, const TfLiteInterpreterOptions& options)
    : file_(std::move(file)), reporter_(options.reporter), cancellable_(options.cancellable), main_(&RunnerOf(0)) {
  tl::Require(options.mistake.empty(), "{}", options.mistake);
  const tl::SessionOptions chosen =
      OptionsFor(options.delegate_threads > 0 ? options.delegate_threads : options.threads);
  tl::WithContext(model().origin(), [&] {
    const std::shared_ptr<const tl::Model> resolved = Resolve(options);
    if (unresolved_.empty()) {
      StartSession(resolved, chosen);
      for (const auto& node : nodes_) node->Init();
    }
  });
}

// A model with none of the client's ops in it is shared with its other interpreters.
std::shared_ptr<const tl::Model> TfLiteInterpreter::Resolve(const TfLiteInterpreterOptions& options) {
  tl::tflite::Replacements replacements;
  std::set<const ModelFile::OpCode*> missing;
  for (int graph = 0; graph < std::ssize(file_->subgraphs); ++graph) {
    const std::vector<ModelFile::Operator>& operators = file_->subgraphs[graph].operators;
    for (int i = 0; i < std::ssize(operators); ++i) {
      const TfLiteRegistration* registration = FindOp(options, *operators[i].code);
      if (registration == nullptr) {
        if (operators[i].code->is_unresolved) missing.insert(operators[i].code);
        continue;
      }
      tl::WithContext(fmt::format("subgraph {}, node {}", graph, i), [&] {
        nodes_.push_back(
            std::make_unique<tl::lite::CustomNode>(RunnerOf(graph).context(), operators[i], *registration));
      });
      replacements.emplace(std::pair(graph, i), nodes_.back()->AsOp());
    }
  }
  std::shared_ptr<const tl::Model> resolved = file_->model;
  if (!replacements.empty()) {
    resolved = std::make_shared<const tl::Model>(tl::tflite::Import(file_->bytes, replacements), model().origin());
  }
  for (const ModelFile::OpCode* code : missing) {
    unresolved_ += fmt::format("unresolved custom op: {} (version {}); ", code->name, code->version);
  }
  if (!missing.empty()) {
    for (const std::string& problem : resolved->module().problems) unresolved_ += problem + "; ";
    unresolved_ += "register ops of your own with TfLiteInterpreterOptionsAddCustomOp";
  }
  return resolved;
}

void TfLiteInterpreter::StartSession(std::shared_ptr<const tl::Model> model, const tl::SessionOptions& options) {
  auto next = std::make_unique<tl::Session>(model, options);
  next->SetCheckpoint(checkpoint_);
  if (session_) next->resources() = std::move(session_->resources());
  session_ = std::move(next);
  resolved_ = std::move(model);
  for (auto& [index, runner] : runners_) runner.context().SetThreads(options.threads);
}

tl::lite::Runner& TfLiteInterpreter::RunnerOf(int subgraph) {
  return runners_.try_emplace(subgraph, *file_, subgraph, reporter_).first->second;
}

tl::Session& TfLiteInterpreter::session() const {
  if (!session_) throw tl::lite::StatusError(kTfLiteUnresolvedOps, model().origin() + ": " + unresolved_);
  return *session_;
}

TfLiteStatus TfLiteInterpreter::Exclusively(tl::FunctionRef<void()> body) {
  if (in_use_.exchange(true, std::memory_order_acquire)) {
    reporter_.Say("another call is using this interpreter; give each thread its own");
    return kTfLiteError;
  }
  const TfLiteStatus status = reporter_.Guard(body);
  in_use_.store(false, std::memory_order_release);
  return status;
}

void TfLiteInterpreter::SetThreads(int threads) {
  const tl::SessionOptions options = OptionsFor(threads);
  if (session_ && session_->options().threads != options.threads) StartSession(resolved_, options);
}

void TfLiteInterpreter::SetCancellationFunction(bool (*should_stop)(void*), void* user_data) {
  checkpoint_ = nullptr;
  if (should_stop != nullptr) {
    checkpoint_ = [=] { tl::Require(!should_stop(user_data), "the cancellation function has ended the run"); };
  }
  if (session_) session_->SetCheckpoint(checkpoint_);
}

void TfLiteInterpreter::Cancel() const {
  tl::Require(cancellable_, "cancellation is not enabled: call TfLiteInterpreterOptionsEnableCancellation");
  if (session_) session_->Cancel();
}
