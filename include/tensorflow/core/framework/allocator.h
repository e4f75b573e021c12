// How a program lends its own memory to a tensor.
#ifndef TENSORFLOW_CORE_FRAMEWORK_ALLOCATOR_H_
#define TENSORFLOW_CORE_FRAMEWORK_ALLOCATOR_H_

#include <atomic>
#include <cstddef>

#include "tensorflow/core/platform/types.h"

namespace tensorflow {

// A tensor made with it gets its memory from the library, like any other.
class Allocator {
 public:
  enum { kAllocatorAlignment = 64 };
  string Name() const { return "cpu"; }
};

inline Allocator* cpu_allocator() {
  static Allocator allocator;
  return &allocator;
}

namespace core {

// It begins with one reference, and deletes itself with the last.
class RefCounted {
 public:
  RefCounted() : references_(1) {}
  void Ref() const { ++references_; }
  bool Unref() const {
    if (--references_ != 0) return false;
    delete this;
    return true;
  }
  bool RefCountIsOne() const { return references_ == 1; }

 protected:
  virtual ~RefCounted() {}

 private:
  mutable std::atomic<int> references_;
};

}  // namespace core

// Nothing asks for one.
class AllocationDescription {
 public:
  void set_requested_bytes(int64) {}
  void set_allocated_bytes(int64) {}
  void set_allocator_name(const string&) {}
};

class TensorBuffer : public core::RefCounted {
 public:
  explicit TensorBuffer(void* memory) : data_(memory) {}
  void* data() const { return data_; }
  virtual size_t size() const = 0;
  virtual TensorBuffer* root_buffer() { return this; }
  virtual void FillAllocationDescription(AllocationDescription*) const {}
  virtual bool OwnsMemory() const { return true; }

 private:
  void* data_;
};

}  // namespace tensorflow

#endif
