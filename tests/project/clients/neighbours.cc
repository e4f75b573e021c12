// A program that has its own Abseil, protobuf and Eigen, and includes them before or after TensorFlow's headers.
#ifdef TENSORFLOW_FIRST
#include "tensorflow/cc/saved_model/loader.h"
#endif

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/types/span.h>
#include <google/protobuf/struct.pb.h>

#include <unsupported/Eigen/CXX11/Tensor>

#include "tensorflow/cc/saved_model/loader.h"

static_assert(!std::is_same<absl::Status, tensorflow::Status>::value, "The real one must win");
static_assert(std::is_base_of<google::protobuf::Message, google::protobuf::Struct>::value, "The real one must win");

tensorflow::Status Read(const tensorflow::RandomAccessFile& file, tensorflow::Tensor* text) {
  char scratch[4];
  absl::string_view view;
  const absl::Status status = file.Read(0, view, absl::MakeSpan(scratch));
  TF_RETURN_IF_ERROR(status);
  text->scalar<tensorflow::tstring>()() = view;
  view = tensorflow::io::Basename(view);
  if (absl::EndsWith(text->scalar<tensorflow::tstring>()(), view)) return absl::NotFoundError(absl::StrCat(view, 1));
  return absl::OkStatus();
}

absl::StatusOr<float> Sum(tensorflow::Tensor tensor) {
  TF_RETURN_IF_ERROR(tensorflow::Env::Default()->FileExists("a"));
  if (tensorflow::OkStatus().code() != absl::StatusCode::kOk) return tensorflow::errors::Internal("b");
  const Eigen::TensorMap<Eigen::Tensor<float, 2, Eigen::RowMajor>, Eigen::Aligned>& map = tensor.matrix<float>();
  return map(0, 1) + static_cast<float>(tensor.flat<Eigen::half>()(0));
}
