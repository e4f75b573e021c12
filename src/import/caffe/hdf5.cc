#include "import/caffe/hdf5.h"

#include <cstring>

#include "base/checked.h"

namespace tl::caffe {
namespace {

constexpr int kMaxDepth = 32;
constexpr size_t kWord = 8;  // The size of addresses and lengths.

void RequireSound(bool condition) { Require(condition, "the HDF5 file is cut off or damaged"); }

[[noreturn]] void NewerFormat() {
  Unsupported("the HDF5 file is in a newer format than Caffe writes; save it with libver=\"earliest\"");
}

std::string_view Part(std::string_view bytes, uint64_t offset, uint64_t size) {
  RequireSound(offset <= bytes.size() && size <= bytes.size() - offset);
  return bytes.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
}

std::string_view From(std::string_view bytes, uint64_t offset) { return Part(bytes, offset, bytes.size() - offset); }

uint64_t Number(std::string_view bytes, size_t offset, size_t size = kWord) {
  uint64_t number = 0;
  std::memcpy(&number, Part(bytes, offset, size).data(), size);
  return number;
}

class Walker {
 public:
  explicit Walker(std::string_view file) : file_(file), work_left_(uint64_t{64} * file.size()) {}

  std::map<std::string, Hdf5Dataset> Run() && {
    const uint64_t version = Number(file_, 8, 1);
    if (version > 1 || Number(file_, 13, 1) != kWord || Number(file_, 14, 1) != kWord) NewerFormat();
    const size_t root_entry = 56 + 4 * static_cast<size_t>(version);
    VisitObject(Number(file_, root_entry + kWord), "", 0);
    return std::move(datasets_);
  }

 private:
  enum MessageType { kDataspace = 1, kLinkInfo, kDatatype, kLayout = 8, kContinuation = 16, kSymbolTable };

  // Links may form cycles, or lead to one object in many ways.
  void Spend(size_t bytes, int depth) {
    RequireSound(depth <= kMaxDepth && 64 + bytes <= work_left_);
    work_left_ -= 64 + bytes;
  }

  void VisitObject(uint64_t address, const std::string& path, int depth) {
    const std::string_view header = From(file_, address);
    if (header.starts_with("OHDR")) NewerFormat();
    RequireSound(Number(header, 0, 1) == 1);
    Hdf5Dataset dataset;
    bool is_dataset = false;
    std::vector<std::string_view> blocks = {Part(header, 16, Number(header, 8, 4))};
    for (size_t i = 0; i < blocks.size(); ++i) {
      for (std::string_view block = blocks[i]; block.size() >= 8;) {
        Spend(0, depth);
        const uint64_t type = Number(block, 0, 2);
        const std::string_view body = Part(block, 8, Number(block, 2, 2));
        block.remove_prefix(8 + body.size());
        if (type == kLinkInfo) NewerFormat();
        if (type == kContinuation) blocks.push_back(Part(file_, Number(body, 0), Number(body, kWord)));
        if (type == kSymbolTable) VisitTree(Number(body, 0), Names(Number(body, kWord)), path, depth + 1);
        if (type == kDataspace) dataset.shape = ShapeIn(body);
        // The class of floating-point numbers, little-endian.
        if (type == kDatatype && (Number(body, 0, 2) & 0x410f) == 1) dataset.element_size = Number(body, 4, 4);
        if (type == kLayout) Locate(body, dataset);
        is_dataset |= type == kLayout;
      }
    }
    if (is_dataset) datasets_[path] = dataset;
  }

  std::string_view Names(uint64_t address) const {
    const std::string_view heap = From(file_, address);
    RequireSound(heap.starts_with("HEAP"));
    return Part(file_, Number(heap, 8 + 2 * kWord), Number(heap, 8));
  }

  // A B-tree, whose leaves point to lists of symbols.
  void VisitTree(uint64_t address, std::string_view names, const std::string& path, int depth) {
    const std::string_view node = From(file_, address);
    const bool is_list = node.starts_with("SNOD");
    RequireSound(is_list || node.starts_with("TREE"));
    for (size_t i = 0; i < Number(node, 6, 2); ++i) {
      if (!is_list) {
        Spend(0, depth);
        VisitTree(Number(node, 8 + (3 + 2 * i) * kWord), names, path, depth + 1);
        continue;
      }
      const std::string_view symbol = Part(node, 8 + 40 * i, 40);
      const std::string_view rest = From(names, Number(symbol, 0));
      const std::string_view name = rest.substr(0, rest.find('\0'));
      Spend(256 + path.size() + name.size(), depth);
      const bool is_soft_link = Number(symbol, 2 * kWord, 4) == 2;
      if (!is_soft_link) VisitObject(Number(symbol, kWord), fmt::format("{}/{}", path, name), depth + 1);
    }
  }

  static Shape ShapeIn(std::string_view dataspace) {
    const size_t first = Number(dataspace, 0, 1) == 1 ? 8 : 4;
    Shape shape;
    for (size_t i = 0; i < Number(dataspace, 1, 1); ++i) {
      shape.Append(CheckedCast<int64_t>(Number(dataspace, first + i * kWord)));
    }
    shape.CheckSize();
    return shape;
  }

  void Locate(std::string_view layout, Hdf5Dataset& dataset) const {
    if (Number(layout, 0, 1) != 3) NewerFormat();
    const uint64_t kind = Number(layout, 1, 1);
    if (kind == 0) dataset.bytes = Part(layout, 4, Number(layout, 2, 2));
    if (kind == 1 && Number(layout, 2) != ~uint64_t{0}) {
      dataset.bytes = Part(file_, Number(layout, 2), Number(layout, 2 + kWord));
    }
    dataset.chunked = kind > 1;
  }

  std::string_view file_;
  uint64_t work_left_;
  std::map<std::string, Hdf5Dataset> datasets_;
};

template <class T>
std::vector<float> DecodeFloats(std::string_view bytes) {
  std::vector<float> floats(bytes.size() / sizeof(T));
  for (size_t i = 0; i < floats.size(); ++i) {
    T element;
    std::memcpy(&element, bytes.data() + i * sizeof(T), sizeof(T));
    floats[i] = static_cast<float>(element);
  }
  return floats;
}

}  // namespace

std::vector<float> Hdf5Dataset::Floats() const {
  if (chunked) Unsupported("an HDF5 array is compressed or in chunks; save it without either");
  if (element_size != 4 && element_size != 8) Unsupported("an HDF5 array is not of little-endian float32 or float64");
  return element_size == 4 ? DecodeFloats<float>(bytes) : DecodeFloats<double>(bytes);
}

std::map<std::string, Hdf5Dataset> ListHdf5(std::string_view file) { return Walker(file).Run(); }

}  // namespace tl::caffe
