// Keeps the tables of docs/ops.md true to the converters. With TENSORLING_UPDATE_DOCS set, it rewrites them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>

#include "import/tflite/converters.h"
#include "import/tflite/schema.h"

namespace tl::tflite {
namespace {

constexpr std::string_view kFirstHeading = "## Builtin ops\n";

std::set<std::string_view> Supported() {
  std::set<std::string_view> names;
  for (const Converter& converter : AllConverters()) {
    EXPECT_TRUE(names.insert(converter.name).second) << converter.name << " has two converters";
  }
  return names;
}

// Codes that stand for no op, or for one that upstream has no kernel for.
bool IsPlaceholder(std::string_view name) {
  return name == "CUSTOM" || name == "DELEGATE" || name == "PLACEHOLDER_FOR_GREATER_OP_CODES" || name == "CALL" ||
         name == "CONCAT_EMBEDDINGS";
}

std::string Tables() {
  std::set<std::string_view> remaining = Supported();
  std::string text = fmt::format("{}\n| Op | Code | Runs |\n|---|---|---|\n", kFirstHeading);
  for (int code = 0; const std::string_view name : BuiltinOps()) {
    const char* support = remaining.erase(name) > 0 ? "yes" : IsPlaceholder(name) ? "reserved code" : "no";
    text += fmt::format("| `{}` | {} | {} |\n", name, code++, support);
  }
  text += "\n## Custom ops\n\n| Op | Runs |\n|---|---|\n";
  for (const std::string_view name : remaining) text += fmt::format("| `{}` | yes |\n", name);
  return text;
}

TEST(OpsTable, IsCurrent) {
  const std::string path = TL_SOURCE_DIR "/docs/ops.md";
  std::ifstream file(path, std::ios::binary);
  std::string text(std::istreambuf_iterator<char>(file), {});
  file.close();
  std::erase(text, '\r');
  const size_t start = text.find(kFirstHeading);
  ASSERT_NE(start, std::string::npos) << path;
  if (std::getenv("TENSORLING_UPDATE_DOCS") != nullptr) {
    std::ofstream(path, std::ios::binary) << text.substr(0, start) << Tables();
  } else {
    EXPECT_EQ(text.substr(start), Tables()) << "Run this test with TENSORLING_UPDATE_DOCS=1.";
  }
}

TEST(OpsTable, OnlyStableHloOpsAreMissing) {
  const std::set<std::string_view> supported = Supported();
  for (const std::string_view name : BuiltinOps()) {
    // REDUCE_WINDOW is deprecated: STABLEHLO_REDUCE_WINDOW has replaced it.
    if (IsPlaceholder(name) || name.starts_with("STABLEHLO_") || name == "REDUCE_WINDOW") continue;
    EXPECT_TRUE(supported.contains(name)) << name;
  }
}

}  // namespace
}  // namespace tl::tflite
