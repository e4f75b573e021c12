#include <bit>
#include <cmath>
#include <vector>

#include "ops/combine.h"

namespace tl {
namespace {

// An integer that sorts as the number does.
int64_t SortKey(int64_t x) { return x; }
int64_t SortKey(double x) {
  if (std::isnan(x)) return -std::numeric_limits<int64_t>::max();
  const auto magnitude = std::bit_cast<int64_t>(std::abs(x));
  return x < 0 ? -magnitude : magnitude;
}

template <class Wide>
Wide NumberOf(int64_t key) {
  return std::is_integral_v<Wide> || key >= 0 ? std::bit_cast<Wide>(key) : -std::bit_cast<Wide>(-key);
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
  template <class Wide>
  void Offer(const Wide* numbers, int64_t count, int64_t first_index) {
    const Wide* end = numbers + count;
    for (const Wide* next = numbers; next < end; ++next) {
      if (has_bar_) next = std::find_if_not(next, end, [bar = NumberOf<Wide>(bar_)](Wide x) { return x <= bar; });
      if (next == end) return;
      entries_.push_back({SortKey(*next), first_index + (next - numbers)});
      if (std::ssize(entries_) == room_) Trim();
    }
  }

  std::span<const Entry> Sorted() {
    if (std::ssize(entries_) > k_) Trim();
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
        leaders.Offer(numbers, count, first);
      });
    });
    const std::span<const Leaders::Entry> sorted = leaders.Sorted();
    ForBlocks(std::ssize(sorted), [&, size = SizeOf(x.dtype)](int64_t first, int64_t count) {
      int64_t places[kNumberBlock];
      for (int64_t i = 0; i < count; ++i) {
        places[i] = sorted[first + i].index;
        CopyBytes(values.as<std::byte>() + (written + i) * size, x.as<std::byte>() + (row + places[i]) * size, size);
      }
      NumberFormat(indices.dtype).Store(places, count, ElementAddress(indices, written));
      written += count;
    });
  }
}

}  // namespace tl
