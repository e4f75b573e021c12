// What the commands that run a model have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/array.h"
#include "cli/commands.h"
#include "cli/pixels.h"

namespace tl::cli {

tensorling::Model LoadModel(const Arguments& arguments);

// The file of each input or output, where one was given.
using Bindings = std::vector<std::optional<std::string>>;

// A model and a session on it.
class Job {
 public:
  explicit Job(const Arguments& arguments);

  const tensorling::Model& model() const { return model_; }
  const PixelArguments& pixels() const { return pixels_; }  // With what follows from the model.
  tensorling::Session& session() { return session_; }
  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

  // Read the [NAME=]FILE arguments. Those without a name take the places left, in order.
  Bindings InputFiles() const;
  Bindings OutputFiles() const;

  // Gives the session an input from a .npy file, a picture or, for a string, any file.
  void Feed(size_t input, const std::string& path);

  PictureFeeder FeederFor(size_t input) const;

  // Whether positions in this signature are those of the model's metadata.
  bool FollowsMetadata() const;

 private:
  Array Read(size_t input, const std::string& path) const;

  const Arguments& arguments_;
  tensorling::Model model_;
  PixelArguments pixels_;
  tensorling::Session session_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

}  // namespace tl::cli
