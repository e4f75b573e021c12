// Reads one of Caffe's messages by the names of its fields.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "graph/tensor.h"
#include "import/proto/text.h"

namespace tl::caffe {

// Copies share the message. A field that is absent gives `otherwise`, an empty list or an empty message.
class Fields {
 public:
  Fields() = default;
  explicit Fields(proto::TextNode message) : node_(std::make_shared<proto::TextNode>(std::move(message))) {}

  const proto::TextNode& node() const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  int64_t Integer(std::string_view name, int64_t otherwise = 0) const;
  float Real(std::string_view name, float otherwise = 0) const;
  bool Bool(std::string_view name, bool otherwise = false) const;
  std::string_view Text(std::string_view name, std::string_view otherwise = {}) const;  // A string, or an enum's name.
  Fields Message(std::string_view name) const;

  std::vector<int64_t> Integers(std::string_view name) const;
  std::vector<float> Reals(std::string_view name) const;
  std::vector<std::string> Texts(std::string_view name) const;
  std::vector<Fields> Messages(std::string_view name) const;

 private:
  const proto::TextNode* Find(std::string_view name) const;
  Fields Part(const proto::TextNode* field) const;

  std::shared_ptr<const proto::TextNode> node_;
};

// What a blob holds before any weights are copied.
struct Filler {
  Fields fields;       // A FillerParameter.
  float constant = 0;  // If that is empty.

  void Check() const;
  bool IsZeroOrRandom() const;
  Tensor Fill(const Shape& shape, uint32_t seed) const;
};

}  // namespace tl::caffe
