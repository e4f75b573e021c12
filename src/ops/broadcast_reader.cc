#include "ops/broadcast_reader.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tl {
namespace {

// Writes each element `repeats` times, but the first only `first_repeats` times, in stores of 16 bytes.
template <size_t kSize>
void RepeatEach(const std::byte* from, int64_t first_repeats, int64_t repeats, int64_t count, std::byte* to) {
  constexpr int64_t kPerStore = 16 / kSize;
  for (int64_t run = first_repeats; count > 0; run = repeats, from += kSize) {
    std::array<std::array<std::byte, kSize>, kPerStore> pattern;
    for (auto& element : pattern) std::memcpy(&element, from, kSize);
    run = std::min(run, count);
    for (int64_t i = 0; i < run; i += 2 * kPerStore) {
      std::memcpy(to + i * kSize, &pattern, 16);
      std::memcpy(to + i * kSize + 16, &pattern, 16);
    }
    to += run * kSize;
    count -= run;
  }
}

}  // namespace

void RepeatBytes(std::byte* bytes, int64_t period, int64_t total) {
  for (int64_t done = period; done < total; done *= 2) CopyBytes(bytes + done, bytes, std::min(done, total - done));
}

BroadcastReader::BroadcastReader(const Shape& operand, const Shape& result, int64_t element_size)
    : element_size_(element_size) {
  int64_t stride = 1;
  for (int back = 1; back <= result.rank(); ++back) {
    const int64_t size = result[result.rank() - back];
    if (size <= 1) continue;
    const bool repeated = back > operand.rank() || operand[operand.rank() - back] == 1;
    if (sizes_.rank() > 0 && repeated == (strides_.back() == 0)) {
      sizes_[sizes_.rank() - 1] *= size;
    } else {
      sizes_.Append(size);
      strides_.Append(repeated ? 0 : stride);
    }
    if (!repeated) stride *= size;
  }
  while (sizes_.rank() < 2) {
    sizes_.Append(1);
    strides_.Append(0);
  }
}

int64_t BroadcastReader::Offset(int64_t index) const {
  int64_t offset = 0;
  for (int axis = 0; index > 0; index /= sizes_[axis++]) offset += index % sizes_[axis] * strides_[axis];
  return offset;
}

// Reads from the two innermost axes, beginning `phase` elements into the first of them.
void BroadcastReader::ReadGroup(const std::byte* from, int64_t phase, int64_t count, std::byte* to) const {
  const int64_t size = element_size_;
  const int64_t inner = sizes_[0];
  if (strides_[0] == 0) {
    const auto repeat = size == 1   ? RepeatEach<1>
                        : size == 2 ? RepeatEach<2>
                        : size == 4 ? RepeatEach<4>
                        : size == 8 ? RepeatEach<8>
                                    : RepeatEach<16>;
    repeat(from, inner - phase, inner, count, to);
    return;
  }
  const int64_t head = std::min(count, inner - phase);
  CopyBytes(to, from, head * size);
  CopyBytes(to + head * size, from - phase * size, std::min(count - head, phase) * size);
  RepeatBytes(to, inner * size, count * size);
}

const void* BroadcastReader::Read(const void* data, int64_t first, int64_t count, void* buffer) const {
  const auto at = [&](int64_t index) { return static_cast<const std::byte*>(data) + Offset(index) * element_size_; };
  if (count == 1 || (strides_[0] != 0 && first % sizes_[0] + count <= sizes_[0])) return at(first);
  const int64_t plane = sizes_[0] * sizes_[1];
  for (int64_t done = 0; done < count;) {
    const int64_t index = first + done;
    const int64_t run = std::min(count - done, plane - index % plane);
    ReadGroup(at(index), index % sizes_[0], run, static_cast<std::byte*>(buffer) + done * element_size_);
    done += run;
  }
  return buffer;
}

}  // namespace tl
