// A blob's memory, which is allocated at its first use. It is always on the host, whichever call asks for it.
#ifndef CAFFE_SYNCEDMEM_HPP_
#define CAFFE_SYNCEDMEM_HPP_

#include <atomic>
#include <cstdlib>
#include <functional>

#include "caffe/common.hpp"

namespace caffe {

template <class Dtype>
class Blob;
template <class Dtype>
class Net;

class SyncedMemory {
 public:
  enum SyncedHead { UNINITIALIZED, HEAD_AT_CPU, HEAD_AT_GPU, SYNCED };

  explicit SyncedMemory(size_t size = 0)
      : size_(size), block_(nullptr), data_(nullptr), allocating_(false), writes_(0), lent_(false), shared_(false) {}
  ~SyncedMemory() { std::free(block_); }

  const void* cpu_data() { return Elements(); }
  void* mutable_cpu_data() {
    NoteWriter();
    return Elements();
  }
  void set_cpu_data(void* data) {
    TL_CAFFE_REQUIRE(data) << "set_cpu_data is given a null pointer";
    NoteWriter();
    if (data == data_) return;
    std::free(block_);
    block_ = nullptr;
    data_ = data;
  }
  const void* gpu_data() { return cpu_data(); }
  void* mutable_gpu_data() { return mutable_cpu_data(); }

  SyncedHead head() const { return data_ ? HEAD_AT_CPU : UNINITIALIZED; }
  size_t size() const { return size_; }

 private:
  template <class Dtype>
  friend class Blob;
  template <class Dtype>
  friend class Net;
  enum { kAlignment = 64 };

  void NoteWriter() {
    writes_.store(writes_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    lent_.store(true, std::memory_order_relaxed);
  }

  void* Elements() {
    void* data = data_.load(std::memory_order_acquire);
    return data ? data : Allocate();
  }

  // Nets on several threads may share a parameter.
  void* Allocate() {
    while (allocating_.exchange(true)) continue;
    struct Unlock {
      std::atomic<bool>* flag;
      ~Unlock() { *flag = false; }
    } unlock = {&allocating_};
    if (data_) return data_;
    if (!block_ && size_ < size_t(-1) - kAlignment) block_ = std::calloc(size_ + kAlignment, 1);
    TL_CAFFE_REQUIRE(block_) << "out of memory: a blob needs " << size_ << " bytes";
    void* data = static_cast<char*>(block_) + (kAlignment - reinterpret_cast<uintptr_t>(block_) % kAlignment);
    if (fill_) fill_(data);
    fill_ = nullptr;
    data_ = data;
    return data;
  }

  const size_t size_;
  void* block_;
  std::atomic<void*> data_;
  std::atomic<bool> allocating_;
  std::function<void(void*)> fill_;  // A parameter's values stay in the library until the program asks for them.
  std::atomic<unsigned> writes_;
  std::atomic<bool> lent_;    // The program may hold a pointer, and write at any time.
  std::atomic<bool> shared_;  // Among blobs.

  DISABLE_COPY_AND_ASSIGN(SyncedMemory);
};

}  // namespace caffe

#endif  // CAFFE_SYNCEDMEM_HPP_
