#include <bit>
#include <cmath>
#include <vector>

#include "ops/combine.h"

namespace tl {
namespace {

// An integer that sorts as the number does.
int64_t SortKey(int64_t x) { return x; }
int64_t SortKey(double x) {
  if (std::isnan(x)) return std::numeric_limits<int64_t>::max();
  const auto magnitude = std::bit_cast<int64_t>(std::abs(x));
  return x < 0 ? -magnitude : magnitude;
}

// Keeps the k best that it is offered. It gathers twice as many before it drops the worse half, which takes linear
// time.
class Leaders {
 public:
  struct Entry {
    int64_t key;
    int64_t index;

    bool operator<(const Entry& other) const { return key > other.key || (key == other.key && index < other.index); }
  };

  Leaders(int64_t k, int64_t length) : k_(k), room_(std::min(2 * k + 8, length + 1)) { entries_.reserve(room_); }

  // Indices must rise.
  void Offer(int64_t key, int64_t index) {
    if (has_bar_ && key <= bar_) return;
    entries_.push_back({key, index});
    if (std::ssize(entries_) == room_) Trim();
  }

  std::span<const Entry> Sorted() {
    Trim();
    std::sort(entries_.begin(), entries_.end());
    return entries_;
  }

  void Clear() {
    entries_.clear();
    has_bar_ = false;
  }

 private:
  void Trim() {
    std::nth_element(entries_.begin(), entries_.begin() + (k_ - 1), entries_.end());
    entries_.resize(k_);
    bar_ = entries_.back().key;
    has_bar_ = true;
  }

  int64_t k_;
  int64_t room_;
  std::vector<Entry> entries_;
  int64_t bar_ = 0;
  bool has_bar_ = false;
};

}  // namespace

void TopK::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kReals);
  Require(x.rank() >= 1, "the input is a scalar, expected rank 1 or more");
  Require(context.input(1).count() == 1, "k has shape {}, expected one number", context.input(1).shape);
  const int64_t k = context.input_value(1).IntegerAt(0);
  const int64_t length = x.shape.back();
  Require(k >= 0 && k <= length, "k is {}, expected 0 to {}", k, length);
  const DType index = context.output(1).dtype;
  Require(index == DType::kI64 || (index == DType::kI32 && length <= 1LL << 31) ||
              (index == DType::kI16 && length <= 1 << 15),
          "indices of type {} cannot address {} elements", index, length);
  Shape shape = x.shape;
  shape[x.rank() - 1] = k;
  context.SetOutput(0, x.dtype, shape);
  context.SetOutput(1, index, shape);
}

void TopK::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& values = context.output(0);
  const Tensor& indices = context.output(1);
  const int64_t length = x.shape.back();
  Leaders leaders(values.shape.back(), length);
  int64_t written = 0;
  for (int64_t row = 0; row < x.count(); row += length) {
    leaders.Clear();
    WithTotalType(IsFloat(x.dtype), [&]<class Wide>(Wide) {
      ForBlocks(length, [&](int64_t first, int64_t count) {
        Wide numbers[kNumberBlock];
        NumberFormat(x.dtype).Load(ElementAddress(x, row + first), count, numbers);
        for (int64_t i = 0; i < count; ++i) leaders.Offer(SortKey(numbers[i]), first + i);
      });
    });
    for (Leaders::Entry entry : leaders.Sorted()) {
      CopyBytes(ElementAddress(values, written), ElementAddress(x, row + entry.index), SizeOf(x.dtype));
      NumberFormat(indices.dtype).Store(&entry.index, 1, ElementAddress(indices, written++));
    }
  }
}

}  // namespace tl
