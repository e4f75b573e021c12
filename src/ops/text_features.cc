#include "ops/text_features.h"

#include <farmhash.h>

#include <cstring>
#include <string>

namespace tl {
namespace {

// The number of skip-grams can be exponential in their size.
constexpr int64_t kMaxSkipGramBytes = int64_t{1} << 28;

std::vector<std::string_view> SplitWords(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  std::vector<std::string_view> words;
  for (size_t begin = text.find_first_not_of(kSpaces); begin != std::string_view::npos;) {
    const size_t end = text.find_first_of(kSpaces, begin);
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(kSpaces, end);
  }
  return words;
}

std::string Join(const std::vector<std::string_view>& words, const std::vector<int64_t>& chosen) {
  std::string text;
  for (const int64_t index : chosen) text.append(text.empty() ? "" : " ").append(words[index]);
  return text;
}

// The bytes that are hashed. Strings are laid out as in a .tflite file: a count, offsets, and then the characters.
std::string BytesOf(const Tensor& items) {
  if (items.dtype != DType::kString) return {items.as<char>(), static_cast<size_t>(items.bytes())};
  const auto count = static_cast<size_t>(items.count());
  std::vector<uint32_t> header = {static_cast<uint32_t>(count), static_cast<uint32_t>(4 * (count + 2))};
  std::string bytes(header.back(), '\0');
  for (const StringRef& text : std::span(items.as<StringRef>(), count)) {
    header.push_back(static_cast<uint32_t>(bytes.append(text.view()).size()));
  }
  std::memcpy(bytes.data(), header.data(), 4 * header.size());
  return bytes;
}

uint32_t SignBit(float seed, std::string_view bytes, int64_t items, const float* weights) {
  const size_t item_size = bytes.size() / static_cast<size_t>(items);
  std::string key(sizeof seed + item_size, '\0');
  std::memcpy(key.data(), &seed, sizeof seed);
  double sum = 0;
  for (int64_t i = 0; i < items; ++i) {
    bytes.copy(key.data() + sizeof seed, item_size, static_cast<size_t>(i) * item_size);
    const auto fingerprint = static_cast<double>(static_cast<int64_t>(util::Fingerprint64(key.data(), key.size())));
    sum += weights != nullptr ? weights[i] * fingerprint : fingerprint;
  }
  return sum > 0 ? 1 : 0;
}

}  // namespace

void SkipGram::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kString);
  Require(context.input(0).count() > 0, "its input is empty");
  Require(size >= 1 && max_skip >= 0, "its size is {} and its skip is {}", size, max_skip);
  context.SetDynamicOutput(0, DType::kString);
}

void SkipGram::Run(RunContext& context) const {
  const std::vector<std::string_view> words = SplitWords(context.input(0).as<StringRef>()->view());
  const int64_t count = std::ssize(words) < size ? 0 : std::ssize(words);
  std::vector<StringRef> grams;
  std::vector<int64_t> chosen;
  int64_t bytes = 0;
  // Depth first: `next` is the word that may follow those chosen.
  for (int64_t next = 0; next < count || !chosen.empty();) {
    if (next < count && std::ssize(chosen) < size && (chosen.empty() || next - chosen.back() - 1 <= max_skip)) {
      chosen.push_back(next++);
      continue;
    }
    context.environment().CheckCancelled();
    if (include_shorter || std::ssize(chosen) == size) {
      grams.push_back(context.environment().Intern(Join(words, chosen)));
      bytes += static_cast<int64_t>(grams.back().size);
    }
    bytes += SizeOf(DType::kString);
    Require(bytes <= kMaxSkipGramBytes, "the skip-grams take more than {} bytes", kMaxSkipGramBytes);
    next = chosen.back() + 1;
    chosen.pop_back();
  }
  std::ranges::copy(grams, context.AllocateOutput(0, {std::ssize(grams)}).as<StringRef>());
}

void LshProjection::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  context.ExpectType(0, DType::kF32);
  const Shape& seeds = context.input(0, 2).shape;
  const Shape& items = context.input(1).shape;
  Require(seeds[1] <= 32, "a hash has {} bits, expected at most 32", seeds[1]);
  Require(items.rank() > 0 && items[0] > 0, "the items have shape {}, expected at least one row", items);
  if (context.has_input(2)) {
    context.ExpectType(2, DType::kF32);
    Require(context.input(2, 1).count() == items[0], "it has {} weights for {} items", context.input(2).count(),
            items[0]);
  }
  context.SetOutput(0, DType::kI32, {sparse ? seeds[0] : seeds.count()});
}

void LshProjection::Run(RunContext& context) const {
  const Tensor& seeds = context.input(0);
  const std::string bytes = BytesOf(context.input(1));
  const float* weights = context.has_input(2) ? context.input(2).as<float>() : nullptr;
  const int64_t bits = sparse ? seeds.shape[1] : 1;
  for (int64_t i = 0; i < context.output().count(); ++i) {
    context.environment().CheckCancelled();
    uint32_t hash = sparse ? static_cast<uint32_t>(i) : 0;
    for (int64_t bit = 0; bit < bits; ++bit) {
      hash = hash << 1 | SignBit(seeds.as<float>()[i * bits + bit], bytes, context.input(1).shape[0], weights);
    }
    context.output().as<uint32_t>()[i] = hash;
  }
}

}  // namespace tl
