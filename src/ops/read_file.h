#pragma once

#include "base/file.h"
#include "graph/op.h"

namespace tl {

// From a path to the bytes of that file, each one string. An importer uses it only on a path that the program gave.
struct FileContents {
  static constexpr std::string_view kName = "FileContents";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  void Infer(InferContext& context) const {
    context.ExpectType(0, DType::kString);
    context.input(0, /*rank=*/0);
    context.SetOutput(0, DType::kString, {});
  }

  void Run(RunContext& context) const {
    const std::string path(context.input(0).as<StringRef>()->view());
    const Bytes file = WithContext(path, [&] { return ReadFile(path); });
    *context.output().as<StringRef>() =
        context.environment().Intern({reinterpret_cast<const char*>(file.view.data()), file.view.size()});
  }
};

}  // namespace tl
