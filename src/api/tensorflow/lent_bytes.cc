#include "api/tensorflow/lent_bytes.h"

#include <map>
#include <mutex>

#include "api/tensorflow/status.h"

namespace tl::tf_api {
namespace {

// A buffer's deallocator gets nothing but the address, so owners are found by that.
std::mutex lending;
std::map<uintptr_t, Bytes, std::greater<>> lent;

uintptr_t AddressOf(const void* data) { return reinterpret_cast<uintptr_t>(data); }

void TakeBack(void* data, size_t /*length*/) {
  const std::lock_guard lock(lending);
  lent.erase(AddressOf(data));
}

}  // namespace

void Lend(TF_Buffer* buffer, const Bytes& bytes) {
  Require(NotNull(buffer, "buffer").data == nullptr, "the buffer to be filled must be empty");
  const std::lock_guard lock(lending);
  lent.emplace(AddressOf(bytes.view.data()), bytes);
  *buffer = {bytes.view.data(), bytes.view.size(), TakeBack};
}

Bytes Keep(std::string_view bytes) {
  {
    const std::lock_guard lock(lending);
    const auto before = lent.lower_bound(AddressOf(bytes.data()));
    if (before != lent.end() && AddressOf(bytes.data()) + bytes.size() <= before->first + before->second.view.size()) {
      return {std::as_bytes(std::span(bytes)), before->second.owner};
    }
  }
  return CopyOf(bytes);
}

}  // namespace tl::tf_api
