#pragma once

#include <map>
#include <string>
#include <vector>

#include "import/tensorflow/types.h"

namespace tl::tf {

// PREFIX.index, which lists the tensors, and the PREFIX.data-* shards that hold them. Every checksum is verified.
class Checkpoint {
 public:
  struct Entry {
    DataType type = DataType::kInvalid;
    Shape shape;
    std::string_view message;  // Its BundleEntryProto.
  };

  // The path of the index or of a shard is taken for its prefix.
  explicit Checkpoint(std::string prefix);

  std::vector<std::string> names() const;
  bool Has(std::string_view name) const { return entries_.contains(name); }
  Entry Describe(std::string_view name) const;  // An unknown name is an Error that gives the near ones.

  // `slice` is empty, or as RestoreV2 takes it: the whole shape and then a range on each axis, as in "8 5 0,4:-".
  Tensor Read(std::string_view name, std::string_view slice = {});

 private:
  Tensor ReadStored(const Entry& entry);
  Tensor Assemble(std::string_view name, const Entry& entry);

  std::string prefix_;
  std::map<std::string, std::string, std::less<>> entries_;
  int64_t shard_count_ = 0;
  std::map<int64_t, Bytes> shards_;
  std::map<std::string, Tensor, std::less<>> assembled_;  // Those that are stored in slices.
};

}  // namespace tl::tf
