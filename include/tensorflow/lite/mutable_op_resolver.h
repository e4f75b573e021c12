// The ops that a program implements itself. Those of the library are always there.
#ifndef TENSORFLOW_LITE_MUTABLE_OP_RESOLVER_H_
#define TENSORFLOW_LITE_MUTABLE_OP_RESOLVER_H_

#include <string>
#include <vector>

#include "tensorflow/lite/c/c_api_experimental.h"

namespace tflite {

// Of two registrations for one op and version, the later counts.
class MutableOpResolver {
 public:
  virtual ~MutableOpResolver() {}

  void AddCustom(const char* name, const TfLiteRegistration* registration, int version = 1) {
    AddCustom(name, registration, version, version);
  }
  void AddCustom(const char* name, const TfLiteRegistration* registration, int min_version, int max_version) {
    Add(kTfLiteBuiltinCustom, name, registration, min_version, max_version);
  }
  void AddBuiltin(TfLiteBuiltinOperator op, const TfLiteRegistration* registration, int version = 1) {
    AddBuiltin(op, registration, version, version);
  }
  void AddBuiltin(TfLiteBuiltinOperator op, const TfLiteRegistration* registration, int min_version, int max_version) {
    Add(op, "", registration, min_version, max_version);
  }
  void AddAll(const MutableOpResolver& other) {
    if (&other != this) ops_.insert(ops_.end(), other.ops_.begin(), other.ops_.end());
  }

 private:
  friend class InterpreterBuilder;

  struct Op {
    TfLiteBuiltinOperator code;
    std::string name;
    TfLiteRegistration registration;
    int min_version;
    int max_version;
  };

  // A null leaves the op as it was, which for a custom one is unresolved.
  void Add(TfLiteBuiltinOperator code, const char* name, const TfLiteRegistration* registration, int min_version,
           int max_version) {
    if (name != nullptr && registration != nullptr)
      ops_.push_back(Op{code, name, *registration, min_version, max_version});
  }

  void AddTo(TfLiteInterpreterOptions* options) const {
    for (const Op& op : ops_) {
      if (op.code == kTfLiteBuiltinCustom) {
        TfLiteInterpreterOptionsAddCustomOp(options, op.name.c_str(), &op.registration, op.min_version, op.max_version);
      } else {
        TfLiteInterpreterOptionsAddBuiltinOp(options, op.code, &op.registration, op.min_version, op.max_version);
      }
    }
  }

  std::vector<Op> ops_;
};

typedef MutableOpResolver OpResolver;

}  // namespace tflite

#endif
