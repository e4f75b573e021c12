#include "graph/dtype.h"

namespace tl {
namespace {

struct Facts {
  std::string_view name;
  int64_t size;
};

constexpr Facts kFacts[] = {
    {"none", 0},
    {"float32", 4},
    {"float16", 2},
    {"bfloat16", 2},
    {"float64", 8},
    {"int8", 1},
    {"uint8", 1},
    {"int16", 2},
    {"uint16", 2},
    {"int32", 4},
    {"uint32", 4},
    {"int64", 8},
    {"uint64", 8},
    {"bool", 1},
    {"complex64", 8},
    {"complex128", 16},
    {"string", sizeof(StringRef)},
    {"resource", 4},
};

}  // namespace

int64_t SizeOf(DType dtype) { return kFacts[static_cast<size_t>(dtype)].size; }
std::string_view NameOf(DType dtype) { return kFacts[static_cast<size_t>(dtype)].name; }

}  // namespace tl
