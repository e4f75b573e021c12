#pragma once

#include "base/file.h"
#include "base/folder.h"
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

// Takes a path and the bytes to write there. An importer uses it only for a node that the program itself built.
struct SaveFile {
  static constexpr std::string_view kName = "SaveFile";
  static constexpr OpTraits kTraits = {.stateful = true};

  void Infer(InferContext& context) const {
    for (const int i : {0, 1}) {
      context.ExpectType(i, DType::kString);
      context.input(i, /*rank=*/0);
    }
  }

  void Run(RunContext& context) const {
    const std::string path(context.input(0).as<StringRef>()->view());
    WithContext(path, [&] { WriteFile(path, context.input(1).as<StringRef>()->view()); });
  }
};

}  // namespace tl
