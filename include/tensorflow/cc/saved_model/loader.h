// Loads a SavedModel: its graph, its variables and its tables.
#ifndef TENSORFLOW_CC_SAVED_MODEL_LOADER_H_
#define TENSORFLOW_CC_SAVED_MODEL_LOADER_H_

#include "tensorflow/core/public/session.h"

namespace tensorflow {

const char kSavedModelTagServe[] = "serve";
const char kSavedModelTagTrain[] = "train";
const char kSavedModelTagGpu[] = "gpu";
const char kSavedModelTagTpu[] = "tpu";

const char kSavedModelFilenamePb[] = "saved_model.pb";
const char kSavedModelFilenamePbTxt[] = "saved_model.pbtxt";
const char kSavedModelAssetsDirectory[] = "assets";
const char kSavedModelAssetsExtraDirectory[] = "assets.extra";
const char kSavedModelVariablesDirectory[] = "variables";
const char kSavedModelVariablesFilename[] = "variables";
const char kSavedModelInitOpSignatureKey[] = "__saved_model_init_op";

const char kDefaultServingSignatureDefKey[] = "serving_default";
const char kClassifyInputs[] = "inputs";
const char kClassifyMethodName[] = "tensorflow/serving/classify";
const char kClassifyOutputClasses[] = "classes";
const char kClassifyOutputScores[] = "scores";
const char kPredictInputs[] = "inputs";
const char kPredictMethodName[] = "tensorflow/serving/predict";
const char kPredictOutputs[] = "outputs";
const char kRegressInputs[] = "inputs";
const char kRegressMethodName[] = "tensorflow/serving/regress";
const char kRegressOutputs[] = "outputs";

class SavedModelBundleInterface {
 public:
  virtual ~SavedModelBundleInterface() {}
  virtual Session* GetSession() const = 0;
  virtual const protobuf::Map<string, SignatureDef>& GetSignatures() const = 0;
};

struct SavedModelBundle : SavedModelBundleInterface {
  Session* GetSession() const override { return session.get(); }
  const protobuf::Map<string, SignatureDef>& GetSignatures() const override { return meta_graph_def.signature_def(); }

  std::unique_ptr<Session> session;
  MetaGraphDef meta_graph_def;
};

class SavedModelBundleLite : public SavedModelBundleInterface {
 public:
  SavedModelBundleLite() {}
  SavedModelBundleLite(std::unique_ptr<Session> session, const protobuf::Map<string, SignatureDef>& signatures)
      : session_(std::move(session)), signatures_(signatures) {}

  Session* GetSession() const override { return session_.get(); }
  const protobuf::Map<string, SignatureDef>& GetSignatures() const override { return signatures_; }

 private:
  std::shared_ptr<Session> session_;
  protobuf::Map<string, SignatureDef> signatures_;
};

inline Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options, const string& folder,
                             const std::unordered_set<string>& tags, SavedModelBundle* bundle) {
  namespace compat = ::tensorling::compat;
  std::vector<const char*> tag_names;
  for (const string& tag : tags) tag_names.push_back(tag.c_str());
  const compat::Encoded run_bytes = run_options.Encode();
  const TF_Buffer run_buffer = compat::BufferOver(run_bytes);
  const compat::CallBuffer meta_graph;
  const auto graph = std::make_shared<Graph>();
  std::unique_ptr<compat::LibrarySession> session(new compat::LibrarySession(graph, true));
  const auto load = [&](TF_SessionOptions* handle, TF_Status* status) {
    return TF_LoadSessionFromSavedModel(handle, &run_buffer, folder.c_str(), tag_names.data(),
                                        static_cast<int>(tag_names.size()), graph->handle(), meta_graph, status);
  };
  TF_RETURN_IF_ERROR(session->Open(options, load));
  if (!bundle->meta_graph_def.Parse(meta_graph.Share(true))) return errors::DataLoss(folder, " has a damaged graph");
  bundle->session = std::move(session);
  return Status();
}

inline Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options, const string& folder,
                             const std::unordered_set<string>& tags, SavedModelBundleLite* bundle) {
  SavedModelBundle whole;
  TF_RETURN_IF_ERROR(LoadSavedModel(options, run_options, folder, tags, &whole));
  *bundle = SavedModelBundleLite(std::move(whole.session), whole.GetSignatures());
  return Status();
}

inline bool MaybeSavedModelDirectory(const string& folder) {
  return Env::Default()->FileExists(io::JoinPath(folder, kSavedModelFilenamePb)).ok() ||
         Env::Default()->FileExists(io::JoinPath(folder, kSavedModelFilenamePbTxt)).ok();
}

inline Status ReadSavedModel(StringPiece folder, SavedModel* model) {
  const string binary = io::JoinPath(folder, kSavedModelFilenamePb);
  const string text = io::JoinPath(folder, kSavedModelFilenamePbTxt);
  const bool is_text = !Env::Default()->FileExists(binary).ok() && Env::Default()->FileExists(text).ok();
  return is_text ? ReadTextProto(Env::Default(), text, model) : ReadBinaryProto(Env::Default(), binary, model);
}

inline Status ReadMetaGraphDefFromSavedModel(StringPiece folder, const std::unordered_set<string>& tags,
                                             MetaGraphDef* meta_graph) {
  SavedModel model;
  TF_RETURN_IF_ERROR(ReadSavedModel(folder, &model));
  for (const MetaGraphDef& candidate : model.meta_graphs()) {
    const auto& its_tags = candidate.meta_info_def().tags();
    if (std::unordered_set<string>(its_tags.begin(), its_tags.end()) != tags) continue;
    *meta_graph = candidate;
    return Status();
  }
  return errors::NotFound(folder, " has no graph with the tags {", str_util::Join(tags, ", "), "}");
}

}  // namespace tensorflow

#endif
